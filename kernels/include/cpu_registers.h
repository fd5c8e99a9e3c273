// The heart of every fast CPU kernel here: a tile of sums that never leaves the vector registers.
//
// On a CPU a work-item is a thread. So a work-group is one work-item, and the vectors are explicit.
// One step loads VECTORS vectors and ROWS scalars for ROWS × VECTORS multiply-adds: 8 loads for 12
// in the usual 6 × 2 tile, which fills AVX2's sixteen registers and keeps both multipliers busy.
//
// WIDTH: floats in a register: 4, 8 or 16.  ROWS, VECTORS: the shape of the tile.
#pragma once
#include "cpu_threads.h"

typedef PASTE(float, WIDTH) Vector;
typedef union { Vector whole; float lane[WIDTH]; } Lanes;
typedef struct { Vector at[ROWS][VECTORS]; } Sums;

// The columns of the tile. Whatever supplies its vectors is packed in panels of this width.
#define PANEL (VECTORS * WIDTH)

static inline void clear(Sums *sums)
{
    #pragma unroll
    for (int row = 0; row < ROWS; row++)
        #pragma unroll
        for (int v = 0; v < VECTORS; v++) sums->at[row][v] = 0.0f;
}

// One step's vectors.
typedef struct { Vector at[VECTORS]; } Factors;

static inline Factors load_factors(global const Vector *vectors)
{
    Factors factors;
    #pragma unroll
    for (int v = 0; v < VECTORS; v++) factors.at[v] = vectors[v];
    return factors;
}

// Load each row's scalar just before this, and unroll few steps. Otherwise the compiler holds many
// scalars at once, and spills sums to make room for them.
static inline void multiply_add(Vector *row, float scalar, const Factors *factors)
{
    #pragma unroll
    for (int v = 0; v < VECTORS; v++) row[v] += scalar * factors->at[v];
}

// What is needed next, asked for a little at a time while the multipliers are busy. Left to its
// first use, it would all be wanted at once, faster than memory can deliver it.
typedef struct { global const float *place; long step; } Upcoming;

// One of `parts` shares of so many floats, to be covered by so many calls of fetch_more.
static inline Upcoming upcoming_share(global const void *start, uint floats, int part, uint parts,
                                      uint calls)
{
    const uint length = floats / parts;
    return (Upcoming){(global const float *)start + part * length, MIN(length / calls + 1, 16)};
}

static inline void fetch_more(Upcoming *upcoming)
{
    FETCH_SOON(upcoming->place);
    upcoming->place += upcoming->step;
}

// Only `count` elements remain in the row. Missing lanes load as zero and are not stored.
static inline Vector load_ragged(global const ELEMENT *buffer, int index, int count)
{
    if (count >= WIDTH) return LOAD_N(WIDTH, buffer, index);
    Lanes lanes = {(Vector)0.0f};
    #pragma nounroll
    for (int i = 0; i < count; i++) lanes.lane[i] = LOAD(buffer, index + i);
    return lanes.whole;
}

static inline void store_ragged(global ELEMENT *buffer, int index, int count, Vector value)
{
    if (count >= WIDTH) {
        STORE_N(WIDTH, buffer, index, value);
        return;
    }
    const Lanes lanes = {value};
    #pragma nounroll
    for (int i = 0; i < count; i++) STORE(buffer, index + i, lanes.lane[i]);
}

// A half that is widened each time that it is used costs more than its multiplications. So rows of
// halves are first copied to `room`, as floats. Either way, this gives floats.
static inline global const float *widened_float(global const float *row, int count, global float *room)
{
    return row;
}

static inline global const float *widened_half(global const half *row, int count, global float *room)
{
    int i = 0;
    for (; i + WIDTH <= count; i += WIDTH) STORE_N_float(WIDTH, room + i, LOAD_N_half(WIDTH, row + i));
    for (; i < count; i++) room[i] = vload_half(i, row);
    return room;
}
