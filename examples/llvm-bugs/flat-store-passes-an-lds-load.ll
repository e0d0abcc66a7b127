; A flat pointer that comes from a kernel argument is taken not to reach LDS, even where the argument is a pointer to
; LDS. The load is moved before the store.

define amdgpu_kernel void @k(ptr addrspace(1) %out, ptr addrspace(3) %lds) {
  %flat = addrspacecast ptr addrspace(3) %lds to ptr
  %odd = and i32 3, 1
  %there = getelementptr inbounds [16 x i8], ptr %flat, i32 %odd
  store i32 5, ptr %there
  %same = getelementptr inbounds i8, ptr addrspace(3) %lds, i32 16
  %y = load i32, ptr addrspace(3) %same
  store i32 %y, ptr addrspace(1) %out
  ret void
}
