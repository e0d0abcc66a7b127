; The four operations become `v_med3_f32`, which gives the least value if one is a NaN. They give the greater of the
; other two.

define amdgpu_kernel void @k(ptr addrspace(1) %out, ptr addrspace(1) %in) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %slot = getelementptr <3 x float>, ptr addrspace(1) %in, i32 %id
  %x = load <3 x float>, ptr addrspace(1) %slot
  %x0 = extractelement <3 x float> %x, i32 0
  %x1 = extractelement <3 x float> %x, i32 1
  %x2 = extractelement <3 x float> %x, i32 2
  %a = fadd nnan float %x0, 1.0
  %b = fadd nnan float %x1, 1.0
  %c = fadd float %x2, 1.0
  %low = call float @llvm.minnum.f32(float %a, float %b)
  %high = call float @llvm.maxnum.f32(float %a, float %b)
  %middle = call float @llvm.minnum.f32(float %high, float %c)
  %y = call float @llvm.maxnum.f32(float %low, float %middle)
  store float %y, ptr addrspace(1) %out
  ret void
}
