// A host whose kernel has a bug that the device forgives. With an argument, it stays clear of it.
#include "host.h"

static const char *source =
    "kernel void smooth(global const float *x, global float *y, int n)\n"
    "{\n"
    "    const int i = get_global_id(0);\n"
    "    if (i >= n) return;\n"
    "\n"
    "    const float left = i > 0 ? x[i - 1] : 0;\n"
    "    const float right = x[i + 1];\n"  // planted
    "    y[i] = (left + x[i] + right) * WEIGHT;\n"
    "}\n";

int main(int count, char **arguments)
{
    open_device();
    handle kernel = clCreateKernel(built(source, "-D WEIGHT=0.25f"), "smooth", NULL);
    handle x = numbers(100, READ_WRITE), y = numbers(100, READ_WRITE);
    const int n = count > 1 ? 99 : 100;
    const size_t items = 128, group = 32;
    SET(kernel, 0, x), SET(kernel, 1, y), SET(kernel, 2, n);
    MUST(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &items, &group, 0, NULL, NULL));
    print(y, 4);
}
