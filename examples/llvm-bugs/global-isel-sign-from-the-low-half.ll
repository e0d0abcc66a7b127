; `v_bfe_i32` makes the high half of the result from the low half of the value.

define amdgpu_kernel void @k(ptr addrspace(1) %out, ptr addrspace(1) %in) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %slot = getelementptr i64, ptr addrspace(1) %in, i32 %id
  %x = load i64, ptr addrspace(1) %slot
  %up = shl i64 %x, 16
  %y = ashr i64 %up, 16
  store i64 %y, ptr addrspace(1) %out
  ret void
}
