// Quantised weights as a GPU reads them: each neuron's sum is shared among 32 lanes.
//
//   lane      0      1      2      3      4    …     A lane takes every 32nd piece of 8 weights. With
//   k       0…7   8…15  16…23  24…31  32…39          4 BITS, a piece is 4 bytes, with its first
//           └────── one block ──────┘                four weights in their low halves.
//
//   w[neuron * inputs / 8 + piece],  scales[neuron * inputs / 32 + piece / 4]
#pragma once
#define RESULT ELEMENT
#include "gpu_quads.h"

static inline float8 piece_of(global const uint *w, global const half *scales, int piece)
{
#if BITS == 16
    const uint4 bits = ((global const uint4 *)w)[piece];
    return vload_half8(0, (private const half *)&bits);
#elif BITS == 8
    return convert_float8(as_char8(((global const uint2 *)w)[piece])) * vload_half(piece / 4, scales);
#else
    const char8 levels = as_char8((uint2)(w[piece], w[piece] >> 4) & 0x0f0f0f0f);
    return (convert_float8(levels) - 8.0f) * vload_half(piece / 4, scales);
#endif
}
