// What these hosts use of OpenCL, so that the tests need no headers, and their common set-up.
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef void *handle;
typedef const size_t *sizes;
#define EVENTS unsigned, const handle *, handle *
enum { READ_WRITE = 1, COPY_HOST_PTR = 1 << 5, HOST_NO_ACCESS = 1 << 9 };

int clGetPlatformIDs(unsigned, handle *, unsigned *);
int clGetDeviceIDs(handle, uint64_t, unsigned, handle *, unsigned *);
handle clCreateContext(void *, unsigned, handle *, void *, void *, int *);
handle clCreateCommandQueue(handle, handle, uint64_t, int *);
handle clCreateBuffer(handle, uint64_t, size_t, void *, int *);
handle clCreateSubBuffer(handle, uint64_t, unsigned, sizes, int *);
handle clCreateProgramWithSource(handle, unsigned, const char **, sizes, int *);
handle clCreateProgramWithBinary(handle, unsigned, handle *, sizes, char **, int *, int *);
int clBuildProgram(handle, unsigned, handle *, const char *, void *, void *);
int clCompileProgram(handle, unsigned, handle *, const char *, unsigned, handle *, const char **,
                     void *, void *);
handle clLinkProgram(handle, unsigned, handle *, const char *, unsigned, handle *, void *, void *,
                     int *);
int clGetProgramInfo(handle, unsigned, size_t, void *, size_t *);
handle clCreateKernel(handle, const char *, int *);
int clSetKernelArg(handle, unsigned, size_t, const void *);
int clEnqueueNDRangeKernel(handle, handle, unsigned, sizes, sizes, sizes, EVENTS);
int clEnqueueTask(handle, handle, EVENTS);
int clEnqueueReadBuffer(handle, handle, unsigned, size_t, size_t, void *, EVENTS);
int clEnqueueCopyBuffer(handle, handle, handle, size_t, size_t, size_t, EVENTS);
handle clCreateUserEvent(handle, int *);
int clSetUserEventStatus(handle, int);
int clSetEventCallback(handle, int, void (*)(handle, int, void *), void *);
int clFinish(handle);

#define MUST(call) ((call) ? fprintf(stderr, "%s failed\n", #call), exit(99) : (void)0)
#define SET(kernel, place, value) MUST(clSetKernelArg(kernel, place, sizeof(value), &(value)))

static handle device, context, queue;

static void open_device(void)
{
    handle platform;
    MUST(clGetPlatformIDs(1, &platform, NULL));
    MUST(clGetDeviceIDs(platform, 15, 1, &device, NULL));
    context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    queue = clCreateCommandQueue(context, device, 0, NULL);
}

static handle built(const char *source, const char *options)
{
    handle program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    MUST(clBuildProgram(program, 1, &device, options, NULL, NULL));
    return program;
}

// Small whole numbers, so that sums are exact in any order.
static handle numbers(size_t count, uint64_t flags)
{
    static _Atomic unsigned made;
    const unsigned seed = made++;
    float *values = malloc(count * sizeof *values);
    for (size_t i = 0; i < count; i++) values[i] = (float)((i * 7 + i / 13 + seed * 3) % 11) - 4;
    handle buffer =
        clCreateBuffer(context, flags | COPY_HOST_PTR, count * sizeof *values, values, NULL);
    free(values);
    return buffer;
}

static void print(handle buffer, size_t count)
{
    float *values = malloc(count * sizeof *values);
    MUST(clEnqueueReadBuffer(queue, buffer, 1, 0, count * sizeof *values, values, 0, NULL, NULL));
    for (size_t i = 0; i < count; i++) printf("%.9g%c", values[i], i + 1 < count ? ' ' : '\n');
    free(values);
}
