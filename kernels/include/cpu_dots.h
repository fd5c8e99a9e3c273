// Dot products of bytes, four in each slot of a vector, by the best instruction that the CPU has.
//
// x86 multiplies only unsigned bytes by signed ones. So add_dots may take each weight as RAISED more
// than it is, which its caller makes up for. q4_0's levels are stored that way in any case.
// BITS: of a weight.  WIDTH: slots in a vector, 8 or 16.
#pragma once
#include "cpu_registers.h"

typedef PASTE(int, WIDTH) Words;

#define AS_SLOTS(type, vector) PASTE(as_##type, WIDTH)(vector)
#if CLANG_BUILTINS
#define CONVERTED(type, vector) __builtin_convertvector(vector, PASTE(type, WIDTH))
#else
#define CONVERTED(type, vector) PASTE(convert_##type, WIDTH)(vector)
#endif

#define AS(type, count, value) \
    __builtin_astype(value, type __attribute__((vector_size((count) * 4))))

#if CLANG_BUILTINS && !TRACED && (defined(__AVX512VNNI__) || (defined(__AVXVNNI__) && WIDTH == 8))

// VNNI does it all in one instruction.
#define RAISED (BITS == 4 ? 8 : 128)
#define DOTS_8 __builtin_ia32_vpdpbusd256
#define DOTS_16 __builtin_ia32_vpdpbusd512
#define finished_dots(dots) (dots)

static inline Words add_dots(Words dots, Words w, Words x)
{
    if (BITS == 8) w ^= (int)0x80808080;
    return __builtin_astype(
        PASTE(DOTS_, WIDTH)(AS(int, WIDTH, dots), AS(int, WIDTH, w), AS(int, WIDTH, x)), Words);
}

#elif CLANG_BUILTINS && !TRACED && defined(__AVX2__)

// AVX2 adds each pair of products into a short. A whole block of 4-bit products fits in those. An
// 8-bit level that was raised would overflow them, so it hands its sign to x instead.
#define RAISED (BITS == 4 ? 8 : 0)
#define PAIRS(a, b) __builtin_ia32_pmaddubsw256(AS(char, 8, a), AS(char, 8, b))
#define SIGNED_AS(a, b) __builtin_ia32_psignb256(AS(char, 8, a), AS(char, 8, b))
#define WIDENED(pairs) \
    __builtin_astype(__builtin_ia32_pmaddwd256(AS(short, 8, pairs), AS(short, 8, (short16)1)), int8)
#define ADD_DOTS(dots, w, x)                                            \
    (BITS == 4 ? __builtin_astype(AS(short, 8, dots) + PAIRS(w, x), int8) \
               : (dots) + WIDENED(PAIRS(SIGNED_AS(w, w), SIGNED_AS(x, w))))
#if WIDTH == 8
#define add_dots ADD_DOTS
#define finished_dots(dots) (BITS == 4 ? WIDENED(dots) : (dots))
#else
#define add_dots(dots, w, x) (int16)(ADD_DOTS((dots).lo, (w).lo, (x).lo), ADD_DOTS((dots).hi, (w).hi, (x).hi))
#define finished_dots(dots) (BITS == 4 ? (int16)(WIDENED((dots).lo), WIDENED((dots).hi)) : (dots))
#endif

#else

#define RAISED (BITS == 4 ? 8 : 0)
#define finished_dots(dots) (dots)

static inline Words add_dots(Words dots, Words w, Words x)
{
    #pragma unroll
    for (int shift = 0; shift < 32; shift += 8) dots += (w << shift >> 24) * (x << shift >> 24);
    return dots;
}

#endif
