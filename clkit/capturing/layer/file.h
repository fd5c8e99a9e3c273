// Appending to the capture, which many threads and processes may share. records.py has its format.
//
// The file is opened for each record, since a program may close descriptors that it does not know.
// While there is no file, nothing is captured. A new one in its place starts every count again.
#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct {
    void *bytes;
    size_t size;
    Name name;
} Data;

static void *ledger;  // for this file: which data it holds, and counts of launches
static Name heading;  // of this file's first line, which no other has
static int file = -1;
static off_t end;

// What choices.py calls a Choice. It is read once, since a program may clear its environment.
static struct {
    const char *path, *kernels;
    long long count, alike, limit, results;
} asked;

static const char *setting(const char *name) { return getenv(name) ?: ""; }

__attribute__((constructor)) static void read_settings(void)
{
    asked.path = strdup(setting("CLKIT_CAPTURE_FILE"));
    asked.kernels = strdup(setting("CLKIT_CAPTURE_KERNELS"));
    asked.count = atoll(setting("CLKIT_CAPTURE_COUNT"));
    asked.alike = atoll(setting("CLKIT_CAPTURE_ALIKE"));
    asked.limit = atoll(setting("CLKIT_CAPTURE_LIMIT"));
    asked.results = atoll(setting("CLKIT_CAPTURE_RESULTS"));
}

static void close_file(void)
{
    if (file >= 0) flock(file, LOCK_UN), close(file);
    file = -1;
    pthread_mutex_unlock(&lock);
}

// If `expected` is not NULL, only the file with that heading will do.
static int open_file(const Name *expected)
{
    char first[256] = {0};
    pthread_mutex_lock(&lock);
    file = open(asked.path, O_RDWR | O_CLOEXEC);
    // With no descriptor to spare, a launch is lost. One stray byte makes the file read as cut short.
    struct stat now;
    if (file < 0 && errno != ENOENT && !stat(asked.path, &now)) (void)!truncate(asked.path, now.st_size + 1);
    while (file >= 0 && flock(file, LOCK_EX) && errno == EINTR) continue;
    if (file < 0 || pread(file, first, sizeof first - 1, 0) <= 0) return close_file(), 0;
    const Name found = name_of(first, strcspn(first, "\n"));
    if (strcmp(found.hex, heading.hex)) tdestroy(ledger, free), ledger = NULL;
    heading = found;
    end = lseek(file, 0, SEEK_END);
    return expected && strcmp(expected->hex, found.hex) ? (close_file(), 0) : 1;
}

// After a failure, as on a full disk, the file reads as cut short at this point.
static void append(const void *bytes, size_t size)
{
    for (ssize_t written; size && (written = pwrite(file, bytes, size, end)) > 0; size -= written)
        bytes = (const char *)bytes + written, end += written;
}

static size_t room(void)
{
    return asked.limit - asked.limit / 16;  // The rest is for the counts of what was left out.
}

// Append the data that is new and then the line, or neither. Gives the line's place, or 0.
static off_t store(const Data *data, int count, Text line)
{
    size_t needed = end + line.size;
    for (int i = 0; i < count; i++) {
        int is_new = data[i].bytes && !note(&ledger, key("%s", data[i].name.hex))->place;
        for (int j = 0; j < i; j++) is_new &= !!strcmp(data[i].name.hex, data[j].name.hex);
        needed += is_new ? data[i].size + 80 : 0;
    }
    if (needed > room()) return 0;
    for (int i = 0; i < count; i++) {
        Note *stored = note(&ledger, key("%s", data[i].name.hex));
        if (!data[i].bytes || stored->place) continue;
        char label[80];
        stored->place = end;
        append(label,
               sprintf(label, "{\"data\":\"%s\",\"size\":%zu}\n", data[i].name.hex, data[i].size));
        append(data[i].bytes, data[i].size);
        append("\n", 1);
    }
    append(line.data, line.size);
    return end - line.size;
}

// One line counts all the launches of a kernel that were left out for a reason. It is rewritten.
static void leave_out(const char *kernel, const char *why, int more)
{
    Note *tally =
        note(&ledger, key("%s %s %d", name_of(kernel, strlen(kernel)).hex, why, getpid()));
    Text line = {0};
    add(&line, "{\"left_out\":");
    add_string(&line, kernel);
    add(&line, ",\"why\":\"%s\",\"times\":%12lld}\n", why, tally->count += more);
    if (!tally->place) tally->place = end;
    const off_t last = end;
    end = tally->place;
    append(line.data, line.size);
    end = end > last ? end : last;
    free(line.data);
}
