; llc stops with "Do not know how to promote this operator's operand!".

define amdgpu_kernel void @kernel0(ptr addrspace(4) %ints, ptr addrspace(1) %out) {
entry:
  %v4 = load <3 x i32>, ptr addrspace(4) %ints, align 8
  %v5 = trunc <3 x i32> %v4 to <3 x i24>
  %v14 = insertelement <3 x i24> %v5, i24 0, i32 0
  %v15 = zext <3 x i24> %v14 to <3 x i32>
  store <3 x i32> %v15, ptr addrspace(1) %out, align 16
  ret void
}
