// Replacements for functions of ROCm's ockl library, which its OpenCL built-ins call.

size_t __ockl_get_local_id(uint d);
size_t __ockl_get_local_size(uint d);
uint __ockl_sad_u32(uint a, uint b, uint sum);
uint __ockl_msad_u32(uint a, uint b, uint sum);

// ROCm's counts by the size of a whole workgroup. In a partial one that leaves gaps in copies and sub-group ids.
size_t __ockl_get_local_linear_id(void)
{
    return (__ockl_get_local_id(2) * __ockl_get_local_size(1) + __ockl_get_local_id(1)) * __ockl_get_local_size(0) + __ockl_get_local_id(0);
}

// ROCm's use intrinsics that gcnsim lacks.
ulong __ockl_qsad_u64(ulong a, uint b, ulong sums) QUAD_SAD(__ockl_sad_u32)
ulong __ockl_mqsad_u64(ulong a, uint b, ulong sums) QUAD_SAD(__ockl_msad_u32)
