; `si-fold-operands` turns the `v_or_b32` of the third dword with -1 into a move of the other operand.

define amdgpu_kernel void @k(ptr addrspace(1) %out, ptr addrspace(1) %in, i64 %n) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %slot = getelementptr i128, ptr addrspace(1) %in, i32 %id
  %x = load i128, ptr addrspace(1) %slot
  %wide = zext i64 %n to i127
  %high = xor i127 %wide, -2
  %rounded = uitofp i127 %high to float
  %narrow = trunc i128 %x to i127
  %both = or i127 %high, %narrow
  %y = zext i127 %both to i128
  store i128 %y, ptr addrspace(1) %out
  store float %rounded, ptr addrspace(1) %out
  ret void
}
