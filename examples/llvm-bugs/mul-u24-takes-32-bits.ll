; The product and the sum become `v_mad_u64_u32`, which also multiplies the top 8 bits of each operand.

define amdgpu_kernel void @k(ptr addrspace(1) %out, ptr addrspace(1) %in) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %slot = getelementptr i32, ptr addrspace(1) %in, i32 %id
  %x = load i32, ptr addrspace(1) %slot
  %wide = zext i32 %id to i64
  %product = call i64 @llvm.amdgcn.mul.u24.i64(i32 %x, i32 %x)
  %y = add i64 %product, %wide
  store i64 %y, ptr addrspace(1) %out
  ret void
}
