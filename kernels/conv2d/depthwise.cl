// Depthwise convolution: each filter sees one channel. With no channels to sum there is no matrix
// product to be had, and a 3×3 window does only 9 multiplications for each pixel that it reads. All
// that can be shared is the overlap of neighbouring windows, so a work-group copies its pixels, and
// the halo round them, to local memory once.
//
//   x[((image * groups + group) * channels + channel) * in.y * in.x + in_row * in.x + in_column]
//   w[((filter * channels + channel) * taps.y + i) * taps.x + j]
//     →  output[((image * filters + filter) * out.y + row) * out.x + column]
//
// A work-group owns a rectangle of one filter's outputs, and a work-item one of them. `channels` is
// how many each filter sees: 1 for a depthwise layer, while any other takes a turn for each.
// `patch` has room for `extent` pixels: the rectangle's windows, halo and all.
#include "activation.h"
#include "storage.h"

kernel void conv2d_depthwise(global const ELEMENT *x, global const ELEMENT *w,
                             global const float *bias, global const float *slope, int activation,
                             global ELEMENT *output, int channels, int filters, int groups,
                             int2 in, int2 out, int2 taps, int2 stride, int2 padding, int2 dilation,
                             local float *patch, int2 extent)
{
    const int2 own = (int2)(get_local_id(0), get_local_id(1));
    const int2 size = (int2)(get_local_size(0), get_local_size(1));
    const int2 place = (int2)(get_global_id(0), get_global_id(1));
    const int2 corner = (place - own) * stride - padding;
    const int filter = get_global_id(2) % filters, image = get_global_id(2) / filters;
    const int group = filter / (filters / groups);

    float sum = 0.0f;
    for (int channel = 0; channel < channels; channel++) {
        const int plane = (image * groups + group) * channels + channel;
        for (int n = own.y * size.x + own.x; n < extent.y * extent.x; n += size.y * size.x) {
            const int in_row = corner.y + n / extent.x, in_column = corner.x + n % extent.x;
            const bool inside = in_row >= 0 && in_row < in.y && in_column >= 0 && in_column < in.x;
            patch[n] = inside ? LOAD(x, (plane * in.y + in_row) * in.x + in_column) : 0.0f;
        }
        barrier(CLK_LOCAL_MEM_FENCE);

        for (int tap = 0; tap < taps.y * taps.x; tap++) {
            const int2 at = own * stride + (int2)(tap % taps.x, tap / taps.x) * dilation;
            const float weight = LOAD(w, (filter * channels + channel) * taps.y * taps.x + tap);
            sum += patch[at.y * extent.x + at.x] * weight;
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }

    if (place.x >= out.x || place.y >= out.y) return;
    sum += bias[filter];
    sum = ACTIVATE(sum, activation, slope[filter]);
    STORE(output, ((image * filters + filter) * out.y + place.y) * out.x + place.x, sum);
}
