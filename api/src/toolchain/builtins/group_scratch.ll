
; One word of LDS for each wavefront, which OpenCL C cannot declare outside a kernel.
@__gcnsim_group_words = internal addrspace(3) global [16 x i64] undef, align 8

define internal ptr addrspace(3) @__gcnsim_group_scratch() alwaysinline {
  ret ptr addrspace(3) @__gcnsim_group_words
}
