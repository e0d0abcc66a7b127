; The store is split into bytes, but the load is one `ds_read_u16` at an odd address.

@bytes = addrspace(3) global [8 x i8] poison, align 4

define amdgpu_kernel void @k(ptr addrspace(1) %out, i16 %x) {
  %odd = getelementptr i8, ptr addrspace(3) @bytes, i32 1
  store i16 %x, ptr addrspace(3) %odd, align 1
  %y = load volatile i16, ptr addrspace(3) %odd, align 1
  store i16 %y, ptr addrspace(1) %out
  ret void
}
