; It asks for a library call, and there is no library.

define amdgpu_kernel void @k(ptr addrspace(1) %out, float %x) {
  %y = call i128 @llvm.fptosi.sat.i128.f32(float %x)
  store i128 %y, ptr addrspace(1) %out
  ret void
}
