// What the constraints leave out works under one allocation of registers, and fails under another.
//
// RUN: check {} --kernel {early,clobbers} --arg u32[64]
// FINDING: undefined-behavior
// RUN: check {} --kernel misspelt --arg u32[64]
// EXIT: 2
// STDERR: v_move_b32

kernel void early(global uint *out)
{
    uint i = get_global_id(0), r;
    __asm("v_mov_b32 %0, 1\n v_or_b32 %0, %0, %1" : "=v"(r) : "v"(i));
    out[i] = r;
}

kernel void clobbers(global uint *out)
{
    uint i = get_global_id(0), r;
    __asm("v_add_co_u32 %0, vcc, %1, %1" : "=v"(r) : "v"(i));
    out[i] = r;
}

kernel void misspelt(global uint *out)
{
    __asm("v_move_b32 %0, 1" : "=v"(out[0]));
}
