// `event_t` is a private pointer before OpenCL C 2.0 and a generic one from then on. Neither is a fault.
//
// RUN: check {} --kernel both --global 4 --local 4 --arg i32[4]=iota
// NO-FINDINGS
// RUN: check {} --kernel both --cl-std CL2.0 --global 4 --local 4 --arg i32[4]=iota
// NO-FINDINGS
// RUN: check {} --kernel both --no-device-libs --mcpu gfx600 --global 4 --local 4 --arg i32[4]=iota
// NO-FINDINGS
// RUN: verify {} --kernel both -O0 --cl-std CL2.0 --global 4 --local 4 --arg i32[4]=iota
// RUN: verify {} --kernel both --global 4 --local 4 --arg i32[4]=iota
// RUN: check {} --kernel first_only --global 4 --local 4 --arg i32[4]=iota
// EXIT: 1

static void reverse(global int *data, local int *tile, int awaited)
{
    event_t events[2];
    events[0] = async_work_group_copy(tile, data, 1, 0);
    events[1] = async_work_group_copy(tile + 1, data + 1, 3, 0);
    wait_group_events(awaited, events);
    data[3 - get_local_id(0)] = tile[get_local_id(0)];
}

kernel void both(global int *data)
{
    local int tile[4];
    reverse(data, tile, 2);
}

kernel void first_only(global int *data)
{
    local int tile[4];
    reverse(data, tile, 1);
}
