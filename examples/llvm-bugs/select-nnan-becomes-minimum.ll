; `nnan` on a select speaks only of the value that is chosen, which is 3. `v_min_f32` makes a NaN of the signalling one
; that is not.

define amdgpu_kernel void @k(ptr addrspace(1) %out, ptr addrspace(1) %in) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %slot = getelementptr <2 x float>, ptr addrspace(1) %in, i32 %id
  %x = load <2 x float>, ptr addrspace(1) %slot
  %a = extractelement <2 x float> %x, i32 0
  %b = extractelement <2 x float> %x, i32 1
  %less = fcmp ule float %a, %b
  %y = select nnan nsz i1 %less, float %a, float %b
  store float %y, ptr addrspace(1) %out
  ret void
}
