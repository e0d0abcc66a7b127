// A HIP program that does what its first argument names. It declares what it calls, and so needs no HIP to be built.
extern "C" int printf(const char *, ...);
extern "C" int strcmp(const char *, const char *);

struct dim3 {
    unsigned x, y, z;
    dim3(unsigned x = 1) : x(x), y(1), z(1) {}
};

extern "C" {
int __hipPushCallConfiguration(dim3, dim3, unsigned long = 0, void * = nullptr);
int hipLaunchKernel(const void *, dim3, dim3, void **, unsigned long, void *);
int hipMalloc(int **, unsigned long);
int hipFree(void *);
int hipMemcpy(void *, const void *, unsigned long, int);
int hipMemcpyToSymbol(const void *, const void *, unsigned long, unsigned long, int);
int hipDeviceSynchronize();
int hipGraphCreate(void **, unsigned);
}

constexpr int COUNT = 256, TO_DEVICE = 1, TO_HOST = 2;

struct Span {
    int *values;
    int count;
};

__attribute__((device)) int bias;

template <int FACTOR> __attribute__((global)) void scale(Span span)
{
    int i = 64 * __builtin_amdgcn_workgroup_id_x() + __builtin_amdgcn_workitem_id_x();
    if (i < span.count)
        span.values[i] = FACTOR * span.values[i] + bias;
}

int main(int, char **words)
{
    auto is = [&](const char *mode) { return !strcmp(words[1], mode); };
    int values[COUNT + 1], *buffer, five = 5;
    for (int i = 0; i < COUNT; i++)
        values[i] = i;
    if (hipMalloc(&buffer, 4 * COUNT) || hipMemcpy(buffer, values, 4 * COUNT, TO_DEVICE) ||
        hipMemcpyToSymbol(&bias, &five, 4, 0, TO_DEVICE))
        return 9;
    if (is("freed"))
        hipFree(buffer);
    if (is("long-copy"))
        printf("the copy gives %d\n", hipMemcpy(values, buffer, sizeof values, TO_HOST));
    void *graph;
    for (int i = 0; i < 2 && is("graph"); i++)
        printf("a graph gives %d\n", hipGraphCreate(&graph, 0));
    scale<3><<<COUNT / 64, 64>>>({buffer, COUNT});
    if (hipDeviceSynchronize() || hipMemcpy(values, buffer, 4 * COUNT, TO_HOST))
        return 8;
    printf("the last is %d\n", values[COUNT - 1]);
    return hipFree(buffer);
}
