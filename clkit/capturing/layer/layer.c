// An OpenCL loader layer that writes each launch to a capture. environment.py builds it.
//
// The loader calls a function here in place of the driver's. A launch reads its memory, is written
// to the file, and only then runs, so that the file holds the launch that crashes a program.
#define _GNU_SOURCE
#define _FILE_OFFSET_BITS 64
#include <fnmatch.h>
#include <stdatomic.h>

#include "opencl.h"
#include "names.h"
#include "notes.h"
#include "file.h"
#include "programs.h"
#include "arguments.h"

// To wait is not safe while a user event is open, which this very thread may be about to set, nor
// inside a callback. Then a launch is written later, when its memory has been read.
static atomic_int open_user_events, held_launches;
static _Thread_local int callbacks_entered;

typedef struct {
    char *kernel;
    Name file;
    unsigned count;
    Memory *memory;  // for each argument
    Data *data;  // the contents of each, then the description and the recipe
    int is_readable;
} Launch;

static void keep_read(Memory *memory, handle read)
{
    if (memory->read) NEXT(ReleaseEvent)(memory->read);
    memory->read = read;
}

static void release(Launch *launch)
{
    for (unsigned i = 0; i < launch->count; i++) keep_read(&launch->memory[i], NULL);
    for (unsigned i = 0; i < launch->count + 2; i++) free(launch->data[i].bytes);
    free(launch->kernel), free(launch->memory), free(launch->data), free(launch);
}

static Data named(Text text) { return (Data){text.data, text.size, name_of(text.data, text.size)}; }

static void add_sizes(Text *text, const char *field, unsigned axes, sizes values)
{
    add(text, ",\"%s\":[", field);
    for (unsigned i = 0; values && i < axes; i++) add(text, "%s%zu", i ? "," : "", values[i]);
    add(text, "]");
}

// A driver that is older than OpenCL 2.1, or has no sub-groups, may crash if it is asked.
static void add_sub_group_size(Text *text, handle kernel, handle device, const char *version,
                               unsigned axes, sizes local)
{
    char *extensions = string(NEXT(GetDeviceInfo), device, DEVICE_EXTENSIONS);
    size_t lanes;
    if (local && strcmp(version, "OpenCL 2.1") >= 0 && strstr(extensions, "_subgroups") &&
        !NEXT(GetKernelSubGroupInfo)(kernel, device, SUB_GROUP_SIZE, axes * sizeof *local, local,
                                     sizeof lanes, &lanes, NULL))
        add(text, ",\"sub_group_size\":%zu", lanes);
    free(extensions);
}

// All of a launch but what its memory holds.
static Launch *describe(handle queue, handle kernel, unsigned axes, sizes offset, sizes global,
                        sizes local)
{
    const unsigned count = number(NEXT(GetKernelInfo), kernel, KERNEL_NUM_ARGS);
    Launch *launch = malloc(sizeof *launch);
    *launch = (Launch){.kernel = string(NEXT(GetKernelInfo), kernel, KERNEL_NAME), .count = count};
    launch->memory = calloc(count + 1, sizeof(Memory));
    launch->data = calloc(count + 2, sizeof(Data));

    Text recipe = {0}, text = {0};
    char *parts = recall(recipe_of((handle)number(NEXT(GetKernelInfo), kernel, KERNEL_PROGRAM)));
    add(&recipe, "[%s]", parts ? parts : "null");
    free(parts);
    launch->data[count + 1] = named(recipe);

    handle device = (handle)number(NEXT(GetCommandQueueInfo), queue, QUEUE_DEVICE);
    handle platform = (handle)number(NEXT(GetDeviceInfo), device, DEVICE_PLATFORM);
    add(&text, "{\"kernel\":"), add_string(&text, launch->kernel);
    add(&text, ",\"program\":\"%s\",\"device\":", launch->data[count + 1].name.hex);
    add_answer(&text, NEXT(GetDeviceInfo), device, DEVICE_NAME);
    char *version = string(NEXT(GetPlatformInfo), platform, PLATFORM_VERSION);
    add(&text, ",\"platform\":"), add_string(&text, version);
    add_sub_group_size(&text, kernel, device, version, axes, local);
    free(version);
    add_sizes(&text, "global_size", axes, global);
    add_sizes(&text, "local_size", axes, local);
    add_sizes(&text, "global_offset", axes, offset);
    add(&text, ",\"arguments\":[");
    for (unsigned i = 0; i < count; i++)
        add(&text, "%s", i ? "," : ""), add_argument(&text, kernel, i, launch->memory);
    add(&text, "]}");
    launch->data[count] = named(text);
    return launch;
}

