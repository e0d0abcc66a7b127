; The scalar offset of a typed store differs between lanes. It is left in a VGPR, where an untyped store gets a loop.

define amdgpu_ps void @k(<4 x i32> inreg %buffer, i32 %id) {
  %offset = shl i32 %id, 2
  call void @llvm.amdgcn.raw.tbuffer.store.f32(float 1.0, <4 x i32> %buffer, i32 0, i32 %offset, i32 116, i32 0)
  ret void
}
