// Matrix products for a CPU. A thread passes the rows of `a` over a strip of `b`, ROWS at a time.
// The first pass also copies the strip into contiguous panels, which stay in the core's cache.
// It grows from panels.cl, with the packing and the multiplying in one launch.
//
//                           ├─── a strip ───┤
//                         b │ panel │ panel │ …     A tile of ROWS × PANEL sums stays in registers
//          depth            ├───────┼───────┤       for the whole depth. Then comes the next panel,
//   ROWS │   a   │  →       │ tile  │       │       and then the next rows.
//
//   a[row * whole_depth + k]  ·  b[(image * whole_depth + k) * columns + column]
//     →  output[(image * rows + row) * columns + column]
//   strip[(panel * depth + k) * VECTORS + column % PANEL / WIDTH]
//
// With a bias and an activation for each row, this is also a 1×1 convolution on NCHW.
// A job is one strip of one image, for one group of ROWS rows. Each thread has room for one strip.
// An image's last strip also takes the vectors that do not fill a panel, one by one.
// A deep product takes several launches, so that a panel still fits in the cache. Each adds a slab
// of `depth` terms, from k = `start`, to the sums that those before it left in the output.
// LEFT: the type that `a` is stored in.
// WIDTH, ROWS, VECTORS, PANEL: see cpu_registers.h.  Jobs, seats and tallies: see cpu_threads.h.
#include "activation.h"
#include "cpu_registers.h"

// Pieces of rows that are needed soon, each as wide as a panel.
typedef struct { global const ELEMENT *place; int rows; } Pieces;

static inline void fetch_piece(Pieces *pieces, long columns)
{
    if (pieces->rows <= 0) return;
    #pragma unroll
    for (int i = 0; i < PANEL; i += 64 / sizeof(ELEMENT)) FETCH_SOON(pieces->place + i);
    pieces->place += columns;
    pieces->rows--;
}

// What one tile asks for while it multiplies. The processor itself foresees the rows of `a`.
typedef struct { Pieces b, output; } Wanted;

// If it `fills` the panel, the vectors come from b.
ALWAYS_INLINE void multiply_step(global const float *starts[ROWS], long k, int vectors,
                                 global const ELEMENT *b, bool fills, long columns,
                                 global Vector *panel, Sums *sums)
{
    Vector loaded[VECTORS];
    #pragma unroll
    for (int v = 0; v < VECTORS; v++)
        if (v < vectors) {
            global Vector *place = panel + k * vectors + v;
            loaded[v] = fills ? (*place = LOAD_N(WIDTH, b, k * columns + v * WIDTH)) : *place;
        }
    #pragma unroll
    for (int row = 0; row < ROWS; row++) {
        const float scalar = starts[row][k];
        #pragma unroll
        for (int v = 0; v < VECTORS; v++)
            if (v < vectors) sums->at[row][v] += scalar * loaded[v];
    }
}

ALWAYS_INLINE void multiply(global const float *starts[ROWS], int depth, int vectors,
                            global const ELEMENT *b, bool fills, long columns, global Vector *panel,
                            Wanted wanted, Sums *sums)
{
    long k = 0;
    for (; k + 8 <= depth; k += 8) {
        fetch_piece(&wanted.b, columns);
        fetch_piece(&wanted.output, columns);
        #pragma unroll
        for (int i = 0; i < 8; i++)
            multiply_step(starts, k + i, vectors, b, fills, columns, panel, sums);
    }
    #pragma nounroll
    for (; k < depth; k++) multiply_step(starts, k, vectors, b, fills, columns, panel, sums);
}

static inline void store_tile(const Sums *sums, int rows, int count, bool resumes,
                              global const float *slope, int activation, global ELEMENT *corner,
                              int columns)
{
    if (rows >= ROWS && count >= PANEL && activation == NO_ACTIVATION && !resumes) {
        #pragma unroll
        for (int i = 0; i < ROWS; i++)
            #pragma unroll
            for (int v = 0; v < VECTORS; v++)
                STORE_N(WIDTH, corner, i * columns + v * WIDTH, sums->at[i][v]);
        return;
    }
    const Sums spilled = *sums;  // so that the loops below may index it
    for (int i = 0; i < MIN(rows, ROWS); i++)
        #pragma unroll
        for (int v = 0; v < VECTORS; v++) {
            const int index = i * columns + v * WIDTH, remaining = count - v * WIDTH;
            Vector sum = spilled.at[i][v];
            if (resumes) sum += load_ragged(corner, index, remaining);
            store_ragged(corner, index, remaining, ACTIVATE(sum, activation, slope[i]));
        }
}

