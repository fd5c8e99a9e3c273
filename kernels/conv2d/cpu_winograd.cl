// Winograd convolution for a CPU, fused: a thread takes a run of tiles through all three stages,
// so the transformed data never leaves its core's cache. The lanes of a vector are channels.
// It grows from winograd_input.cl, matmul/panels.cl and winograd_output.cl.
//
//   a run of tiles      patches, by plane      products, by plane      the same tiles
//   ┌──┬──┬──┐   Bᵀ·B    ┌────────────┐   · weights   ┌───────┐   Aᵀ·A    ┌──┬──┬──┐
//   │  │  │  │    →      │ ROWS tiles │       →       │ PANEL │    →      │  │  │  │
//   └──┴──┴──┘           └────────────┘               └───────┘           └──┴──┴──┘
//
//   x, output: NCHW
//   weights[(weights_for(panel * PLANES + plane) * depth + channel) * PANEL + filter % PANEL]
//   patches[plane * patch_pitch + (group * blocks + channel / WIDTH) * ROWS + tile % ROWS]
//   products[plane * product_pitch + tile * VECTORS + filter % PANEL / WIDTH]
//
// A job is a run of groups of ROWS tiles, for one panel of filters. Each thread has its own part of
// the scratch buffers, and transforms a run only if it does not hold it already.
// The pitches are odd, or else the planes would all fall into one set of the cache.
// depth is the channels, rounded up to a multiple of STEP.
// TILE_, PATCH_ (Y and X): see winograd.h.  STRIDE, LINE: see cpu_segments.h.
// WIDTH, ROWS, VECTORS, PANEL: see cpu_registers.h.  Jobs, seats and tallies: see cpu_threads.h.
#include "cpu_segments.h"

// With a stride, all the odd places of an axis share the middle tap's weights, which come last.
static inline int weights_for(uint plane)
{
    if (STRIDE == 1) return plane;
    const uint panel = plane / PLANES, i = plane / PATCH_X % PATCH_Y, j = plane % PATCH_X;
    return (panel * (TILE_Y + 2) + (i % 2 ? TILE_Y + 1 : i / 2)) * (TILE_X + 2)
           + (j % 2 ? TILE_X + 1 : j / 2);
}

// Tiles `first` up to `end`, which start a group.
JOB void transform_run(global const ELEMENT *x, int channels, int2 in, int2 padding, int2 tiles,
                       int first, int end, global Vector *lines, global Vector *patches, int pitch)
{
    const int blocks = (channels + WIDTH - 1) / WIDTH;
    for (int block = 0; block < blocks; block++) {
        global Vector *own = patches + block * ROWS;
        int tile = 0;
        while (first + tile < end) {
            const Segment segment = segment_at(first + tile, end, tiles);
            transform_columns(x + (segment.image * channels + block * WIDTH) * in.y * in.x, in,
                              channels - block * WIDTH, segment.top * STRIDE - padding.y,
                              segment.left * STRIDE - padding.x,
                              (segment.tiles - 1) * TILE_X * STRIDE + PATCH_X, lines);
            for (int i = 0; i < segment.tiles; i++, tile++)
                transform_rows(lines + i * TILE_X * STRIDE,
                               own + tile / ROWS * blocks * ROWS + tile % ROWS, pitch);
        }
        for (; tile % ROWS; tile++)  // These only fill the last group.
            for (int plane = 0; plane < PLANES; plane++)
                own[plane * pitch + tile / ROWS * blocks * ROWS + tile % ROWS] = 0.0f;
    }
}

// One plane's product for one group of tiles and one panel of filters.
static inline void multiply_group(global const float *patches, global const Vector *weights,
                                  uint depth, Upcoming upcoming, global Vector *products)
{
    Sums sums;
    clear(&sums);
    #pragma nounroll
    for (uint channel = 0; channel < depth; channel += STEP, weights += STEP * VECTORS) {
        global const float *block = patches + channel / WIDTH * ROWS * WIDTH + channel % WIDTH;
        #pragma unroll
        for (int lane = 0; lane < STEP; lane++) {
            const Factors factors = load_factors(weights + lane * VECTORS);
            #pragma unroll
            for (int row = 0; row < ROWS; row++)
                multiply_add(sums.at[row], block[row * WIDTH + lane], &factors);
            #pragma unroll
            for (int line = 0; line < PANEL / 16; line++) fetch_more(&upcoming);
        }
    }
    #pragma unroll
    for (int row = 0; row < ROWS; row++)
        #pragma unroll
        for (int v = 0; v < VECTORS; v++) products[row * VECTORS + v] = sums.at[row][v];
}

