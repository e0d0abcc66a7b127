; For a kernel that needs whole workgroups, the default size is the largest up to 64 that divides the grid.
;
; RUN: run {} --global 100 --arg u32[1]
; BUFFER 0: 50
; RUN: lower {} --emit obj -o k.o && run k.o --global 100 --local 64 --arg u32[1]
; EXIT: 2
; STDERR: whole workgroups

define amdgpu_kernel void @k(ptr addrspace(1) %out) "uniform-work-group-size"="true" {
  %packet = call ptr addrspace(4) @llvm.amdgcn.dispatch.ptr()
  %field = getelementptr i8, ptr addrspace(4) %packet, i64 4
  %size = load i16, ptr addrspace(4) %field
  %wide = zext i16 %size to i32
  store i32 %wide, ptr addrspace(1) %out
  ret void
}
declare ptr addrspace(4) @llvm.amdgcn.dispatch.ptr()
