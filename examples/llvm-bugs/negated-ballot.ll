; The mask of lanes where %inside is false is not zero, so the IR stores 2. `s_cbranch_vccnz` tests the mask where it is
; true, and goes to %yes: "no lane is false" has become "some lane is true".

define amdgpu_kernel void @k(ptr addrspace(1) %out) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %slot = getelementptr i32, ptr addrspace(1) %out, i32 %id
  %small = icmp ult i32 %id, 8
  %large = icmp ugt i32 %id, 2
  %inside = and i1 %small, %large
  %mask = call i64 @llvm.amdgcn.icmp.i64.i1(i1 %inside, i1 false, i32 32)
  %all = icmp eq i64 %mask, 0
  br i1 %all, label %yes, label %no
yes:
  store volatile i32 1, ptr addrspace(1) %slot
  ret void
no:
  store i32 2, ptr addrspace(1) %slot
  ret void
}
