// Times small launches on whichever OpenCL platform comes first: `launches COUNT`. With a second argument, each launch
// gets a buffer of its own, and the process's resident memory is printed as it goes.
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#define OK(call) do { cl_int code = (call); if (code) { printf("%s gives %d\n", #call, code); exit(1); } } while (0)

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec + time.tv_nsec / 1e9;
}

static long resident_kib(void)
{
    long pages = 0;
    FILE *file = fopen("/proc/self/statm", "r");
    OK(!file || fscanf(file, "%*d %ld", &pages) != 1);
    fclose(file);
    return 4 * pages;
}

int main(int count, char **words)
{
    const char *source = "kernel void bump(global int *p, int n) { p[get_global_id(0)] += n; }";
    int launches = count > 1 ? atoi(words[1]) : 10000, allocates = count > 2, one = 1, values[256] = {0};
    size_t global = 256, local = 64;
    cl_platform_id platform;
    cl_device_id device;
    cl_int result;
    OK(clGetPlatformIDs(1, &platform, NULL));
    OK(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL));
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    cl_command_queue queue = clCreateCommandQueue(context, device, 0, NULL);
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    OK(clBuildProgram(program, 1, &device, "", NULL, NULL));
    cl_kernel kernel = clCreateKernel(program, "bump", NULL);
    cl_mem buffer = NULL;
    double start = now();
    for (int done = 1; done <= launches; done++) {
        if (!buffer) {
            buffer = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof values, values, &result);
            OK(result);
        }
        OK(clSetKernelArg(kernel, 0, sizeof buffer, &buffer));
        OK(clSetKernelArg(kernel, 1, sizeof one, &one));
        OK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &global, &local, 0, NULL, NULL));
        if (allocates || done == launches) {
            OK(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, sizeof values, values, 0, NULL, NULL));
            OK(clReleaseMemObject(buffer));
            buffer = NULL;
        }
        if (allocates && done % 20000 == 0)
            printf("%ld KiB after %d launches\n", resident_kib(), done);
    }
    OK(values[255] != launches);
    printf("%d launches in %.3f s\n", launches, now() - start);
    return 0;
}
