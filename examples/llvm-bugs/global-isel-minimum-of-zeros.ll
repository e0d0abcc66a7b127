; The select becomes `v_min_legacy_f32`, which gives its second operand where they are equal.

define amdgpu_kernel void @k(ptr addrspace(1) %out, ptr addrspace(1) %in) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %slot = getelementptr <2 x float>, ptr addrspace(1) %in, i32 %id
  %x = load <2 x float>, ptr addrspace(1) %slot
  %a = extractelement <2 x float> %x, i32 0
  %b = extractelement <2 x float> %x, i32 1
  %less = fcmp ole float %a, %b
  %y = select i1 %less, float %a, float %b
  store float %y, ptr addrspace(1) %out
  ret void
}
