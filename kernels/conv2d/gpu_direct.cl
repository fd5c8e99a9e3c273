// Direct convolution for a GPU, for any window and stride. It is im2col's matrix product, but the
// windows are gathered straight into local memory and never written out.
//
//   x, output: NCHW
//   weights[(k * GROUPS + group) * padded filters + filter], padded with zeros to whole tiles
//   k = (channel / 4 * TAPS + row in the window * WINDOW_X + column in it) * 4 + channel % 4
//
// Rows of the product are filters; columns are the pixels of every image.
// A work-group owns one tile: gpu_tiles.h draws it. Dimension 2 splits the sum, for gpu_splits.cl.
// `channels` and `filters` are those of one of the GROUPS.
// WINDOW_, DILATION_ (Y and X): the filter's.  HAS_BIAS: whether to add the bias and activate here.
// PIXELS_ALIGNED: whether an output plane is a whole number of quads.
// POINTWISE: also, the window is 1×1 with no stride or padding, so quads can be loaded whole.
// RESULT: the output's type, which is float for a split sum.
#include "activation.h"
#include "gpu_quads.h"

#define TAPS (WINDOW_Y * WINDOW_X)

typedef struct {
    global const ELEMENT *weights, *x;
    int weight_pitch, channels, start;
    int2 corner, in;
} Operands;

static inline float4 fetch_left(const Operands *m, int k, int row)
{
    return load_quad(m->weights, k * m->weight_pitch + row, 4, true);
}

static inline float4 fetch_right(const Operands *m, int k, int column)
{
    const int plane = m->in.y * m->in.x;
    if (POINTWISE)
        return load_quad(m->x, m->start + k * plane,
                         m->corner.y < m->in.y && k < m->channels, true);

    // The quad is four channels at one tap, so one test serves them all. As unsigned numbers,
    // places before the start are past the end too.
    const uint tap = (uint)k / 4 % TAPS, channel = (uint)k / 4 / TAPS * 4;
    const uint down = tap / WINDOW_X * DILATION_Y, across = tap % WINDOW_X * DILATION_X;
    const bool inside = m->corner.y + down < m->in.y && m->corner.x + across < m->in.x;
    const int count = inside ? m->channels - channel : 0;
    const int first = m->start + channel * plane + down * m->in.x + across;
    return (float4)(count > 0 ? LOAD(m->x, first) : 0.0f,
                    count > 1 ? LOAD(m->x, first + plane) : 0.0f,
                    count > 2 ? LOAD(m->x, first + 2 * plane) : 0.0f,
                    count > 3 ? LOAD(m->x, first + 3 * plane) : 0.0f);
}

#define LEFT_ALONG_DEPTH 0
#define RIGHT_ALONG_DEPTH (!POINTWISE)
#include "gpu_tiles.h"

WHOLE_GROUP
kernel void conv2d_gpu_direct(global const ELEMENT *x, global const ELEMENT *weights,
                              global const float *bias, global const float *slope,
                              int activation, global RESULT *output,
                              int batch, int channels, int filters, int depth,
                              int2 in, int2 out, int2 stride, int2 padding)
{
    local Tiles tiles[2];
    const uint id = get_group_id(0), row_tiles = (uint)get_num_groups(0) / GROUPS;
    const int group = GROUPS > 1 ? id / row_tiles : 0;
    const int top = (id - group * row_tiles) * TILE_ROWS, left = get_group_id(1) * TILE_COLUMNS;
    const int pixels = out.y * out.x;

    // A work-item always fetches for the same window. One past the last lies below its image.
    const int window = left + right_place(0).x, image = window / pixels, pixel = window % pixels;
    int2 corner = (int2)(pixel % out.x, pixel / out.x) * stride - padding;
    const int start = ((image * GROUPS + group) * channels * in.y + corner.y) * in.x + corner.x;
    if (image >= batch) corner.y = in.y;
    const Operands operands = {
        weights + id * TILE_ROWS, x, get_num_groups(0) * TILE_ROWS, channels, start, corner, in,
    };

    Sums sums;
    multiply_tiles(&operands, depth, get_group_id(2), get_num_groups(2), tiles, &sums);
    output += (get_group_id(2) * batch * GROUPS + group) * filters * pixels;
    bias += group * filters, slope += group * filters;

    #pragma unroll
    for (int j = 0; j < COLUMN_QUADS; j++) {
        // Unless planes are whole quads, a quad may reach into the next image.
        const int4 columns = left + column_of(j) + (int4)(0, 1, 2, 3), images = columns / pixels;
        const int4 places = images * (GROUPS * filters - 1) * pixels + columns;
        #pragma unroll
        for (int i = 0; i < ITEM_ROWS; i++) {
            const int filter = top + row_of(i);
            if (filter >= filters || images.s0 >= batch) continue;
            float4 values = sums.at[i][j];
            if (HAS_BIAS) {
                values += bias[filter];
                values = ACTIVATE(values, activation, slope[filter]);
            }
            global RESULT *plane = output + filter * pixels;
            if (PIXELS_ALIGNED) {
                store_quad(plane, places.s0, 4, true, values);
                continue;
            }
            STORE_AS(RESULT, plane, places.s0, values.s0);
            if (images.s1 < batch) STORE_AS(RESULT, plane, places.s1, values.s1);
            if (images.s2 < batch) STORE_AS(RESULT, plane, places.s2, values.s2);
            if (images.s3 < batch) STORE_AS(RESULT, plane, places.s3, values.s3);
        }
    }
}
