// What hosts do that could trip a capture up. The first argument names a function below.
#include <pthread.h>
#include <sys/resource.h>
#include <unistd.h>

#include "host.h"

static const char *source =
    "kernel void add(global const float *x, global float *y, float more)\n"
    "{\n"
    "    y[get_global_id(0)] = x[get_global_id(0)] + more;\n"
    "}\n"
    "typedef struct { char sign; float factor; } scale;\n"
    "kernel void mix_of(global float4 *y, global const float *absent, local float *tile, scale s,\n"
    "                   float3 shift, ulong big)\n"
    "{\n"
    "    tile[0] = absent ? 99 : s.sign * s.factor;\n"
    "    y[0] = (float4)(shift, big >> 40) * tile[0];\n"
    "}\n";
static handle program, add, x, y;
static const size_t items = 8;
static int times;

static int launch(handle on, handle kernel, handle from, handle to, float more, handle after,
                  handle *event)
{
    SET(kernel, 0, from), SET(kernel, 1, to), SET(kernel, 2, more);
    const handle *waits = after ? &after : NULL;
    return clEnqueueNDRangeKernel(on, kernel, 1, NULL, &items, NULL, !!after, waits, event);
}

static void run(handle kernel, handle from, handle to, float more)
{
    MUST(launch(queue, kernel, from, to, more, NULL, NULL));
}

static void arguments(void)
{
    handle kernel = clCreateKernel(program, "mix_of", NULL), null = NULL;
    const struct { char sign; float factor; } scale = {-1, 0.5f};
    const float shift[4] = {2, 4, 6};
    const uint64_t big = (uint64_t)10 << 40;
    SET(kernel, 0, y), SET(kernel, 1, null), SET(kernel, 3, scale), SET(kernel, 4, shift);
    SET(kernel, 5, big);
    MUST(clSetKernelArg(kernel, 2, 12, NULL));
    MUST(clEnqueueTask(queue, kernel, 0, NULL, NULL));

    const size_t offset = 5, few = 2;
    SET(add, 0, y), SET(add, 1, y), SET(add, 2, shift[0]);
    MUST(clEnqueueNDRangeKernel(queue, add, 1, &offset, &few, NULL, 0, NULL, NULL));
}

static void sub_buffers(void)
{
    handle whole = numbers(4096, READ_WRITE);
    const size_t first[] = {4096, 32}, second[] = {8192, 64};
    handle one = clCreateSubBuffer(whole, 0, 0x1220, first, NULL);
    run(add, one, clCreateSubBuffer(whole, 0, 0x1220, second, NULL), 1);
    run(add, whole, one, 2);
    run(add, one, y, 3);
}

static void hidden(void)
{
    handle between = numbers(8, HOST_NO_ACCESS);
    run(add, x, between, 1), run(add, between, y, 2);
}

static void gated(void)
{
    handle gate = clCreateUserEvent(context, NULL);
    MUST(launch(queue, add, x, y, 1, gate, NULL));
    run(add, y, y, 2);
    MUST(clSetUserEventStatus(gate, 0));
}

static void cancelled(void)
{
    handle gate = clCreateUserEvent(context, NULL), event;
    MUST(launch(queue, add, x, y, 1, gate, &event));
    MUST(clSetUserEventStatus(gate, -1));
    exit(0);
}

static _Atomic int has_called_back;

static void call_back(handle event, int status, void *unused)
{
    run(add, y, y, 2);
    has_called_back = 1;
}

static void callback(void)
{
    handle event;
    MUST(launch(queue, add, x, y, 1, NULL, &event));
    MUST(clSetEventCallback(event, 0, call_back, NULL));
    MUST(clFinish(queue));
    while (!has_called_back) usleep(1000);
}

static void *count_up(void *memory)
{
    handle own = clCreateCommandQueue(context, device, 0, NULL);
    handle kernel = clCreateKernel(program, "add", NULL);
    for (int i = 0; i < 25; i++) MUST(launch(own, kernel, memory, memory, 1, NULL, NULL));
    MUST(clFinish(own));
    return NULL;
}

static void threads(void)
{
    pthread_t all[4];
    for (int i = 0; i < 4; i++) pthread_create(&all[i], NULL, count_up, i ? numbers(8, 0) : y);
    for (int i = 0; i < 4; i++) pthread_join(all[i], NULL);
}

// It builds a binary and keeps it in a file, unless an earlier run has.
static void cached(void)
{
    static char bytes[1 << 22], *binary = bytes;
    size_t size;
    FILE *file = fopen("binary", "rb");
    if (file) {
        size = fread(binary, 1, sizeof bytes, file);
    } else {
        MUST(clGetProgramInfo(program, 0x1165, sizeof size, &size, NULL));
        MUST(clGetProgramInfo(program, 0x1166, sizeof binary, &binary, NULL));
        fwrite(binary, 1, size, file = fopen("binary", "wb"));
    }
    fclose(file);
    handle loaded = clCreateProgramWithBinary(context, 1, &device, &size, &binary, NULL, NULL);
    MUST(clBuildProgram(loaded, 1, &device, "", NULL, NULL));
    run(clCreateKernel(loaded, "add", NULL), x, y, 1);
}

