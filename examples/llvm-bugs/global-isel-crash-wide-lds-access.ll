; With -global-isel llc cannot select, on gfx6, an LDS load or store of 8 bytes that is aligned to 4.

define amdgpu_kernel void @kernel0(ptr addrspace(3) %region0) "amdgpu-flat-work-group-size"="1,4" {
entry:
  store <4 x i32> zeroinitializer, ptr addrspace(3) %region0, align 4
  ret void
}
