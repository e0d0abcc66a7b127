; GlobalISel cannot legalize `G_STRICT_FDIV`.

define amdgpu_kernel void @k(ptr addrspace(1) %out, float %x) strictfp {
  %y = call float @llvm.experimental.constrained.fdiv.f32(float %x, float 3.0, metadata !"round.tonearest", metadata !"fpexcept.strict")
  store float %y, ptr addrspace(1) %out
  ret void
}
