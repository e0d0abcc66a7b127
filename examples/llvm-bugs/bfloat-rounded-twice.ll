; `v_cvt_f32_u32` rounds 0x01010001 down to a tie, which then goes to even. One rounding gives 0x4b81.

define amdgpu_kernel void @k(ptr addrspace(1) %out, i32 %x) {
  %y = uitofp i32 %x to bfloat
  store bfloat %y, ptr addrspace(1) %out
  ret void
}
