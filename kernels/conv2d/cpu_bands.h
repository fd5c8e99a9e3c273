// Copy a band of an image into a thread's own memory, padded with zeros, so that the direct
// convolution can read any window with no test. The images of a batch count as one tall image.
//
//   x[((image * groups * channels + channel) * in.y + in_row) * in.x + in_column]
//     →  band[((channel / PITCH * band_rows + row) * padded.x + column) * PITCH + channel % PITCH]
//
// Pixels that a long stride steps over are left out, since they would crowd the cache. So in the
// band, windows start `spacing` apart: the stride or the window's size, whichever is less.
// PITCH: the channels that lie together: WIDTH, or 1 for an image that has few.
#pragma once
#include "cpu_channels.h"

// Where a row or column of the band lies in the padded image.
static inline int spread(int place, int spacing, int stride)
{
    return spacing == stride ? place : place / spacing * stride + place % spacing;
}

static inline void close_gaps(global float *row, int columns, int spacing, int stride)
{
    for (int to = spacing, from = stride; to < columns; to += spacing, from += stride)
        #pragma nounroll
        for (int i = 0; i < spacing; i++)
            if (PITCH == 1)
                row[to + i] = row[from + i];
            else
                ((global Vector *)row)[to + i] = ((global Vector *)row)[from + i];
}

// Rows first_row up to end_row of the tall image. Until its gaps are closed, a row runs on into
// the place of those after it, so the band ends with room to spare.
JOB void copy_band(global const ELEMENT *x, int channels, int groups, int2 in, int2 padded,
                   int2 padding, int2 spacing, int2 stride, int first_row, int end_row,
                   int band_rows, global float *band)
{
    const int width = spread(padded.x - 1, spacing.x, stride.x) + 1;
    const int plane = in.y * in.x, before = MIN(padding.x, width);
    for (int channel = 0; channel < channels; channel += PITCH) {
        int image = first_row / padded.y, row = first_row % padded.y;
        for (int tall = first_row; tall < end_row; tall++, row++) {
            if (row == padded.y) image++, row = 0;

            global float *to = band + (channel * band_rows + (tall - first_row) * PITCH) * padded.x;
            const int in_row = spread(row, spacing.y, stride.y) - padding.y;
            const int count = in_row >= 0 && in_row < in.y ? MIN(in.x, width - before) : 0;
            for (int i = 0; i < before * PITCH; i++) to[i] = 0.0f;
            global const ELEMENT *from =
                x + (image * groups * channels + channel) * plane + (count ? in_row * in.x : 0);
            if (PITCH == 1)
                for (int i = 0; i < count; i++) to[before + i] = LOAD(from, i);
            else
                load_run(from, plane, channels - channel, count, (global Vector *)to + before);
            for (int i = (before + count) * PITCH; i < width * PITCH; i++) to[i] = 0.0f;
            if (spacing.x < stride.x) close_gaps(to, padded.x, spacing.x, stride.x);
        }
    }
}