static int is_named(const char *kernel)
{
    char *patterns = strdup(asked.kernels), *rest = patterns, *pattern;
    while ((pattern = strsep(&rest, " ")) && fnmatch(pattern, kernel, 0)) continue;
    free(patterns);
    return pattern != NULL;
}

static int is_one_too_many(long long most, Name name)
{
    return most && note(&ledger, key("seen %s", name.hex))->count++ >= most;
}

static const char *why_not(const Launch *launch)
{
    const Name kernel = name_of(launch->kernel, strlen(launch->kernel));
    if (!is_named(launch->kernel)) return "name";
    if (is_one_too_many(asked.count, kernel)) return "count";
    if (is_one_too_many(asked.alike, launch->data[launch->count].name)) return "alike";
    for (unsigned i = 0; i < launch->count; i++)
        if (launch->memory[i].size > room()) return "limit";
    return NULL;
}

static int is_wanted(Launch *launch)
{
    if (!open_file(NULL)) return 0;
    const char *why = why_not(launch);
    if (why) leave_out(launch->kernel, why, 1);
    launch->file = heading;
    close_file();
    return !why;
}

// Each read waits for the one before, even on a queue that keeps no order. Gives the last, if any.
static handle start_reads(handle queue, Launch *launch, unsigned waits, handles wait_for)
{
    handle last = NULL, read;
    launch->is_readable = 1;
    for (unsigned i = 0; i < launch->count && launch->is_readable; i++) {
        Data *data = &launch->data[i];
        if (!launch->memory[i].memory) continue;
        if (!data->bytes) data->bytes = malloc(data->size = launch->memory[i].size);
        launch->is_readable =
            data->bytes && !start_reading(queue, &launch->memory[i], data->bytes, last ? 1 : waits,
                                          last ? &last : wait_for, &read);
        if (launch->is_readable) keep_read(&launch->memory[i], last = read);
    }
    return last;
}

static void finish_reads(Launch *launch, handle last)
{
    if (last) launch->is_readable &= !NEXT(WaitForEvents)(1, &last);
}

static void add_contents(Text *line, Launch *launch)
{
    add(line, ",\"contents\":[");
    for (unsigned i = 0; i < launch->count; i++) {
        Data *data = &launch->data[i];
        if (data->bytes) data->name = name_of(data->bytes, data->size);
        add(line, "%s\"%s\"", i ? "," : "", data->name.hex);
    }
    add(line, "]}\n");
}

// Gives the launch's place in the file, or 0.
static off_t write_launch(Launch *launch, int is_watched)
{
    Text line = {0};
    off_t place = 0;
    add(&line, "{\"launch\":\"%s\",\"watched\":%d", launch->data[launch->count].name.hex,
        is_watched);
    if (launch->is_readable) add_contents(&line, launch);
    if (open_file(&launch->file)) {
        if (launch->is_readable) place = store(launch->data, launch->count + 2, line);
        if (!place) leave_out(launch->kernel, launch->is_readable ? "limit" : "unreadable", 1);
        if (!is_watched) leave_out(launch->kernel, "waiting", -1);
        close_file();
    }
    free(line.data);
    return place;
}

static void write_result(Launch *launch, off_t place, int status, int has_contents)
{
    Text line = {0};
    add(&line, "{\"result\":%lld,\"status\":%d", (long long)place, status);
    const size_t start = line.size;
    if (has_contents) add_contents(&line, launch);
    if (open_file(&launch->file)) {
        if (!has_contents || !store(launch->data, launch->count, line))
            append(line.data, start), append("}\n", 2);
        close_file();
    }
    free(line.data);
}

static void write_held_launch(handle read, int status, void *launch)
{
    if (read) status = number(NEXT(GetEventInfo), read, EVENT_STATUS);  // PoCL 7.1's is wrong.
    ((Launch *)launch)->is_readable &= status == COMPLETE;
    write_launch(launch, 0);
    release(launch);
    held_launches--;
}

