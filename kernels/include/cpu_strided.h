// Vectors whose lanes are neighbouring windows of a row, and so lie STRIDE_X elements apart.
#pragma once
#include "cpu_registers.h"

// 0, STRIDE_X, 2 * STRIDE_X, …
ALWAYS_INLINE Vector lane_steps(void)
{
    Lanes steps;
    #pragma unroll
    for (int i = 0; i < WIDTH; i++) steps.lane[i] = i * STRIDE_X;
    return steps.whole;
}

// x[start], x[start + STRIDE_X], … It may read all STRIDE_X * WIDTH elements from the start.
ALWAYS_INLINE Vector load_whole_strided(global const ELEMENT *x, int start)
{
    const Vector first = LOAD_N(WIDTH, x, start);
    if (STRIDE_X == 1) return first;
    if (STRIDE_X == 2) return (Vector)(first.even, LOAD_N(WIDTH, x, start + WIDTH).even);
    Lanes lanes;
    #pragma nounroll
    for (int i = 0; i < WIDTH; i++) lanes.lane[i] = LOAD(x, start + i * STRIDE_X);
    return lanes.whole;
}

// The same, where x has `end` elements. Lanes that lie outside it are not wanted.
static inline Vector load_strided(global const ELEMENT *x, int start, int end)
{
    if (start >= 0 && start + STRIDE_X * WIDTH <= end) return load_whole_strided(x, start);
    Lanes lanes;
    #pragma nounroll
    for (int i = 0; i < WIDTH; i++)
        lanes.lane[i] = LOAD(x, MIN(MAX(start + i * STRIDE_X, 0), end - 1));
    return lanes.whole;
}