static void linked(void)
{
    const char *name = "twice.h", *texts[] = {
        "float twice(float v);\n",
        "#include \"twice.h\"\nfloat twice(float v) { return 2 * v; }\n",
        "#include \"twice.h\"\nkernel void both(global float *x, global float *y, float more)\n"
        "{ y[get_global_id(0)] = twice(x[get_global_id(0)]) + more; }\n",
    };
    handle parts[3];
    for (int i = 0; i < 3; i++)
        parts[i] = clCreateProgramWithSource(context, 1, &texts[i], NULL, NULL);
    for (int i = 1; i < 3; i++)
        MUST(clCompileProgram(parts[i], 1, &device, "", 1, parts, &name, NULL, NULL));
    handle whole = clLinkProgram(context, 1, &device, "", 2, parts + 1, NULL, NULL, NULL);
    run(clCreateKernel(whole, "both", NULL), x, y, 1);
}

static void included(void)
{
    run(clCreateKernel(built("#include \"outer.h\"\n", "-I headers"), "add", NULL), x, y, 1);
}

// A tuner builds one text again and again, and changes only its header.
static void tuned(void)
{
    for (int more = 1; more <= 2; more++) {
        FILE *file = fopen("tuned.h", "w");
        fprintf(file, "#define MORE %d\n", more);
        fclose(file);
        const char *text = "#include \"tuned.h\"\n"
                           "kernel void set(global float *x, global float *y, float more)\n"
                           "{ y[get_global_id(0)] = MORE; }\n";
        run(clCreateKernel(built(text, "-I ."), "set", NULL), x, y, 1);
    }
}

static void quoted(void)
{
    const char *text = "kernel void set(global float *x, global float *y, float more)\n"
                       "{ y[get_global_id(0)] = DIGIT + SUM; }\n";
    run(clCreateKernel(built(text, "-DDIGIT='7' -DSUM=\"1 + 2\""), "set", NULL), x, y, 1);
}

// It prints the size of its sub-groups, or 0 if the device has none.
static void lanes(void)
{
    const char *text = "kernel void set(global float *y)\n{\n"
                       "#if defined cl_khr_subgroups || defined cl_intel_subgroups\n"
                       "if (!get_local_id(0)) y[0] = get_max_sub_group_size();\n"
                       "#else\nif (!get_local_id(0)) y[0] = 0;\n#endif\n}\n";
    handle kernel = clCreateKernel(built(text, ""), "set", NULL);
    const size_t group = 24;
    SET(kernel, 0, y);
    MUST(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &group, &group, 0, NULL, NULL));
}

static void cleared(void) { run(add, x, y, 1), unsetenv("CLKIT_CAPTURE_FILE"), run(add, y, y, 2); }

static void starved(void)
{
    struct rlimit usual;
    run(add, x, y, 1), clFinish(queue);
    getrlimit(RLIMIT_NOFILE, &usual);
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){0, usual.rlim_max});
    run(add, y, y, 2), clFinish(queue);
    setrlimit(RLIMIT_NOFILE, &usual);
}

static void refused(void)
{
    const size_t three = 3;
    run(add, x, y, 1);
    printf("%d\n", clEnqueueNDRangeKernel(queue, add, 1, NULL, &items, &three, 0, NULL, NULL));
}

static void crash(void)
{
    run(add, x, y, 1);
    const char *wild = "kernel void wild(global float *x, global float *y, float more)\n"
                       "{ y[(long)more << 40] = x[0]; }\n";
    run(clCreateKernel(built(wild, ""), "wild", NULL), x, y, 1024);
}

static void same(void) { while (times--) run(add, x, y, 1); }
static void changing(void) { while (times--) run(add, y, y, 1); }
static void nothing(void) {}
static void failing(void) { run(add, x, y, 1), print(y, 8), exit(7); }

int main(int count, char **words)
{
    open_device();
    add = clCreateKernel(program = built(source, ""), "add", NULL);
    x = numbers(8, READ_WRITE), y = numbers(8, READ_WRITE);
    times = count > 2 ? atoi(words[2]) : 1;
#define CASE(name) if (!strcmp(words[1], #name)) name();
    CASE(arguments) CASE(sub_buffers) CASE(hidden) CASE(gated) CASE(callback) CASE(threads)
    CASE(cached) CASE(linked) CASE(included) CASE(refused) CASE(crash) CASE(same) CASE(changing)
    CASE(nothing) CASE(failing) CASE(tuned) CASE(cleared) CASE(quoted)
    CASE(cancelled) CASE(lanes) CASE(starved)
    print(y, 8);
}
