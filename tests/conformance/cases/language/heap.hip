// A whole program, of which the kernel is taken by its name in the source. Freed blocks are used again: without that,
// the heap would run out.
//
// RUN: {run,check} {} --kernel lists::walk --mcpu {gfx700,gfx900} --global 128 --local 64 --arg i32[128]
// BUFFER 0: 8 * (i + 2)
// RUN: run {} --kernel lists::walk --no-device-libs --global 128 --local 64 --arg i32[128]
// BUFFER 0: 8 * (i + 2)

#include <hip/hip_runtime.h>
#include <algorithm>
#include <cstdio>
#include <vector>

namespace lists {
struct Node {
    Node *next;
    int value;
    char room[100000];
};

template <class T> __global__ void walk(T *out)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x, sum = 0;
    for (int round = 0; round < 8; round++) {
        Node *head = new Node;
        head->value = std::max(i, 0);
        head->next = (Node *)malloc(sizeof(Node));
        head->next->value = (int)std::sqrt(4.0f + round * 1e-3f) * (int)expf(0.0f);
        sum += head->value + head->next->value;
        free(head->next);
        delete head;
    }
    out[i] = sum;
}
}

int main()
{
    std::vector<int> host(128);
    int *out;
    hipMalloc(&out, 512);
    lists::walk<<<2, 64>>>(out);
    if (hipMemcpy(host.data(), out, 512, hipMemcpyDeviceToHost) != hipSuccess)
        printf("%s\n", hipGetErrorString(hipGetLastError()));
}
