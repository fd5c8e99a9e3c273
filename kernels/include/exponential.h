// eˣ for x ≤ 0, on a whole vector. A CPU's driver may make a call for each number of its own exp.
//
// x = n·ln 2 + r, so eˣ = 2ⁿ·eʳ. The first factor is put together from its bits, and r is so small
// that six terms of a polynomial give the second to a float's precision. NaN stays NaN.
//
// WIDTH: floats in a vector.
#pragma once
#include "storage.h"

// Adding this leaves a float no bits for a fraction, so it rounds. The last bits are the integer.
#define ROUNDER 12582912.0f

static inline PASTE(float, WIDTH) exp_of_negative(PASTE(float, WIDTH) x)
{
    typedef PASTE(float, WIDTH) Floats;
    const Floats rounded = x * M_LOG2E_F + ROUNDER, n = rounded - ROUNDER;
    const Floats r = (x - n * 0.693359375f) + n * 2.12194440e-4f;  // ln 2 in two parts
    const Floats high = ((r * (1.0f / 720) + 1.0f / 120) * r + 1.0f / 24) * r + 1.0f / 6;
    const Floats power = PASTE(as_float, WIDTH)((PASTE(as_uint, WIDTH)(rounded) + 127u) << 23);
    return x < -87.0f ? (Floats)0.0f : (((high * r + 0.5f) * r + 1.0f) * r + 1.0f) * power;
}
