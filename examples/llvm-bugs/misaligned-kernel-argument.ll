; The i64 lies at an odd offset, and is read with `buffer_load_dwordx2`, which gfx6 aligns.

define amdgpu_kernel void @k(ptr addrspace(1) %out, i8 %first, <{ i32, i64 }> %packed) {
  %x = extractvalue <{ i32, i64 }> %packed, 0
  %y = extractvalue <{ i32, i64 }> %packed, 1
  store volatile i32 %x, ptr addrspace(1) %out
  store volatile i64 %y, ptr addrspace(1) %out
  ret void
}