static int EnqueueNDRangeKernel(handle queue, handle kernel, unsigned axes, sizes offset,
                                sizes global, sizes local, EVENTS)
{
    EnqueueNDRangeKernel_type *enqueue = NEXT(EnqueueNDRangeKernel);
    int has_work = queue && kernel && global && axes >= 1 && axes <= 3;
    for (unsigned i = 0; has_work && i < axes; i++) has_work = global[i] > 0;
    Launch *launch = has_work ? describe(queue, kernel, axes, offset, global, local) : NULL;
    if (launch && !is_wanted(launch)) release(launch), launch = NULL;
    if (!launch) return enqueue(queue, kernel, axes, offset, global, local, waits, wait_for, event);

    handle read = start_reads(queue, launch, waits, wait_for), ran = NULL;
    if (open_user_events || callbacks_entered) {
        if (open_file(&launch->file)) leave_out(launch->kernel, "waiting", 1), close_file();
        const int status = enqueue(queue, kernel, axes, offset, global, local, read ? 1 : waits,
                                   read ? &read : wait_for, event);
        launch->is_readable &= !status;
        held_launches++;
        if (read) NEXT(SetEventCallback)(read, COMPLETE, write_held_launch, launch);
        else write_held_launch(NULL, COMPLETE, launch);
        return status;
    }

    finish_reads(launch, read);
    const off_t place = write_launch(launch, 1);
    const int status = enqueue(queue, kernel, axes, offset, global, local, waits, wait_for, &ran);
    const int wants_results = place && !status && asked.results;
    if (wants_results) finish_reads(launch, start_reads(queue, launch, 1, &ran));
    if (place) write_result(launch, place, status, wants_results && launch->is_readable);
    if (!status && event) *event = ran;
    else if (!status) NEXT(ReleaseEvent)(ran);
    release(launch);
    return status;
}

static int EnqueueTask(handle queue, handle kernel, EVENTS)
{
    const size_t one = 1;
    return EnqueueNDRangeKernel(queue, kernel, 1, NULL, &one, &one, waits, wait_for, event);
}

static handle CreateUserEvent(handle context, int *error)
{
    handle event = NEXT(CreateUserEvent)(context, error);
    open_user_events += event != NULL;
    return event;
}

static int SetUserEventStatus(handle event, int value)
{
    const int status = NEXT(SetUserEventStatus)(event, value);
    open_user_events -= !status;
    return status;
}

typedef struct {
    on_event *function;
    void *data;
} Callback;

static void enter_callback(handle event, int status, void *callback)
{
    callbacks_entered++;
    ((Callback *)callback)->function(event, status, ((Callback *)callback)->data);
    callbacks_entered--;
    free(callback);
}

static int SetEventCallback(handle event, int when, on_event *function, void *data)
{
    Callback *callback = malloc(sizeof *callback);
    *callback = (Callback){function, data};
    const int status =
        NEXT(SetEventCallback)(event, when, function ? enter_callback : NULL, callback);
    if (status) free(callback);
    return status;
}

// A driver may call back a moment after the program has its results.
__attribute__((destructor)) static void wait_for_held_launches(void)
{
    for (int waited = 0; held_launches && waited < 200; waited++) usleep(1000);
}

#define EXPORTED __attribute__((visibility("default")))
#define OURS(name) [name##_place] = (name##_type *){name}

// The loader fills the empty places from the layer below.
static void *const this_layer[TABLE_SIZE] = {
    OURS(CreateBuffer), OURS(CreateBufferWithProperties), OURS(CreateSubBuffer),
    OURS(CreateImage), OURS(CreateImageWithProperties), OURS(CreateImage2D), OURS(CreateImage3D),
    OURS(CreateSampler), OURS(CreateSamplerWithProperties),
    OURS(BuildProgram), OURS(CompileProgram), OURS(LinkProgram), OURS(GetProgramInfo),
    OURS(CreateProgramWithBinary), OURS(CreateProgramWithIL), OURS(CreateProgramWithBuiltInKernels),
    OURS(SetKernelArg), OURS(SetKernelArgSVMPointer), OURS(CloneKernel),
    OURS(EnqueueNDRangeKernel), OURS(EnqueueTask),
    OURS(CreateUserEvent), OURS(SetUserEventStatus), OURS(SetEventCallback),
};

EXPORTED int clGetLayerInfo(unsigned what, size_t size, unsigned *value, size_t *needed)
{
    if (what != LAYER_API_VERSION || (value && size < sizeof *value)) return INVALID_VALUE;
    if (value) *value = 100;
    if (needed) *needed = sizeof *value;
    return 0;
}

// A process may have two loaders, such as pyopencl's and the system's. Both tables lead to the
// driver that owns an object, so either serves for both.
EXPORTED int clInitLayer(unsigned count, void *const *below, unsigned *our_count,
                         void *const **ours)
{
    if (count < TABLE_SIZE) return INVALID_VALUE;
    memcpy(next_layer, below, sizeof next_layer);
    *our_count = TABLE_SIZE, *ours = this_layer;
    return 0;
}

EXPORTED int clInitLayerWithProperties(unsigned count, void *const *below, unsigned *our_count,
                                       void *const **ours, const void *properties)
{
    return clInitLayer(count, below, our_count, ours);
}

EXPORTED int clDeinitLayer(void) { return 0; }
