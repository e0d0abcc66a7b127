; Instruction selection overruns its stack on the two selects.

define amdgpu_kernel void @k(ptr addrspace(1) %out, i64 %n) {
  %x = sitofp i64 %n to float
  %positive = fcmp ole float 0.0, %x
  %low = select i1 %positive, float 0.0, float %x
  %negative = fcmp ole float %low, 0.0
  %y = select i1 %negative, float %low, float 0.0
  store float %y, ptr addrspace(1) %out
  ret void
}
