// A program's recipe: the source, options and headers of each part that went into it.
//
// A program that is loaded from a binary has no source, but keeps the recipe of that binary if
// this process built it.
#include <time.h>

static Key recipe_of(handle program) { return key("program %p", program); }

static Key recipe_of_binary(const void *binary, size_t size)
{
    return key("binary %s", name_of(binary, size).hex);
}

static void note_build(handle program, const char *options, unsigned count, handles headers,
                       const char **names)
{
    char *source = string(NEXT(GetProgramInfo), program, PROGRAM_SOURCE);
    if (*source) {
        Text recipe = {0};
        char *folder = getcwd(NULL, 0);
        add(&recipe, "{\"source\":"), add_string(&recipe, source);
        add(&recipe, ",\"options\":"), add_string(&recipe, options);
        add(&recipe, ",\"folder\":"), add_string(&recipe, folder);
        struct timespec now;
        if (strstr(source, "include") && timespec_get(&now, TIME_UTC))
            add(&recipe, ",\"built\":%lld.%09ld", (long long)now.tv_sec, now.tv_nsec);
        add(&recipe, ",\"headers\":{");
        for (unsigned i = 0; headers && names && i < count; i++) {
            add(&recipe, "%s", i ? "," : ""), add_string(&recipe, names[i]), add(&recipe, ":");
            add_answer(&recipe, NEXT(GetProgramInfo), headers[i], PROGRAM_SOURCE);
        }
        add(&recipe, "}}");
        remember(recipe_of(program), recipe.data);
        free(folder);
    }
    free(source);
}

static int BuildProgram(handle program, unsigned count, handles devices, const char *options,
                        void *callback, void *data)
{
    note_build(program, options, 0, NULL, NULL);
    return NEXT(BuildProgram)(program, count, devices, options, callback, data);
}

static int CompileProgram(handle program, unsigned count, handles devices, const char *options,
                          unsigned header_count, handles headers, const char **names,
                          void *callback, void *data)
{
    note_build(program, options, header_count, headers, names);
    return NEXT(CompileProgram)(program, count, devices, options, header_count, headers, names,
                                callback, data);
}

static handle LinkProgram(handle context, unsigned count, handles devices, const char *options,
                          unsigned part_count, handles parts, void *callback, void *data,
                          int *error)
{
    handle program = NEXT(LinkProgram)(context, count, devices, options, part_count, parts,
                                       callback, data, error);
    Text recipe = {0};
    for (unsigned i = 0; program && i < part_count; i++) {
        char *part = recall(recipe_of(parts[i]));
        add(&recipe, "%s%s", i ? "," : "", part ? part : "null");
        free(part);
    }
    remember(recipe_of(program), recipe.data);
    return program;
}

static int GetProgramInfo(handle program, unsigned what, size_t size, void *value, size_t *needed)
{
    const int status = NEXT(GetProgramInfo)(program, what, size, value, needed);
    if (status || what != PROGRAM_BINARIES || !value) return status;
    const unsigned count = number(NEXT(GetProgramInfo), program, PROGRAM_NUM_DEVICES);
    size_t *lengths = calloc(count, sizeof *lengths);
    NEXT(GetProgramInfo)(program, PROGRAM_BINARY_SIZES, count * sizeof *lengths, lengths, NULL);
    for (unsigned i = 0; i < count; i++) {
        const void *binary = ((void **)value)[i];
        if (binary) remember(recipe_of_binary(binary, lengths[i]), recall(recipe_of(program)));
    }
    free(lengths);
    return status;
}

static handle CreateProgramWithBinary(handle context, unsigned count, handles devices,
                                      sizes lengths, handles binaries, int *statuses, int *error)
{
    handle program =
        NEXT(CreateProgramWithBinary)(context, count, devices, lengths, binaries, statuses, error);
    if (program) remember(recipe_of(program), recall(recipe_of_binary(binaries[0], lengths[0])));
    return program;
}

// Its handle may be that of an earlier program, which had a recipe.
static handle without_source(handle program) { return remember(recipe_of(program), NULL), program; }

static handle CreateProgramWithIL(handle context, void *code, size_t size, int *error)
{
    return without_source(NEXT(CreateProgramWithIL)(context, code, size, error));
}

static handle CreateProgramWithBuiltInKernels(handle context, unsigned count, handles devices,
                                              const char *names, int *error)
{
    return without_source(
        NEXT(CreateProgramWithBuiltInKernels)(context, count, devices, names, error));
}