// Tiles `first` up to `end`, for WIDTH filters from `filter`.
static inline void finish_run(global const Vector *products, int pitch, int first, int end,
                              int2 tiles, Vector bias, Vector slope, int activation, int filter,
                              int filters, int2 out, global ELEMENT *output)
{
    while (first < end) {
        const Segment segment = segment_at(first, end, tiles);
        Vector lines[TILE_Y * LINE];
        for (int i = 0; i < segment.tiles; i++, first++, products += VECTORS)
            finish_tile(products, pitch, bias, slope, activation, lines + i * TILE_X);

        const int row = (segment.image * filters + filter) * out.y + segment.top;
        for (int i = 0; i < MIN(TILE_Y, out.y - segment.top); i++)
            store_run(lines + i * LINE, 1, MIN(segment.tiles * TILE_X, out.x - segment.left),
                      output + (row + i) * out.x + segment.left, out.y * out.x, filters - filter);
    }
}

// One panel of filters for tiles `first` up to `end`, whose patches are ready.
JOB void finish_panel(int panel, int first, int end, global const Vector *patches,
                      global const Vector *weights, global const Vector *bias,
                      global const Vector *slope, int activation, global ELEMENT *output,
                      global Vector *products, int channels, int filters, int2 out, int2 tiles,
                      int patch_pitch, int product_pitch)
{
    const int groups = (end - first + ROWS - 1) / ROWS, blocks = (channels + WIDTH - 1) / WIDTH;
    const int depth = (channels + STEP - 1) / STEP * STEP, plane_of_weights = depth * VECTORS;
    // Each group asks for its share of the next plane's weights.
    const int asked = plane_of_weights / groups, upcoming_step = (16 + groups - 1) / groups;

    for (int plane = 0; plane < PLANES; plane++) {
        const int turn = panel * PLANES + plane;
        global const Vector *own = weights + weights_for(turn) * plane_of_weights;
        global const Vector *next = weights + weights_for(turn + 1) * plane_of_weights;
        for (int group = 0; group < groups; group++, next += asked) {
            global const Vector *left = patches + plane * patch_pitch + group * blocks * ROWS;
            multiply_group((global const float *)left, own, depth,
                           (Upcoming){(global const float *)next, upcoming_step},
                           products + plane * product_pitch + group * ROWS * VECTORS);
        }
    }
    for (int block = panel * VECTORS; block < (panel + 1) * VECTORS; block++)
        if (block * WIDTH < filters)
            finish_run(products + block % VECTORS, product_pitch, first, end, tiles, bias[block],
                       activation == PRELU ? slope[block] : (Vector)0.0f, activation, block * WIDTH,
                       filters, out, output);
}

kernel void conv2d_cpu_winograd(global const ELEMENT *x, global const Vector *weights,
                                global const Vector *bias, global const Vector *slope,
                                int activation, global ELEMENT *output, global Vector *lines,
                                global Vector *patches, global Vector *products,
                                volatile global int *tallies, int batch, int channels, int filters,
                                int2 in, int2 out, int2 padding, int2 tiles, int runs,
                                int patch_pitch, int product_pitch)
{
    const int tile_count = batch * tiles.y * tiles.x, panels = (filters + PANEL - 1) / PANEL;

    Jobs jobs = take_seat(runs * panels, tallies);
    lines += jobs.seat * PATCH_Y * LINE;
    patches += jobs.seat * PLANES * patch_pitch;
    products += jobs.seat * PLANES * product_pitch;

    for (int job, held = -1; (job = next_job(&jobs, tallies)) >= 0; held = job / panels) {
        const Share groups = share((tile_count + ROWS - 1) / ROWS, job / panels, runs);
        const int first = groups.first * ROWS, end = MIN(groups.end * ROWS, tile_count);
        if (job / panels != held)
            transform_run(x, channels, in, padding, tiles, first, end, lines, patches, patch_pitch);
        finish_panel(job % panels, first, end, patches, weights, bias, slope, activation, output,
                     products, channels, filters, out, tiles, patch_pitch, product_pitch);
    }
}
