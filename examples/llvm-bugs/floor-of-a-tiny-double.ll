; The floor is x less its `v_fract_f64`, which is kept below 1. So it is -0.9999999999999999, not -1.

define amdgpu_kernel void @k(ptr addrspace(1) %out, double %x) {
  %y = call double @llvm.floor.f64(double %x)
  store double %y, ptr addrspace(1) %out
  ret void
}
