; The select becomes `v_max_legacy_f32`, which gives -0 where the select gives +0.

define amdgpu_kernel void @k(ptr addrspace(1) %out, ptr addrspace(1) %in) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %slot = getelementptr float, ptr addrspace(1) %in, i32 %id
  %x = load float, ptr addrspace(1) %slot
  %low = fcmp uge float 0.0, %x
  %y = select i1 %low, float 0.0, float %x
  store float %y, ptr addrspace(1) %out
  ret void
}
