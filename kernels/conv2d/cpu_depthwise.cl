// Depthwise convolution for a CPU, and any other whose groups are too narrow for a matrix product.
// It grows from depthwise.cl: the lanes of a vector stand for a row of its work-items.
//
//   x, output: NCHW
//   weights[(filter * CHANNELS + channel) * TAPS + tap], where channel counts within the group
//
// A job is a run of output planes, each cut into strips of ROWS vectors: see strips.h. Nothing is
// copied or padded. A load that runs over the edge of a row is made anyway, and the lanes that
// belong to the padding are then cleared.
// CHANNELS: how many each filter sees.  FAR: whether the tensors outgrow the cores' own caches.
// IN_, OUT_, PADDING_ (Y and X), FILTERS, GROUPS, ACTIVATION: the convolution's. A small plane takes
// less time than finding its way with variables would.
#include "activation.h"
#include "cpu_strided.h"

typedef Vector Value;
typedef float Weight;
typedef PASTE(int, WIDTH) Mask;

#define IN_AREA (CHANNELS * IN_Y * IN_X)  // that one filter reads
#define OUT_AREA (OUT_Y * OUT_X)
#define STRIPS ((OUT_X + WIDTH - 1) / WIDTH * ((OUT_Y + ROWS - 1) / ROWS))
#define LINE (64 / (int)sizeof(ELEMENT))

// `start` is the place in x of the first window's corner. Only a strip that is `near_an_end` of x
// tests its loads.
typedef struct {
    global const ELEMENT *x;
    int start, end, top;
    bool near_an_end;
    Mask inside[WINDOW_X];
} Strip;

ALWAYS_INLINE Value pixel_at(const Strip *strip, int line, int j)
{
    if ((uint)(strip->top + line) >= IN_Y) return 0.0f;
    const int offset = line * IN_X + j * DILATION_X;
    Vector pixels;
    if (strip->near_an_end) {
        pixels = load_strided(strip->x, strip->start + offset, strip->end);
    } else if (STRIDE_X == 2 && DILATION_X == 1 && j > 0 && j % 2 == 0) {
        // These are the pixels that the column before loaded and passed over.
        global const ELEMENT *before = strip->x + strip->start + offset - 1;
        pixels = (Vector)(LOAD_N(WIDTH, before, 0).odd, LOAD_N(WIDTH, before, WIDTH).odd);
    } else {
        pixels = load_whole_strided(strip->x + strip->start, offset);
    }
    return strip->inside[j] ? pixels : 0.0f;
}

#include "strips.h"

// Strips go down a plane, which the processor cannot foresee. So each asks for a part of the next.
ALWAYS_INLINE void fetch_part(global const ELEMENT *plane, const int area, int part)
{
    const int lines = (area + STRIPS * LINE - 1) / (STRIPS * LINE);
    if (STRIPS > 1 && FAR)
        for (int line = 0; line < lines; line++) FETCH_SOON(plane + (part * lines + line) * LINE);
}

// A vector that overhangs its row is stored whole, unless that would pass `end`. What it spoils lies
// in later planes, or at the start of later rows: so a plane's columns go from right to left.
ALWAYS_INLINE void convolve_plane(Strip strip, global const float *weights, float bias, float slope,
                                  global ELEMENT *output, int end)
{
    const int origin = strip.start;
    for (int column = (OUT_X - 1) / WIDTH * WIDTH, part = 0; column >= 0; column -= WIDTH) {
        const int left = column * STRIDE_X - PADDING_X;
        #pragma unroll
        for (int j = 0; j < WINDOW_X; j++) {
            const int first = left + j * DILATION_X;
            strip.inside[j] = lane_steps() >= (float)-first && lane_steps() < (float)(IN_X - first);
        }
        for (int row = 0; row < OUT_Y; row += ROWS, part++) {
            fetch_part(strip.x + origin + IN_AREA, IN_AREA, part);
            fetch_part(output + OUT_AREA, OUT_AREA, part);
            strip.top = row * STRIDE_Y - PADDING_Y;
            Vector sums[ROWS];
            #pragma unroll
            for (int i = 0; i < ROWS; i++) sums[i] = bias;
            for (int channel = 0; channel < CHANNELS; channel++) {
                strip.start = origin + (channel * IN_Y + strip.top) * IN_X + left;
                float window[TAPS];
                #pragma unroll
                for (int tap = 0; tap < TAPS; tap++) window[tap] = weights[channel * TAPS + tap];
                add_windows(&strip, window, sums);
            }
            #pragma unroll
            for (int i = 0; i < ROWS; i++) {
                const int place = (row + i) * OUT_X + column;
                if (OUT_Y % ROWS == 0 || row + i < OUT_Y)
                    store_ragged(output, place, strip.near_an_end ? end - place : WIDTH,
                                 ACTIVATE(sums[i], ACTIVATION, slope));
            }
        }
    }
}

JOB void convolve_planes(Share planes, global const ELEMENT *x, int end, global const float *weights,
                         global const float *bias, global const float *slope, global ELEMENT *output)
{
    // How far a load may reach beyond its plane.
    const int reach = PADDING_X + 1 + (WINDOW_X - 1) * DILATION_X + WIDTH * STRIDE_X;
    for (int plane = planes.first; plane < planes.end; plane++) {
        const int filter = plane % FILTERS, start = plane / (FILTERS / GROUPS) * IN_AREA;
        const int room = (planes.end - plane) * OUT_AREA;
        const float own_slope = ACTIVATION == PRELU ? slope[filter] : 0.0f;
        #define CONVOLVE(near_an_end)                                                             \
            convolve_plane((Strip){x, start, end, 0, near_an_end}, weights + filter * CHANNELS * TAPS, \
                           bias[filter], own_slope, output + plane * OUT_AREA, room)
        if (start < reach || end - start - IN_AREA < reach || room < OUT_AREA + WIDTH) CONVOLVE(true);
        else CONVOLVE(false);
    }
}

kernel void conv2d_cpu_depthwise(global const ELEMENT *x, global const float *weights,
                                 global const float *bias, global const float *slope,
                                 global ELEMENT *output, volatile global int *tallies, int batch,
                                 int runs)
{
    Jobs jobs = take_seat(runs, tallies);
    for (int job; (job = next_job(&jobs, tallies)) >= 0;)
        convolve_planes(share(batch * FILTERS, job, runs), x, batch * GROUPS * IN_AREA, weights, bias,
                        slope, output);
}
