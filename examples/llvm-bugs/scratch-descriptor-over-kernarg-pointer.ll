; With so few SGPRs, `s_mov_b64 s[8:9], s[0:1]` copies the descriptor of private memory over the pointer to the
; arguments, before `s_load_dwordx2 s[0:1], s[8:9], 0x10` uses it. LLVM 19 is right.

define amdgpu_kernel void @k(ptr addrspace(1) %p0, ptr addrspace(1) %p1, i32 %x0, i32 %x1) "amdgpu-num-sgpr"="20" {
  store volatile i32 %x0, ptr addrspace(1) %p0
  store volatile i32 %x1, ptr addrspace(1) %p1
  ret void
}
