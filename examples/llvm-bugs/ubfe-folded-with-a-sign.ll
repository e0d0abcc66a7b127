; The constant is folded as a signed field, to -1.

define amdgpu_kernel void @k(ptr addrspace(1) %out) {
  %y = call i32 @llvm.amdgcn.ubfe.i32(i32 -1, i32 0, i32 4)
  store i32 %y, ptr addrspace(1) %out
  ret void
}
