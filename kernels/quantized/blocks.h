// Weights in blocks of 32, as GGUF files hold them. A neuron's blocks follow one another.
//
//   BITS 8, q8_0    [ scale: half ][ 32 signed bytes ]      weight = scale * byte
//   BITS 4, q4_0    [ scale: half ][ 16 bytes ]             weight = scale * (4 bits - 8)
//                    Byte i has weight i in its low four bits, and weight i + 16 in its high four.
//   BITS 16         [ 32 halves ]                           not quantised, for comparison
//
// Each output starts from bias[row * bias_pitch + neuron]. With a pitch of 0 that is an ordinary
// bias, and a model passes the output itself, to add to it.
#pragma once
#include "activation.h"
#include "storage.h"

#define BLOCK_BYTES (BITS == 16 ? 64 : 2 + 4 * BITS)

static inline float scale_of(global const uchar *block)
{
    return BITS == 16 ? 1.0f : vload_half(0, (global const half *)block);
}

// Weight i of a block, before its scale.
static inline float level_of(global const uchar *block, int i)
{
    if (BITS == 16) return vload_half(i, (global const half *)block);
    return BITS == 8 ? (char)block[2 + i] : (block[2 + i % 16] >> (i / 16 * 4) & 15) - 8;
}

// Weights 8n to 8n + 7 of a quantised block, before their scale.
static inline char8 eight_levels(global const uchar *block, int n)
{
    if (BITS == 8) return as_char8(vload8(n, block + 2));
    return as_char8(vload8(n % 2, block + 2) >> (uchar)(n / 2 * 4) & (uchar)15) - (char)8;
}

#define FINISH(sum, row, neuron)                                                              \
    do {                                                                                      \
        const float value = (sum) + bias[(row) * bias_pitch + (neuron)];                      \
        STORE(output, (row) * neurons + (neuron), ACTIVATE(value, activation, slope[neuron])); \
    } while (0)
