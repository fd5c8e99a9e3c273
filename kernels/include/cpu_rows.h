// For the fast CPU kernels that reduce a row: the sum or the greatest of a vector's own slots.
#pragma once
#include "cpu_registers.h"
#include "exponential.h"

static inline float sum_of(Vector vector)
{
    Lanes slots = {vector};
    #pragma unroll
    for (int reach = WIDTH / 2; reach > 0; reach /= 2)
        #pragma unroll
        for (int i = 0; i < reach; i++) slots.lane[i] += slots.lane[i + reach];
    return slots.lane[0];
}

static inline float greatest_of(Vector vector)
{
    Lanes slots = {vector};
    #pragma unroll
    for (int reach = WIDTH / 2; reach > 0; reach /= 2)
        #pragma unroll
        for (int i = 0; i < reach; i++) slots.lane[i] = MAX(slots.lane[i], slots.lane[i + reach]);
    return slots.lane[0];
}

// The last `count` elements of a row, fewer than a vector, and then `filling`.
static inline Vector load_rest(global const ELEMENT *place, int count, float filling)
{
    Lanes slots = {(Vector)filling};
    #pragma nounroll
    for (int i = 0; i < count; i++) slots.lane[i] = LOAD(place, i);
    return slots.whole;
}
