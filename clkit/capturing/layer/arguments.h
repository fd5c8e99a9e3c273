// A kernel's arguments. clSetKernelArg takes only bytes, so to tell a buffer or a sampler from a
// number, the layer notes the handle of each as it is made.

static void forget_memory(handle memory, void *unused) { remember(key("memory %p", memory), NULL); }

static handle new_memory(handle memory)
{
    if (!memory) return NULL;
    remember(key("memory %p", memory), strdup(""));
    NEXT(SetMemObjectDestructorCallback)(memory, forget_memory, NULL);
    return memory;
}

static handle new_sampler(handle sampler)
{
    if (!sampler) return NULL;
    Text modes = {0};
    for (unsigned what = SAMPLER_NORMALIZED; what <= SAMPLER_FILTER; what++)
        add(&modes, "%s%u", modes.size ? "," : "",
            (unsigned)number(NEXT(GetSamplerInfo), sampler, what));
    remember(key("sampler %p", sampler), modes.data);
    return sampler;
}

static handle CreateBuffer(handle context, uint64_t flags, size_t size, void *host, int *error)
{
    return new_memory(NEXT(CreateBuffer)(context, flags, size, host, error));
}

static handle CreateBufferWithProperties(handle context, void *properties, uint64_t flags,
                                         size_t size, void *host, int *error)
{
    return new_memory(
        NEXT(CreateBufferWithProperties)(context, properties, flags, size, host, error));
}

static handle CreateSubBuffer(handle buffer, uint64_t flags, unsigned type, void *range, int *error)
{
    return new_memory(NEXT(CreateSubBuffer)(buffer, flags, type, range, error));
}

static handle CreateImage(handle context, uint64_t flags, void *format, void *shape, void *host,
                          int *error)
{
    return new_memory(NEXT(CreateImage)(context, flags, format, shape, host, error));
}

static handle CreateImageWithProperties(handle context, void *properties, uint64_t flags,
                                        void *format, void *shape, void *host, int *error)
{
    return new_memory(
        NEXT(CreateImageWithProperties)(context, properties, flags, format, shape, host, error));
}

static handle CreateImage2D(handle context, uint64_t flags, void *format, size_t width,
                            size_t height, size_t row, void *host, int *error)
{
    return new_memory(NEXT(CreateImage2D)(context, flags, format, width, height, row, host, error));
}

static handle CreateImage3D(handle context, uint64_t flags, void *format, size_t width,
                            size_t height, size_t depth, size_t row, size_t slice, void *host,
                            int *error)
{
    return new_memory(
        NEXT(CreateImage3D)(context, flags, format, width, height, depth, row, slice, host, error));
}

static handle CreateSampler(handle context, unsigned normalized, unsigned addressing,
                            unsigned filter, int *error)
{
    return new_sampler(NEXT(CreateSampler)(context, normalized, addressing, filter, error));
}

static handle CreateSamplerWithProperties(handle context, void *properties, int *error)
{
    return new_sampler(NEXT(CreateSamplerWithProperties)(context, properties, error));
}

static Key argument_of(handle kernel, unsigned place)
{
    return key("argument %p %u", kernel, place);
}

// Memory is remembered as its handle, and described at the launch. The rest is its JSON already.
static int SetKernelArg(handle kernel, unsigned place, size_t size, const void *value)
{
    const int status = NEXT(SetKernelArg)(kernel, place, size, value);
    if (status) return status;
    handle object = NULL;
    if (value && size == sizeof object) memcpy(&object, value, size);
    char *memory = recall(key("memory %p", object)), *sampler = recall(key("sampler %p", object));
    Text argument = {0};
    if (memory) {
        add(&argument, "%p", object);
    } else if (sampler) {
        add(&argument, "{\"kind\":\"sampler\",\"modes\":[%s]}", sampler);
    } else if (!value) {
        add(&argument, "{\"kind\":\"room\",\"size\":%zu}", size);
    } else {
        add(&argument, "{\"kind\":\"value\",\"hex\":\"");
        for (size_t i = 0; i < size; i++) add(&argument, "%02x", ((const unsigned char *)value)[i]);
        add(&argument, "\"}");
    }
    remember(argument_of(kernel, place), argument.data);
    free(memory), free(sampler);
    return status;
}

static int SetKernelArgSVMPointer(handle kernel, unsigned place, const void *pointer)
{
    const int status = NEXT(SetKernelArgSVMPointer)(kernel, place, pointer);
    const char *argument = pointer ? "{\"kind\":\"svm\"}" : "{\"kind\":\"room\",\"size\":0}";
    if (!status) remember(argument_of(kernel, place), strdup(argument));
    return status;
}

static handle CloneKernel(handle kernel, int *error)
{
    handle clone = NEXT(CloneKernel)(kernel, error);
    const unsigned count = clone ? number(NEXT(GetKernelInfo), kernel, KERNEL_NUM_ARGS) : 0;
    for (unsigned i = 0; i < count; i++)
        remember(argument_of(clone, i), recall(argument_of(kernel, i)));
    return clone;
}

