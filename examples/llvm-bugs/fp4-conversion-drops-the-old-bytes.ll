; The instruction writes one byte and keeps three, but its destination is not tied to %old.

define amdgpu_kernel void @k(ptr addrspace(1) %out, i32 %old) {
  %y = call i32 @llvm.amdgcn.cvt.scalef32.sr.pk.fp4.bf16(i32 %old, <2 x bfloat> zeroinitializer, i32 0, float 1.0, i32 0)
  store i32 %y, ptr addrspace(1) %out
  ret void
}
