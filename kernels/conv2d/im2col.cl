// Copy every window into a column, so that the convolution becomes a matrix product. Each pixel
// is copied once for every window that covers it.
//
//   x[(plane * in.y + in_row) * in.x + in_column]
//     →  windows[(((plane * taps.y + i) * taps.x + j) * out.y + row) * out.x + column]
//
// A plane is one channel of one image. A work-item owns one window of one plane.
#include "storage.h"

kernel void conv2d_im2col(global const ELEMENT *x, global float *windows,
                          int2 in, int2 out, int2 taps, int2 stride, int2 padding, int2 dilation)
{
    const int column = get_global_id(0), row = get_global_id(1), plane = get_global_id(2);
    if (column >= out.x || row >= out.y) return;

    const int2 corner = (int2)(column, row) * stride - padding;
    for (int i = 0; i < taps.y; i++)
        for (int j = 0; j < taps.x; j++) {
            const int in_row = corner.y + i * dilation.y, in_column = corner.x + j * dilation.x;
            const bool inside = in_row >= 0 && in_row < in.y && in_column >= 0 && in_column < in.x;
            const float value = inside ? LOAD(x, (plane * in.y + in_row) * in.x + in_column) : 0.0f;
            windows[(((plane * taps.y + i) * taps.x + j) * out.y + row) * out.x + column] = value;
        }
}
