// Tied operands, a scalar result, a loop, and accesses to LDS that do their own waiting.
//
// RUN: {check,verify} {} --mcpu {fiji,gfx900} --arg u32[64]
// BUFFER 0: (max(i - 1, 0) if i % 16 else i) + 7 + 15 + (63 - i)
// RUN: verify {} --against llc --mcpu {fiji,gfx900} --arg u32[64]
// RUN: check {} -DNO_WAIT --arg u32[64]
// FINDING: missing-waitcnt

kernel void mix(global uint *out)
{
    local uint tile[64];
    uint i = get_global_id(0), shifted = i, seventh, sum, mirrored;
    __asm volatile("s_nop 1\n v_mov_b32_dpp %0, %0 row_shr:1" : "+v"(shifted));
    __asm("v_readlane_b32 %0, %1, %2" : "=s"(seventh) : "v"(i), "n"(7));
    __asm("s_mov_b32 %0, 0\n s_mov_b32 s20, 5\n"
          "1: s_add_u32 %0, %0, s20\n s_sub_u32 s20, s20, 1\n s_cmp_lg_u32 s20, 0\n s_cbranch_scc1 1b"
          : "=s"(sum) : : "s20");
    tile[i] = i;
    barrier(CLK_LOCAL_MEM_FENCE);
    __asm volatile("ds_read_b32 %0, %1\n"
#ifndef NO_WAIT
                   "s_waitcnt lgkmcnt(0)"
#endif
                   : "=v"(mirrored) : "v"(tile + 63 - i) : "memory");
    out[i] = shifted + seventh + sum + mirrored;
}
