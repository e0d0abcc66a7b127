// Sums each row of a 64 x 32 matrix from LDS, a row to a lane. Rows are 128 bytes apart, so all lanes hit one bank.
#define ROWS 64
#define COLUMNS 32

__kernel __attribute__((reqd_work_group_size(ROWS, 1, 1)))
void row_sums(__global uint *sums, __global const uint *matrix)
{
    __local uint tile[ROWS][COLUMNS];
    uint id = get_local_id(0), sum = 0;

#pragma unroll 1
    for (uint i = id; i < ROWS * COLUMNS; i += ROWS)
        tile[i / COLUMNS][i % COLUMNS] = matrix[i];
    barrier(CLK_LOCAL_MEM_FENCE);
#pragma unroll 1
    for (uint column = 0; column < COLUMNS; column++)
        sum += tile[id][column];
    sums[id] = sum;
}
