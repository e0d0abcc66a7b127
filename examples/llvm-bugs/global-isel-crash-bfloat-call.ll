; GlobalISel cannot translate a call that passes a bfloat.

define bfloat @same(bfloat %x) noinline {
  ret bfloat %x
}

define amdgpu_kernel void @k(ptr addrspace(1) %out) {
  %y = call bfloat @same(bfloat 1.0)
  store bfloat %y, ptr addrspace(1) %out
  ret void
}
