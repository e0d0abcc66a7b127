; A select keeps its bits in any mode. It becomes `v_min_f32`, which flushes.

define amdgpu_kernel void @k(ptr addrspace(1) %out, ptr addrspace(1) %in) "no-signed-zeros-fp-math"="true" "denormal-fp-math-f32"="preserve-sign,preserve-sign" {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %slot = getelementptr float, ptr addrspace(1) %in, i32 %id
  %x = load float, ptr addrspace(1) %slot
  %low = fcmp ole float %x, 0.5
  %y = select i1 %low, float %x, float 0.5
  store float %y, ptr addrspace(1) %out
  ret void
}
