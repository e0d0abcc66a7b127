; Outside HSA there is no pointer to the implicit arguments. The test for a private address, which a 64-bit flat atomic
; needs, loads the aperture from null plus its offset all the same.

define void @swap(ptr %p) noinline {
  %old = atomicrmw xchg ptr %p, i64 5 monotonic
  ret void
}

define amdgpu_kernel void @k(ptr addrspace(1) %out) {
  %p = addrspacecast ptr addrspace(1) %out to ptr
  call void @swap(ptr %p)
  ret void
}
