; The constant of the `xor` becomes the addend of a `v_dot4_u32_u8`.

define amdgpu_kernel void @k(ptr addrspace(1) %out, ptr addrspace(1) %left, ptr addrspace(1) %right) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %at.left = getelementptr <2 x i8>, ptr addrspace(1) %left, i32 %id
  %at.right = getelementptr <2 x i8>, ptr addrspace(1) %right, i32 %id
  %a = load <2 x i8>, ptr addrspace(1) %at.left
  %b = load <2 x i8>, ptr addrspace(1) %at.right
  %wide.a = zext <2 x i8> %a to <2 x i32>
  %wide.b = zext <2 x i8> %b to <2 x i32>
  %products = mul <2 x i32> %wide.a, %wide.b
  %first = extractelement <2 x i32> %products, i32 0
  %second = extractelement <2 x i32> %products, i32 1
  %flipped = xor i32 %first, 5
  %sum = add i32 %second, %flipped
  store i32 %sum, ptr addrspace(1) %out
  ret void
}
