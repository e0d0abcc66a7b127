; The pointers become `i160`, which is less aligned, so the second is stored at byte 24, not 32.

define amdgpu_kernel void @k(ptr addrspace(1) %out, ptr addrspace(1) %in) {
  %y = load [2 x ptr addrspace(7)], ptr addrspace(1) %in
  store [2 x ptr addrspace(7)] %y, ptr addrspace(1) %out
  ret void
}
