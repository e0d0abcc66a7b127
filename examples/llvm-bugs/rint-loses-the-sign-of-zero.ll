; 2^52 is added and taken away again, with the sign of x. The difference is +0.

define amdgpu_kernel void @k(ptr addrspace(1) %out, double %x) {
  %y = call double @llvm.rint.f64(double %x)
  store double %y, ptr addrspace(1) %out
  ret void
}
