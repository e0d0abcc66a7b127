// Reverses each workgroup's words through LDS. It has a bug: the barrier between the write and the read is missing.
#define GROUP 128

__kernel __attribute__((reqd_work_group_size(GROUP, 1, 1)))
void reverse(__global uint *data)
{
    __local uint words[GROUP];
    uint id = get_local_id(0);

    words[id] = data[get_global_id(0)];
    data[get_global_id(0)] = words[GROUP - 1 - id];
}
