// Direct convolution for a CPU, for any window and stride. It is a matrix product whose rows are
// windows, read where they lie in a band of the image instead of being copied out one by one.
// It grows from im2col.cl and matmul/panels.cl.
//
//         a band of the image                     PANEL filters
//   ┌──┬──┬──┬──────────────────┐               ┌───────────────┐
//   │w0│w1│w2│ …  ROWS windows  │  · weights =  │     sums      │ ROWS pixels
//   └──┴──┴──┴──────────────────┘               └───────────────┘
//
//   x, output: NCHW.  For the band, see cpu_bands.h.
//   weights[(((group * panels + panel) * steps + step) * LANES + lane) * PANEL + filter % PANEL]
//
// A step multiplies LANES consecutive floats, offsets[step] from a window's corner: a block of
// channels at one tap, or, for an image that has few channels, one row of the window.
// A job is a run of pixels, for one panel of one group's filters. Each thread has its own band, which
// stays in its cache, and copies a run's rows only if it does not hold them already.
// `channels` and `filters` are those of one group, whose bias and slope are padded to whole panels.
// WIDTH, ROWS, VECTORS, PANEL: see cpu_registers.h.  Jobs, seats and tallies: see cpu_threads.h.
#include "activation.h"
#include "cpu_bands.h"

// So many pixels take their turns at a chunk of steps, whose weights stay in the cache.
#define PIXELS (10 * ROWS)
#define CHUNK MAX(131072 / (4 * LANES * PANEL), 1)

// A pixel of the output.
typedef struct { int image, row, column; } Place;

static inline Place place_of(int pixel, int2 out)
{
    return (Place){pixel / out.x / out.y, pixel / out.x % out.y, pixel % out.x};
}

static inline Place next_place(Place place, int2 out)
{
    if (place.column + 1 < out.x) return (Place){place.image, place.row, place.column + 1};
    if (place.row + 1 < out.y) return (Place){place.image, place.row + 1, 0};
    return (Place){place.image + 1, 0, 0};
}

// Add some steps to the sums of ROWS pixels.
static inline void multiply(global const float *band, const int *corners, global const int *offsets,
                            int steps, global const Vector *weights, bool is_first,
                            Upcoming upcoming, Vector results[][VECTORS])
{
    Sums sums;
    global const float *windows[ROWS];
    #pragma unroll
    for (int row = 0; row < ROWS; row++) {
        windows[row] = band + corners[row];
        #pragma unroll
        for (int v = 0; v < VECTORS; v++) sums.at[row][v] = is_first ? 0.0f : results[row][v];
    }
    for (int step = 0; step < steps; step++, weights += LANES * VECTORS) {
        const long offset = offsets[step];
        // The next blocks of channels lie far away, where the processor would not look.
        #pragma unroll
        for (int row = 0; row < (PITCH > 1 ? ROWS : 0); row++)
            FETCH_SOON(windows[row] + offsets[MIN(step + 4, steps - 1)]);
        #pragma unroll 2
        for (int lane = 0; lane < LANES; lane++) {
            const Factors factors = load_factors(weights + lane * VECTORS);
            #pragma unroll
            for (int row = 0; row < ROWS; row++)
                multiply_add(sums.at[row], windows[row][offset + lane], &factors);
            fetch_more(&upcoming);
        }
    }
    #pragma unroll
    for (int row = 0; row < ROWS; row++)
        #pragma unroll
        for (int v = 0; v < VECTORS; v++) results[row][v] = sums.at[row][v];
}

// The bias and the activation for WIDTH filters, and their way back to NCHW.
static inline void finish(Vector *sums, int first_pixel, int count, int area, Vector bias,
                          Vector slope, int activation, int filter, int filters, int groups,
                          global ELEMENT *output)
{
    for (int i = 0; i < count; i++) {
        const Vector sum = sums[i * VECTORS] + bias;
        sums[i * VECTORS] = ACTIVATE(sum, activation, slope);
    }
    int image = first_pixel / area, pixel = first_pixel % area;
    for (int done = 0; done < count; done += area - pixel, image++, pixel = 0)
        store_run(sums + done * VECTORS, VECTORS, MIN(count - done, area - pixel),
                  output + (image * groups * filters + filter) * area + pixel, area, filters - filter);
}