// A buffer or an image that a launch is given.
typedef struct {
    handle memory, whole;  // For a sub-buffer, `whole` is its parent.
    size_t size, pixels[3];
    handle read;  // Its event is kept: PoCL 3.0 aborts if one fails that nobody holds.
} Memory;

static void add_image(Text *text, Memory *it, unsigned type)
{
    query *ask = NEXT(GetImageInfo);
    size_t *pixels = it->pixels;
    const int has_rows = type < IMAGE1D;
    pixels[0] = number(ask, it->memory, IMAGE_WIDTH);
    pixels[1] = has_rows ? number(ask, it->memory, IMAGE_HEIGHT) : 1;
    pixels[2] = type == IMAGE3D ? number(ask, it->memory, IMAGE_DEPTH) : 1;
    if (type == IMAGE2D_ARRAY || type == IMAGE1D_ARRAY)
        pixels[1 + has_rows] = number(ask, it->memory, IMAGE_ARRAY_SIZE);
    it->size = pixels[0] * pixels[1] * pixels[2] * number(ask, it->memory, IMAGE_ELEMENT_SIZE);
    const uint64_t format = number(ask, it->memory, IMAGE_FORMAT);
    add(text, "{\"kind\":\"image\",\"format\":[%u,%u],\"pixels\":[%zu,%zu,%zu]", (unsigned)format,
        (unsigned)(format >> 32), pixels[0], pixels[1], pixels[2]);
}

static void add_memory(Text *text, handle memory, Memory *all, unsigned place)
{
    query *ask = NEXT(GetMemObjectInfo);
    const unsigned type = number(ask, memory, MEM_TYPE);
    Memory *it = &all[place];
    *it = (Memory){.memory = memory, .whole = memory, .size = number(ask, memory, MEM_SIZE)};
    if (type == BUFFER) add(text, "{\"kind\":\"buffer\"");
    else add_image(text, it, type);

    size_t start = 0;
    if (type == IMAGE1D_BUFFER)
        it->whole = (handle)number(NEXT(GetImageInfo), memory, IMAGE_BUFFER);
    if ((type == BUFFER || type == IMAGE1D_BUFFER) && number(ask, it->whole, MEM_PARENT)) {
        start = number(ask, it->whole, MEM_OFFSET);
        it->whole = (handle)number(ask, it->whole, MEM_PARENT);
    }
    unsigned first = 0;
    while (all[first].whole != it->whole) first++;
    add(text, ",\"memory\":%u,\"start\":%zu,\"size\":%zu}", first, start, it->size);
}

// Describe an argument, and fill in `all[place]` if it is memory.
static void add_argument(Text *text, handle kernel, unsigned place, Memory *all)
{
    char *argument = recall(argument_of(kernel, place));
    handle memory = NULL;
    if (argument) sscanf(argument, "%p", &memory);
    char *is_alive = recall(key("memory %p", memory));
    if (is_alive) add_memory(text, memory, all, place);
    else add(text, "%s", argument && !memory ? argument : "{\"kind\":\"unknown\"}");
    free(argument), free(is_alive);
}

// Start to read memory, after the events. What the host may not read goes through a copy.
static int start_reading(handle queue, const Memory *it, void *into, EVENTS)
{
    const size_t origin[3] = {0};
    if (!(number(NEXT(GetMemObjectInfo), it->memory, MEM_FLAGS) &
          (MEM_HOST_WRITE_ONLY | MEM_HOST_NO_ACCESS)))
        return it->pixels[0] ? NEXT(EnqueueReadImage)(queue, it->memory, 0, origin, it->pixels, 0,
                                                      0, into, waits, wait_for, event)
                             : NEXT(EnqueueReadBuffer)(queue, it->memory, 0, 0, it->size, into,
                                                       waits, wait_for, event);
    int status;
    handle context = (handle)number(NEXT(GetMemObjectInfo), it->memory, MEM_CONTEXT), copied;
    handle copy = NEXT(CreateBuffer)(context, MEM_READ_WRITE, it->size, NULL, &status);
    if (status) return status;
    status = it->pixels[0] ? NEXT(EnqueueCopyImageToBuffer)(queue, it->memory, copy, origin,
                                                            it->pixels, 0, waits, wait_for, &copied)
                           : NEXT(EnqueueCopyBuffer)(queue, it->memory, copy, 0, 0, it->size, waits,
                                                     wait_for, &copied);
    if (!status) {
        status = NEXT(EnqueueReadBuffer)(queue, copy, 0, 0, it->size, into, 1, &copied, event);
        NEXT(ReleaseEvent)(copied);
    }
    NEXT(ReleaseMemObject)(copy);
    return status;
}
