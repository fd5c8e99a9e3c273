// Turn a blocked tensor into a padded matrix on a CPU, writing whole cache lines.
// It grows from blocked.cl.
//
//   x[(channel / 4 * pixels + pixel) * 4 + channel % 4]  →  output[channel * columns + pixel]
//
// A work-item owns 4 channels of `run` pixels, a multiple of 16. The padding of the output is zero.
#define WIDTH 16
#include "cpu_quads.h"

#define AHEAD 512  // elements that are asked for in advance

kernel void transpose_pad_cpu_lines(global const ELEMENT *x, global ELEMENT *output,
                                    int channels, int pixels, int rows, int columns, int run)
{
    const int channel = get_global_id(1) * 4;
    int pixel = get_global_id(0) * run;
    const int end = MIN(pixel + run, columns);
    x += channel < channels ? channel * pixels : 0;
    output += channel * columns;

    for (; channel + 4 <= channels && pixel + 16 <= MIN(end, pixels); pixel += 16) {
        // Each quad is a pixel, loaded into the quad in which its channels will end up.
        #define LOAD_PIXEL(lane, quad, first, unused) LOAD_N(4, x, (first + lane) * 4)
        Quads lines[4];
        #pragma unroll
        for (int i = 0; i < 4; i++) {
            lines[i] = (Quads)(EACH_QUAD(LOAD_PIXEL, pixel + i, 0));
            FETCH_SOON(x + pixel * 4 + i * 16 + AHEAD);
        }
        transpose_quads(lines);
        #pragma unroll
        for (int i = 0; i < 4; i++) STORE_LINE(output, i * columns + pixel, lines[i]);
    }

    for (int i = 0; i < MIN(4, rows - channel); i++)
        for (int rest = pixel; rest < end; rest++) {
            const bool real = channel + i < channels && rest < pixels;
            STORE(output, i * columns + rest, real ? LOAD(x, rest * 4 + i) : 0.0f);
        }
}