// ROWS rows from `top`, by `count` columns. b and output lead to the first of those columns.
JOB void multiply_strip(int top, int count, bool fills, bool resumes, global const LEFT *a,
                        global const ELEMENT *b, Pieces next, global const float *bias,
                        global const float *slope, int activation, global ELEMENT *output,
                        global Vector *strip, global float *room, int rows, int columns, int depth,
                        int whole_depth)
{
    const int whole = count / PANEL * PANEL;
    for (int left = whole; fills && left < count; left += WIDTH)
        for (int k = 0; k < depth; k++)
            strip[left / WIDTH * depth + k] = load_ragged(b, k * columns + left, count - left);

    // Rows past the edge repeat the last one, and are not stored.
    global const float *starts[ROWS];
    #pragma unroll
    for (int i = 0; i < ROWS; i++)
        starts[i] = PASTE(widened_, LEFT)(a + MIN(top + i, rows - 1) * whole_depth, depth, room + i * depth);

    for (int left = 0; left < count; left += left < whole ? PANEL : WIDTH) {
        global ELEMENT *corner = output + top * columns + left;
        const int width = left < whole ? PANEL : MIN(count - left, WIDTH);
        const Wanted wanted = {
            {next.place + left, next.rows},
            {left + PANEL < count ? corner + PANEL : corner - left + ROWS * (long)columns, ROWS}};

        Sums sums;
        #pragma unroll
        for (int row = 0; row < ROWS; row++)
            #pragma unroll
            for (int v = 0; v < VECTORS; v++) sums.at[row][v] = resumes ? 0.0f : bias[top + row];

        global Vector *panel = strip + left / WIDTH * depth;
        if (left >= whole)
            multiply(starts, depth, 1, b, false, columns, panel, wanted, &sums);
        else if (fills)
            multiply(starts, depth, VECTORS, b + left, true, columns, panel, wanted, &sums);
        else
            multiply(starts, depth, VECTORS, b, false, columns, panel, wanted, &sums);
        store_tile(&sums, rows - top, width, resumes, slope + top, activation, corner, columns);
    }
}

kernel void matmul_cpu_panels(global const LEFT *a, global const ELEMENT *b,
                              global const float *bias, global const float *slope, int activation,
                              global ELEMENT *output, global Vector *strip,
                              volatile global int *tallies, int batch, int rows, int columns,
                              int whole_depth, int start, int depth, int strips, int strip_vectors)
{
    if (start + depth < whole_depth) activation = NO_ACTIVATION;
    const int groups = (rows + ROWS - 1) / ROWS;

    Jobs jobs = take_seat(batch * strips * groups, tallies);
    // Each thread's scratch ends with room for ROWS rows of `a`, if they are halves.
    const int widened = sizeof(LEFT) == 2 ? (ROWS + WIDTH - 1) / WIDTH : 0;
    strip += jobs.seat * (strip_vectors + widened) * depth;
    global float *room = (global float *)(strip + strip_vectors * depth);

    for (int job, held = -1; (job = next_job(&jobs, tallies)) >= 0; held = job / groups) {
        const int image = job / groups / strips, place = job / groups % strips;
        const int group = job % groups;
        const Share panels = share(columns / PANEL, place, strips);
        const bool ends_image = place == strips - 1;
        const int left = panels.first * PANEL, right = ends_image ? columns : panels.end * PANEL;
        global const ELEMENT *matrix = b + (image * whole_depth + start) * columns;

        // Each group but the first, which is busy filling, asks for its share of the next strip.
        Pieces next = {matrix + (ends_image ? whole_depth * columns : right), 0};
        if (group > 0 && !(ends_image && image == batch - 1)) {
            const Share asked = share(depth, group - 1, groups - 1);
            next = (Pieces){next.place + asked.first * columns, asked.end - asked.first};
        }
        multiply_strip(group * ROWS, right - left, job / groups != held, start > 0, a + start,
                       matrix + left, next, bias, slope, activation,
                       output + image * rows * columns + left, strip, room, rows, columns, depth,
                       whole_depth);
    }
}
