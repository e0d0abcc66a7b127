; LLVM fills the padding of these vectors with ones. No result depends on that.
;
; RUN: verify {} --against llc --llc llc-22 --global 1 --arg i32[5]
; BUFFER 0: -1

@table = internal addrspace(1) global [2 x <5 x i32>] [<5 x i32> splat (i32 -1), <5 x i32> splat (i32 7)]

define amdgpu_kernel void @k(ptr addrspace(1) %out) {
  %row = load <5 x i32>, ptr addrspace(1) @table
  store <5 x i32> %row, ptr addrspace(1) %out, align 4
  ret void
}
