// An OpenCL program that does what its first argument names.
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define COUNT 256
#define OK(call) do { cl_int code = (call); if (code) { printf("%s gives %d\n", #call, code); exit(9); } } while (0)

static const char *SOURCE =
    "kernel void mirror(global int *values) {\n"
    "    local int staged[256];\n"
    "    staged[get_local_id(0)] = values[get_local_id(0)];\n"
    "    values[get_local_id(0)] = staged[255 - get_local_id(0)];\n"
    "}\n"
    "#ifndef FACTOR\n"
    "#include <factor.h>\n"
    "#endif\n"
    "kernel void scale(global int *values) { values[get_global_id(0)] *= FACTOR; }\n";

static cl_device_id device;
static cl_context context;
static cl_command_queue queue;

static cl_program build(const char *source, const char *options, cl_int *result)
{
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, result);
    OK(*result);
    *result = clBuildProgram(program, 1, &device, options, NULL, NULL);
    return program;
}

static cl_ulong launch(cl_program program, const char *name, cl_mem buffer)
{
    cl_int result;
    size_t size = COUNT;
    cl_event event;
    cl_ulong start, end;
    cl_kernel kernel = clCreateKernel(program, name, &result);
    OK(result);
    OK(clSetKernelArg(kernel, 0, sizeof buffer, &buffer));
    OK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &size, &size, 0, NULL, &event));
    OK(clWaitForEvents(1, &event));
    OK(clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_START, sizeof start, &start, NULL));
    OK(clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_END, sizeof end, &end, NULL));
    OK(clReleaseEvent(event));
    OK(clReleaseKernel(kernel));
    return end - start;
}

static void misuse(cl_program program, cl_mem buffer)
{
    cl_int result;
    int word;
    size_t size = COUNT;
    char log[4096];
    cl_kernel kernel = clCreateKernel(program, "scale", &result);
    printf("no argument %d\n", clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &size, NULL, 0, NULL, NULL));
    printf("wrong size %d\n", clSetKernelArg(kernel, 0, 1, &buffer));
    printf("wrong handle %d\n", clFinish((cl_command_queue)buffer));
    printf("past the end %d\n", clEnqueueReadBuffer(queue, buffer, CL_TRUE, 4 * COUNT, 4, &word, 0, NULL, NULL));
    clCreateKernel(program, "absent", &result);
    printf("no kernel %d\n", result);
    program = build("kernel void k() { mistake; }", "", &result);
    OK(clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, sizeof log, log, NULL));
    printf("no build %d\n%s", result, log);
}

int main(int count, char **words)
{
    const char *mode = words[1];
    cl_platform_id platform;
    cl_int result;
    char name[100];
    int values[COUNT];
    OK(clGetPlatformIDs(1, &platform, NULL));
    OK(clGetDeviceIDs(platform, CL_DEVICE_TYPE_GPU, 1, &device, NULL));
    OK(clGetDeviceInfo(device, CL_DEVICE_NAME, sizeof name, name, NULL));
    printf("%s\n", name);
    if (!strcmp(mode, "idle"))
        return 0;

    context = clCreateContext(NULL, 1, &device, NULL, NULL, &result);
    OK(result);
    queue = clCreateCommandQueue(context, device, CL_QUEUE_PROFILING_ENABLE, &result);
    OK(result);
    cl_program program = build(SOURCE, count > 2 ? words[2] : "-DFACTOR=3", &result);
    OK(result);
    cl_mem buffer = clCreateBuffer(context, CL_MEM_READ_WRITE, sizeof values, NULL, &result);
    OK(result);
    for (int i = 0; i < COUNT; i++)
        values[i] = i;
    if (strcmp(mode, "unwritten"))
        OK(clEnqueueWriteBuffer(queue, buffer, CL_TRUE, 0, sizeof values, values, 0, NULL, NULL));
    if (!strcmp(mode, "misuse"))
        misuse(program, buffer);

    launch(program, "scale", buffer);
    printf("took %lu ns\n", (unsigned long)launch(program, "scale", buffer));
    for (int i = 0; i < 3 && (!strcmp(mode, "race") || !strcmp(mode, "crash")); i++)
        launch(program, "mirror", buffer);
    OK(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, sizeof values, values, 0, NULL, NULL));
    printf("the last is %d\n", values[COUNT - 1]);
    fflush(stdout);
    if (!strcmp(mode, "crash"))
        raise(SIGKILL);
    return 0;
}
