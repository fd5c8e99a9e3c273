// Convolution (strictly, cross-correlation), straight from the definition.
//
//   x[(((image * groups + group) * channels + channel) * in.y + in_row) * in.x + in_column]
//   w[((filter * channels + channel) * taps.y + i) * taps.x + j]
//     →  output[((image * filters + filter) * out.y + row) * out.x + column]
//
// A work-item owns one output. Its filter sees only the `channels` of its own group.
#include "activation.h"
#include "storage.h"

kernel void conv2d_naive(global const ELEMENT *x, global const ELEMENT *w,
                         global const float *bias, global const float *slope, int activation,
                         global ELEMENT *output, int channels, int filters, int groups,
                         int2 in, int2 out, int2 taps, int2 stride, int2 padding, int2 dilation)
{
    const int column = get_global_id(0), row = get_global_id(1);
    const int filter = get_global_id(2) % filters, image = get_global_id(2) / filters;
    if (column >= out.x || row >= out.y) return;

    const int group = filter / (filters / groups);
    const int2 corner = (int2)(column, row) * stride - padding;
    float sum = 0.0f;
    for (int channel = 0; channel < channels; channel++)
        for (int i = 0; i < taps.y; i++)
            for (int j = 0; j < taps.x; j++) {
                const int in_row = corner.y + i * dilation.y, in_column = corner.x + j * dilation.x;
                if (in_row < 0 || in_row >= in.y || in_column < 0 || in_column >= in.x) continue;
                const int plane = (image * groups + group) * channels + channel;
                const float value = LOAD(x, (plane * in.y + in_row) * in.x + in_column);
                const int tap = ((filter * channels + channel) * taps.y + i) * taps.x + j;
                const float weight = LOAD(w, tap);
                sum += value * weight;
            }

    sum += bias[filter];
    sum = ACTIVATE(sum, activation, slope[filter]);
    STORE(output, ((image * filters + filter) * out.y + row) * out.x + column, sum);
}
