; The three operations become `v_fract_f32`, which gives a NaN for infinity. `minnum` gives its other operand.

define amdgpu_kernel void @k(ptr addrspace(1) %out, ptr addrspace(1) %in) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %slot = getelementptr float, ptr addrspace(1) %in, i32 %id
  %x = load float, ptr addrspace(1) %slot
  %number = fadd nnan float %x, 1.0
  %whole = call float @llvm.floor.f32(float %number)
  %part = fsub float %number, %whole
  %y = call float @llvm.minnum.f32(float %part, float 0x3FEFFFFFE0000000)
  store float %y, ptr addrspace(1) %out
  ret void
}
