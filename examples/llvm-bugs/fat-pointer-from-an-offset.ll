; The descriptor is the i32 shifted right by 32, which is poison, not zero.

define ptr addrspace(7) @make(i32 %x) noinline {
  %p = inttoptr i32 %x to ptr addrspace(7)
  ret ptr addrspace(7) %p
}

define amdgpu_kernel void @k(ptr addrspace(1) %out, i32 %x) {
  %y = call ptr addrspace(7) @make(i32 %x)
  store ptr addrspace(7) %y, ptr addrspace(1) %out
  ret void
}
