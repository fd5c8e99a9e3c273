// Text that grows, and tables of it. All that the layer remembers is a piece of the file's JSON.
#include <pthread.h>
#include <search.h>
#include <stdarg.h>
#include <stdlib.h>

// It guards the tables and the file, and is never held during a call to the driver.
static pthread_mutex_t lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;

typedef struct { char *data; size_t size; } Text;

static void add_bytes(Text *text, const char *bytes, size_t size)
{
    text->data = realloc(text->data, text->size + size + 1);
    memcpy(text->data + text->size, bytes, size);
    text->data[text->size += size] = 0;
}

__attribute__((format(printf, 2, 3))) static void add(Text *text, const char *format, ...)
{
    char *more;
    va_list values;
    va_start(values, format);
    const int size = vasprintf(&more, format, values);
    va_end(values);
    if (size < 0) return;
    add_bytes(text, more, size);
    free(more);
}

static void add_string(Text *text, const char *string)
{
    add(text, "\"");
    while (string && *string) {
        size_t plain = 0;
        while ((unsigned char)string[plain] >= ' ' && !strchr("\"\\", string[plain])) plain++;
        add_bytes(text, string, plain);
        string += plain;
        if (*string) add(text, "\\u%04x", *string++);
    }
    add(text, "\"");
}

// An answer that is a string, for the caller to free.
static char *string(query *ask, handle object, unsigned what)
{
    size_t size = 0;
    ask(object, what, 0, NULL, &size);
    char *answer = calloc(size + 1, 1);
    ask(object, what, size, answer, NULL);
    return answer;
}

static void add_answer(Text *text, query *ask, handle object, unsigned what)
{
    char *answer = string(ask, object, what);
    add_string(text, answer);
    free(answer);
}

typedef struct { char key[64]; } Key;
typedef struct { Key key; char *text; long long count, place; } Note;

__attribute__((format(printf, 1, 2))) static Key key(const char *format, ...)
{
    Key made;
    va_list values;
    va_start(values, format);
    vsnprintf(made.key, sizeof made.key, format, values);
    va_end(values);
    return made;
}

static int by_key(const void *one, const void *other) { return strcmp(one, other); }

// The note with this key, which starts empty. Hold the lock.
static Note *note(void **table, Key key)
{
    Note **found = tfind(&key, table, by_key);
    if (found) return *found;
    Note *made = calloc(1, sizeof *made);
    made->key = key;
    tsearch(made, table, by_key);
    return made;
}

static void *objects;  // what is known of the program's buffers, samplers, programs and arguments

// This takes the text over. With none, it forgets.
static void remember(Key key, char *text)
{
    pthread_mutex_lock(&lock);
    Note *kept = note(&objects, key);
    free(kept->text);
    kept->text = text;
    if (!text) tdelete(kept, &objects, by_key), free(kept);
    pthread_mutex_unlock(&lock);
}

// A copy, for the caller to free, or NULL.
static char *recall(Key key)
{
    pthread_mutex_lock(&lock);
    Note **found = tfind(&key, &objects, by_key);
    char *text = found ? strdup((*found)->text) : NULL;
    pthread_mutex_unlock(&lock);
    return text;
}
