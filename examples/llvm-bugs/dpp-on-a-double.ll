; `llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx803`
; The move and the conversion become `v_cvt_f64_i32_dpp`, though DPP has no 64-bit results before gfx90a.

define amdgpu_kernel void @k(ptr addrspace(1) %out, ptr addrspace(1) %in) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %slot = getelementptr i32, ptr addrspace(1) %in, i32 %id
  %x = load i32, ptr addrspace(1) %slot
  %moved = call i32 @llvm.amdgcn.update.dpp.i32(i32 0, i32 %x, i32 15, i32 15, i32 15, i1 true)
  %y = sitofp i32 %moved to double
  %to = getelementptr double, ptr addrspace(1) %out, i32 %id
  store double %y, ptr addrspace(1) %to
  ret void
}