// One panel of filters for pixels `first` up to `end`. The band starts at row `top`.
JOB void multiply_run(int panel, int first, int end, global const float *band, int top,
                      global const Vector *weights, global const int *offsets,
                      global const Vector *bias, global const Vector *slope, int activation,
                      global ELEMENT *output, int filters, int groups, int steps, int2 out,
                      int2 padded, int2 spacing)
{
    Place place = place_of(first, out);
    for (int pixel = first; pixel < end; pixel += PIXELS) {
        const int count = MIN(PIXELS, end - pixel), turns = (count + ROWS - 1) / ROWS;
        int corners[PIXELS];
        for (int i = 0; i < turns * ROWS; i++) {
            const int row = place.image * padded.y + place.row * spacing.y - top;
            corners[i] = (row * padded.x + place.column * spacing.x) * PITCH;
            // Pixels past the end repeat the last one, and are not stored.
            if (pixel + i + 1 < end) place = next_place(place, out);
        }

        Vector results[PIXELS][VECTORS];
        for (int step = 0; step < steps; step += CHUNK) {
            global const Vector *own = weights + (panel * steps + step) * LANES * VECTORS;
            const int length = MIN(CHUNK, steps - step);
            // Each turn asks for its share of the next chunk.
            Upcoming upcoming = upcoming_share(own + length * LANES * VECTORS,
                                               length * LANES * PANEL, 0, turns, length * LANES);
            for (int turn = 0; turn < turns; turn++) {
                multiply(band, corners + turn * ROWS, offsets + step, length, own, step == 0,
                         upcoming, results + turn * ROWS);
                upcoming.place += upcoming.step * length * LANES;
            }
        }

        for (int block = panel * VECTORS; block < (panel + 1) * VECTORS; block++)
            if (block * WIDTH < filters)
                finish(results[0] + block % VECTORS, pixel, count, out.y * out.x, bias[block],
                       activation == PRELU ? slope[block] : (Vector)0.0f, activation,
                       block * WIDTH, filters, groups, output);
    }
}

kernel void conv2d_cpu_direct(global const ELEMENT *x, global const Vector *weights,
                              global const int *offsets, global const Vector *bias,
                              global const Vector *slope, int activation, global ELEMENT *output,
                              global float *band, volatile global int *tallies, int band_size,
                              int band_rows, int batch, int channels, int filters, int groups,
                              int steps, int2 in, int2 out, int2 padded, int2 spacing,
                              int2 stride, int2 padding, int runs)
{
    const int pixels = batch * out.y * out.x, panels = (filters + PANEL - 1) / PANEL;
    const int taps_down = padded.y - (out.y - 1) * spacing.y;

    Jobs jobs = take_seat(groups * runs * panels, tallies);
    band += jobs.seat * band_size;

    for (int job, held = -1; (job = next_job(&jobs, tallies)) >= 0; held = job / panels) {
        const int group = job / panels / runs, vectors = group * panels * VECTORS;
        const Share turns = share((pixels + ROWS - 1) / ROWS, job / panels % runs, runs);
        const int first = turns.first * ROWS, end = MIN(turns.end * ROWS, pixels);
        const Place start = place_of(first, out), last = place_of(end - 1, out);
        const int top = start.image * padded.y + start.row * spacing.y;
        if (job / panels != held)
            copy_band(x + group * channels * in.y * in.x, channels, groups, in, padded, padding,
                      spacing, stride, top, last.image * padded.y + last.row * spacing.y + taps_down,
                      band_rows, band);
        multiply_run(job % panels, first, end, band, top, weights + vectors * steps * LANES, offsets,
                     bias + vectors, slope + vectors, activation,
                     output + group * filters * out.y * out.x, filters, groups, steps, out, padded,
                     spacing);
    }
}
