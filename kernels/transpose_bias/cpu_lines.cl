// Turn a matrix with a row for each pixel into a blocked tensor on a CPU, in whole cache lines.
// It grows from blocked.cl.
//
//   product[pixel * pitch + channel]  →  output[(channel / 4 * pixels + pixel) * 4 + channel % 4]
//
// A work-item owns every channel of `run` pixels, and takes BAND of them at a time. Spare output
// lanes are zero. bias and slope are padded with zeros to a multiple of 16.
#include "activation.h"
#include "cpu_builtins.h"

#define BAND 32

kernel void transpose_bias_cpu_lines(global const ELEMENT *product,
                                     global const float16 *bias, global const float16 *slope,
                                     int activation, global ELEMENT *output,
                                     int channels, int pixels, int pitch, int run)
{
    const int start = get_global_id(0) * run, end = MIN(start + run, pixels);
    const int whole_channels = channels / 16 * 16, whole_end = end - (end - start) % 4;

    for (int first = start; first < whole_end; first += BAND) {
        // The band is read out of order, so the next one is asked for in order.
        global const ELEMENT *upcoming = product + (first + BAND) * pitch;
        for (int channel = 0; channel < whole_channels; channel += 16)
            for (int pixel = first; pixel < MIN(first + BAND, whole_end); pixel += 4) {
                float16 in[4];
                #pragma unroll
                for (int i = 0; i < 4; i++, upcoming += 16) {
                    in[i] = LOAD_N(16, product, (pixel + i) * pitch + channel) + bias[channel / 16];
                    in[i] = ACTIVATE(in[i], activation, slope[channel / 16]);
                    FETCH_SOON(upcoming);
                }
                #define BLOCK(lanes) (float16)(in[0].lanes, in[1].lanes, in[2].lanes, in[3].lanes)
                STORE_LINE(output, channel * pixels + pixel * 4, BLOCK(s0123));
                STORE_LINE(output, (channel + 4) * pixels + pixel * 4, BLOCK(s4567));
                STORE_LINE(output, (channel + 8) * pixels + pixel * 4, BLOCK(s89ab));
                STORE_LINE(output, (channel + 12) * pixels + pixel * 4, BLOCK(scdef));
            }
    }

    // What whole lines do not cover goes an element at a time.
    for (int pixel = start; pixel < end; pixel++)
        for (int c = pixel < whole_end ? whole_channels : 0; c < (channels + 3) / 4 * 4; c++) {
            float value = ((global const float *)bias)[c];
            if (c < channels) value += LOAD(product, pixel * pitch + c);
            value = ACTIVATE(value, activation, ((global const float *)slope)[c]);
            STORE(output, (c / 4 * pixels + pixel) * 4 + c % 4, value);
        }
}
