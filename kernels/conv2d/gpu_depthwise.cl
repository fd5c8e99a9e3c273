// Depthwise convolution for a GPU, and any other whose groups are too narrow for a matrix product.
// It grows from depthwise.cl, but leaves the halo to the cache, and so needs no barrier.
//
//   x, output: NCHW, or with LANES > 1 channels-last
//   weights[(channel * TAPS + tap) * FILTERS + filter], where channel counts within the group
//
// A work-item owns a strip of ROWS outputs (see strips.h), for LANES filters. Its neighbours own
// whatever lies next in memory: the next columns, or in channels-last the next filters.
// LANES: 1, or 4 if each filter has a channel of its own.  CHANNELS: how many each filter sees.
// IN_, OUT_, PADDING_ (Y and X), FILTERS, GROUPS, ACTIVATION: the convolution's.
#define RESULT ELEMENT
#include "activation.h"
#include "gpu_quads.h"

#if LANES > 1
typedef float4 Value, Weight;
#define LOAD_IF(wanted, buffer, index) load_quad(buffer, index, wanted, true)
#define STORE_VALUE(buffer, index, value) store_quad(buffer, index, 4, true, value)
#else
typedef float Value, Weight;
#define LOAD_IF(wanted, buffer, index) ((wanted) ? LOAD(buffer, index) : 0.0f)
#define STORE_VALUE STORE
#endif

#define STRIPS ((OUT_Y + ROWS - 1) / ROWS)
// How many work-items and elements it is from one column to the next.
#define INNER (LANES > 1 ? FILTERS / LANES : 1)
#define PIXEL (LANES > 1 ? FILTERS : 1)

typedef struct { global const ELEMENT *corner; int top, left; } Strip;

static inline Value pixel_at(const Strip *strip, int line, int j)
{
    // As unsigned numbers, places before the start are past the end too.
    const bool inside = (uint)(strip->top + line) < IN_Y && (uint)(strip->left + j * DILATION_X) < IN_X;
    return LOAD_IF(inside, strip->corner, (line * IN_X + j * DILATION_X) * PIXEL);
}

#include "strips.h"

kernel void conv2d_gpu_depthwise(global const ELEMENT *x, global const Weight *weights,
                                 global const Weight *bias, global const Weight *slope,
                                 global ELEMENT *output, int count)
{
    const uint item = get_global_id(0);
    if (item >= count) return;
    const int column = item / INNER % OUT_X, row = item / INNER / OUT_X % STRIPS * ROWS;
    const uint plane = item / INNER / OUT_X / STRIPS;  // in channels-last, a whole image
    const uint own = LANES > 1 ? item % INNER : plane % FILTERS;
    const int first_plane = LANES > 1 ? plane : plane / (FILTERS / GROUPS) * CHANNELS;
    const int lane = item % INNER * LANES;

    Strip strip = {x, row * STRIDE_Y - PADDING_Y, column * STRIDE_X - PADDING_X};
    strip.corner += ((first_plane * IN_Y + strip.top) * IN_X + strip.left) * PIXEL + lane;
    Value sums[ROWS];
    #pragma unroll
    for (int i = 0; i < ROWS; i++) sums[i] = bias[own];
    for (int channel = 0; channel < CHANNELS; channel++, strip.corner += IN_Y * IN_X) {
        Weight window[TAPS];
        #pragma unroll
        for (int tap = 0; tap < TAPS; tap++)
            window[tap] = weights[(channel * TAPS + tap) * (FILTERS / LANES) + own];
        add_windows(&strip, window, sums);
    }

    output += ((plane * OUT_Y + row) * OUT_X + column) * PIXEL + lane;
    #pragma unroll
    for (int i = 0; i < ROWS; i++)
        if (OUT_Y % ROWS == 0 || row + i < OUT_Y)
            STORE_VALUE(output, i * OUT_X * PIXEL, ACTIVATE(sums[i], ACTIVATION, slope[own]));
}
