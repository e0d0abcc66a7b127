; The load of three bytes is widened to a short and a byte, and the scheduler puts the short before the store that
; writes it.

define amdgpu_kernel void @k(ptr addrspace(1) %out, ptr addrspace(3) %lds) {
  store i32 0, ptr addrspace(3) %lds, align 1
  %second = getelementptr inbounds i8, ptr addrspace(3) %lds, i32 1
  %y = load <3 x i8>, ptr addrspace(3) %second, align 1
  store <3 x i8> %y, ptr addrspace(1) %out
  ret void
}
