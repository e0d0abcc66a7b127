; The kernel passes %x in s0, with `s_load_dword s0, s[8:9], 0x8`, and so overwrites the descriptor of private memory.
; @put reads it from s16, with `v_mov_b32_e32 v2, s16`.

define void @put(ptr addrspace(1) %out, i32 inreg %x) noinline {
  store i32 %x, ptr addrspace(1) %out
  ret void
}

define amdgpu_kernel void @k(ptr addrspace(1) %out, i32 %x) {
  call void @put(ptr addrspace(1) %out, i32 inreg %x)
  ret void
}
