; With -O0 a load with alignment 1 becomes `ds_read_u16 v2, v0 offset:11`; -O2 does the same to a <3 x i8>. Before
; gfx9, LDS drops the low bit of that address.

@region0 = internal addrspace(3) global [64 x i8] poison, align 16

define amdgpu_kernel void @kernel0(ptr addrspace(1) %out, ptr addrspace(1) %ints) "amdgpu-flat-work-group-size"="1,4" {
entry:
  %v8 = load <4 x i32>, ptr addrspace(1) %ints, align 8
  store <4 x i32> %v8, ptr addrspace(3) @region0, align 16
  %v3 = getelementptr inbounds i8, ptr addrspace(3) @region0, i32 11
  %v4 = load i16, ptr addrspace(3) %v3, align 1
  store i16 %v4, ptr addrspace(1) %out, align 2
  ret void
}
