// The little of OpenCL's interface that the layer uses, so that building it needs no headers.
#include <stddef.h>
#include <stdint.h>

typedef void *handle;  // a cl_mem, a cl_kernel, a cl_event, and so on
typedef const handle *handles;
typedef const size_t *sizes;
typedef int query(handle object, unsigned what, size_t size, void *value, size_t *needed);
typedef void on_event(handle event, int status, void *data);
#define EVENTS unsigned waits, handles wait_for, handle *event

enum {
    COMPLETE = 0, INVALID_VALUE = -30,
    LAYER_API_VERSION = 0x4240, PLATFORM_VERSION = 0x0901,
    DEVICE_NAME = 0x102B, DEVICE_EXTENSIONS = 0x1030, DEVICE_PLATFORM, QUEUE_DEVICE = 0x1091,
    MEM_READ_WRITE = 1, MEM_HOST_WRITE_ONLY = 1 << 7, MEM_HOST_NO_ACCESS = 1 << 9,
    BUFFER = 0x10F0, IMAGE2D, IMAGE3D, IMAGE2D_ARRAY, IMAGE1D, IMAGE1D_ARRAY, IMAGE1D_BUFFER,
    MEM_TYPE = 0x1100, MEM_FLAGS, MEM_SIZE, MEM_CONTEXT = 0x1106, MEM_PARENT, MEM_OFFSET,
    IMAGE_FORMAT = 0x1110, IMAGE_ELEMENT_SIZE, IMAGE_WIDTH = 0x1114, IMAGE_HEIGHT, IMAGE_DEPTH,
    IMAGE_ARRAY_SIZE, IMAGE_BUFFER,
    SAMPLER_NORMALIZED = 0x1152, SAMPLER_ADDRESSING, SAMPLER_FILTER,
    PROGRAM_NUM_DEVICES = 0x1162, PROGRAM_SOURCE = 0x1164, PROGRAM_BINARY_SIZES, PROGRAM_BINARIES,
    KERNEL_NAME = 0x1190, KERNEL_NUM_ARGS, KERNEL_PROGRAM = 0x1194, SUB_GROUP_SIZE = 0x2033,
    EVENT_STATUS = 0x11D3,
};

// The loader's table of functions, of which these have the numbered places.
enum { TABLE_SIZE = 149 };
static void *next_layer[TABLE_SIZE];

// NEXT(ReleaseEvent)(event) calls clReleaseEvent in the layer below, or in the driver.
#define NEXT(name) ((name##_type *)next_layer[name##_place])
#define FUNCTION(place, result, name, ...) \
    enum { name##_place = place };         \
    typedef result name##_type(__VA_ARGS__);
#define QUERY(place, name) FUNCTION(place, int, name, handle, unsigned, size_t, void *, size_t *)

QUERY(1, GetPlatformInfo)
QUERY(3, GetDeviceInfo)
QUERY(12, GetCommandQueueInfo)
QUERY(20, GetMemObjectInfo)
QUERY(21, GetImageInfo)
QUERY(25, GetSamplerInfo)
QUERY(32, GetProgramInfo)
QUERY(39, GetKernelInfo)
QUERY(42, GetEventInfo)
FUNCTION(14, handle, CreateBuffer, handle, uint64_t, size_t, void *, int *)
FUNCTION(15, handle, CreateImage2D, handle, uint64_t, void *, size_t, size_t, size_t, void *, int *)
FUNCTION(16, handle, CreateImage3D, handle, uint64_t, void *, size_t, size_t, size_t, size_t,
         size_t, void *, int *)
FUNCTION(18, int, ReleaseMemObject, handle)
FUNCTION(22, handle, CreateSampler, handle, unsigned, unsigned, unsigned, int *)
FUNCTION(27, handle, CreateProgramWithBinary, handle, unsigned, handles, sizes, handles, int *,
         int *)
FUNCTION(30, int, BuildProgram, handle, unsigned, handles, const char *, void *, void *)
FUNCTION(38, int, SetKernelArg, handle, unsigned, size_t, const void *)
FUNCTION(41, int, WaitForEvents, unsigned, handles)
FUNCTION(44, int, ReleaseEvent, handle)
FUNCTION(48, int, EnqueueReadBuffer, handle, handle, unsigned, size_t, size_t, void *, EVENTS)
FUNCTION(50, int, EnqueueCopyBuffer, handle, handle, handle, size_t, size_t, size_t, EVENTS)
FUNCTION(51, int, EnqueueReadImage, handle, handle, unsigned, sizes, sizes, size_t, size_t, void *,
         EVENTS)
FUNCTION(54, int, EnqueueCopyImageToBuffer, handle, handle, handle, sizes, sizes, size_t, EVENTS)
FUNCTION(59, int, EnqueueNDRangeKernel, handle, handle, unsigned, sizes, sizes, sizes, EVENTS)
FUNCTION(60, int, EnqueueTask, handle, handle, EVENTS)
FUNCTION(81, int, SetEventCallback, handle, int, on_event *, void *)
FUNCTION(82, handle, CreateSubBuffer, handle, uint64_t, unsigned, void *, int *)
FUNCTION(83, int, SetMemObjectDestructorCallback, handle, void (*)(handle, void *), void *)
FUNCTION(84, handle, CreateUserEvent, handle, int *)
FUNCTION(85, int, SetUserEventStatus, handle, int)
FUNCTION(96, handle, CreateImage, handle, uint64_t, void *, void *, void *, int *)
FUNCTION(97, handle, CreateProgramWithBuiltInKernels, handle, unsigned, handles, const char *, int *)
FUNCTION(98, int, CompileProgram, handle, unsigned, handles, const char *, unsigned, handles,
         const char **, void *, void *)
FUNCTION(99, handle, LinkProgram, handle, unsigned, handles, const char *, unsigned, handles,
         void *, void *, int *)
FUNCTION(133, handle, CreateSamplerWithProperties, handle, void *, int *)
FUNCTION(134, int, SetKernelArgSVMPointer, handle, unsigned, const void *)
FUNCTION(137, handle, CloneKernel, handle, int *)
FUNCTION(138, handle, CreateProgramWithIL, handle, void *, size_t, int *)
FUNCTION(142, int, GetKernelSubGroupInfo, handle, handle, unsigned, size_t, sizes, size_t, void *,
         size_t *)
FUNCTION(146, handle, CreateBufferWithProperties, handle, void *, uint64_t, size_t, void *, int *)
FUNCTION(147, handle, CreateImageWithProperties, handle, void *, uint64_t, void *, void *,
         void *, int *)

// An answer that is a number, a flag or a handle, or 0 if there is none. Bytes are little-endian.
static uint64_t number(query *ask, handle object, unsigned what)
{
    uint64_t answer = 0;
    ask(object, what, sizeof answer, &answer, NULL);
    return answer;
}
