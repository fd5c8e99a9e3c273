// Four elements in one instruction. A GPU can do that only at an address that is a multiple of
// their size, and vload4 makes no such promise, so it becomes four loads. NVIDIA's compiler splits
// vloada_half4 too, so halves move as plain bits and are converted in registers.
//
// RESULT: the type that store_quad writes.
// `aligned` says that index and count are multiples of 4. It must be known when compiling.
#pragma once
#include "ragged.h"

static inline float4 load_quad_float(global const float *place, bool wanted)
{
    return wanted ? *(global const float4 *)place : (float4)0.0f;
}

static inline float4 load_quad_half(global const half *place, bool wanted)
{
    const uint2 bits = wanted ? *(global const uint2 *)place : (uint2)0;
    return vload_half4(0, (private const half *)&bits);
}

static inline void store_quad_float(global float *place, float4 value)
{
    *(global float4 *)place = value;
}

FILLS_BY_CAST void store_quad_half(global half *place, float4 value)
{
    uint2 bits;
    vstore_half4(value, 0, (private half *)&bits);
    *(global uint2 *)place = bits;
}

static inline float4 load_quad(global const ELEMENT *buffer, int index, int count, bool aligned)
{
    if (!aligned) return load4_ragged(buffer, index, count);
    return PASTE(load_quad_, ELEMENT)(buffer + index, count > 0);
}

static inline void store_quad(global RESULT *buffer, int index, int count, bool aligned,
                              float4 value)
{
    if (aligned) {
        if (count > 0) PASTE(store_quad_, RESULT)(buffer + index, value);
        return;
    }
    if (count > 0) STORE_AS(RESULT, buffer, index, value.s0);
    if (count > 1) STORE_AS(RESULT, buffer, index + 1, value.s1);
    if (count > 2) STORE_AS(RESULT, buffer, index + 2, value.s2);
    if (count > 3) STORE_AS(RESULT, buffer, index + 3, value.s3);
}
