; `v_rsq_f32` flushes its operand, so the result is infinite. Denormals are on, and the flags allow only a few ulp.

define amdgpu_kernel void @k(ptr addrspace(1) %out, float %x) {
  %root = call contract float @llvm.sqrt.f32(float %x), !fpmath !0
  %y = fdiv contract arcp float 4.0, %root
  store float %y, ptr addrspace(1) %out
  ret void
}

!0 = !{float 1.0}
