// Depthwise convolution for a CPU, and any other whose groups are too narrow for a matrix product.
// It grows from depthwise.cl: the lanes of a vector stand for a row of its work-items.
//
//   x, output: NCHW
//   weights[(filter * CHANNELS + channel) * TAPS + tap], where channel counts within the group
//
// A job is a run of output planes, each cut into strips of ROWS vectors: see strips.h. Nothing is
// copied or padded. A load that runs over the edge of a row is made anyway, and the lanes that
// belong to the padding are then cleared.
// CHANNELS: how many each filter sees.
#include "activation.h"
#include "cpu_strided.h"

typedef Vector Value;
typedef float Weight;
typedef PASTE(int, WIDTH) Mask;

// `start` is the place in x of the first window's corner. Only a strip that is `near_an_end` of x
// tests its loads.
typedef struct {
    global const ELEMENT *x;
    int start, end, top;
    int2 in;
    bool near_an_end;
    Mask inside[WINDOW_X];
} Strip;

ALWAYS_INLINE Value pixel_at(const Strip *strip, int line, int j)
{
    if ((uint)(strip->top + line) >= strip->in.y) return 0.0f;
    const int start = strip->start + line * strip->in.x + j * DILATION_X;
    const Vector pixels = strip->near_an_end ? load_strided(strip->x, start, strip->end)
                                             : load_whole_strided(strip->x, start);
    return strip->inside[j] ? pixels : 0.0f;
}

#include "strips.h"

// A vector that overhangs its row is stored whole, unless that would pass `end`. What it spoils lies
// in later planes, or at the start of later rows: so a plane's columns go from right to left.
ALWAYS_INLINE void convolve_plane(Strip strip, global const float *weights, float bias, float slope,
                                  int activation, global ELEMENT *output, int end, int2 out, int2 padding)
{
    const int origin = strip.start;
    for (int column = (out.x - 1) / WIDTH * WIDTH; column >= 0; column -= WIDTH) {
        const int left = column * STRIDE_X - padding.x;
        #pragma unroll
        for (int j = 0; j < WINDOW_X; j++) {
            const float first = left + j * DILATION_X;
            strip.inside[j] = lane_steps() >= -first && lane_steps() < strip.in.x - first;
        }
        for (int row = 0; row < out.y; row += ROWS) {
            strip.top = row * STRIDE_Y - padding.y;
            Vector sums[ROWS];
            #pragma unroll
            for (int i = 0; i < ROWS; i++) sums[i] = bias;
            for (int channel = 0; channel < CHANNELS; channel++) {
                strip.start = origin + (channel * strip.in.y + strip.top) * strip.in.x + left;
                float window[TAPS];
                #pragma unroll
                for (int tap = 0; tap < TAPS; tap++) window[tap] = weights[channel * TAPS + tap];
                add_windows(&strip, window, sums);
            }
            #pragma unroll
            for (int i = 0; i < ROWS; i++) {
                const int place = (row + i) * out.x + column;
                if (row + i < out.y)
                    store_ragged(output, place, end - place, ACTIVATE(sums[i], activation, slope));
            }
        }
    }
}

JOB void convolve_planes(Share planes, global const ELEMENT *x, int end, global const float *weights,
                         global const float *bias, global const float *slope, int activation,
                         global ELEMENT *output, int filters, int groups, int2 in, int2 out,
                         int2 padding)
{
    const int area = out.y * out.x, each = filters / groups;
    // How far a load may reach beyond its plane.
    const int reach = padding.x + 1 + (WINDOW_X - 1) * DILATION_X + WIDTH * STRIDE_X;
    for (int plane = planes.first; plane < planes.end; plane++) {
        const int filter = plane % filters, start = plane / each * CHANNELS * in.y * in.x;
        const float own_slope = activation == PRELU ? slope[filter] : 0.0f;
        #define CONVOLVE(near_an_end)                                                             \
            convolve_plane((Strip){x, start, end, 0, in, near_an_end},                            \
                           weights + filter * CHANNELS * TAPS, bias[filter], own_slope,           \
                           activation, output + plane * area, (planes.end - plane) * area,        \
                           out, padding)
        if (start < reach || end - start - CHANNELS * in.y * in.x < reach) CONVOLVE(true);
        else CONVOLVE(false);
    }
}

kernel void conv2d_cpu_depthwise(global const ELEMENT *x, global const float *weights,
                                 global const float *bias, global const float *slope,
                                 int activation, global ELEMENT *output,
                                 volatile global int *tallies, int batch, int filters, int groups,
                                 int2 in, int2 out, int2 padding, int runs)
{
    Jobs jobs = take_seat(runs, tallies);
    for (int job; (job = next_job(&jobs, tallies)) >= 0;)
        convolve_planes(share(batch * filters, job, runs), x, batch * groups * CHANNELS * in.y * in.x,
                        weights, bias, slope, activation, output, filters, groups, in, out, padding);
}
