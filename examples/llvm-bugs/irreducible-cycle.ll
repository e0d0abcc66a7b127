; `opt -passes=fix-irreducible` alone breaks this. The branch in %second has both entries of the cycle as its targets.
; The pass leads only one of them through its guard block, but moves the phi of %first there, so on the other edge the
; phi never gets %id. `buffer_load_dword v0, off, s[0:3], 0 offset:24` then reloads the 0 that it had on entry.
; Other programs with such a branch hang, or get the value of the round before.

define amdgpu_kernel void @kernel0(ptr addrspace(1) %ints, ptr addrspace(1) %out) "amdgpu-flat-work-group-size"="1,64" {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %slot = getelementptr inbounds [8 x i8], ptr addrspace(1) %out, i32 %id
  br i1 false, label %first, label %second
first:
  %result = phi i32 [ 0, %entry ], [ %id, %second ]
  %done = icmp eq i32 0, 0
  br i1 %done, label %exit, label %onward
onward:
  br label %second
second:
  %word = load i32, ptr addrspace(1) %ints, align 8
  %back = trunc i32 %word to i1
  br i1 %back, label %first, label %second
exit:
  store i32 %result, ptr addrspace(1) %slot, align 4
  ret void
}

declare i32 @llvm.amdgcn.workitem.id.x()
