// Copies of a piece, which is 16 bytes of halves or of TF32 floats, from global to local memory.
//
// From compute capability 8.0, a copy goes straight to local memory while the work-item goes on.
// END_BATCH closes a batch of them, and AWAIT_ALL_BUT(n) waits until only the last n are under way.
// Elsewhere, and for pieces that are not aligned, it is `held` in registers, for the caller to store.
#pragma once
#include "gpu_ptx.h"

#if TF32
typedef uint Bits;
#define PIECE 4
#else
typedef ushort Bits;
#define PIECE 8
#endif

#define ASYNC (TENSOR_CORES >= 80)

// Copies `count` elements, a piece at most, and zeros for the rest. If it is aligned, that is all
// or none.
INLINE void start_copy(local uint4 *to, uint4 *held, global const Bits *from, int count,
                       bool aligned)
{
    if (aligned) {
#if ASYNC
        PTX("cp.async.cg.shared.global.L2::128B [%0], [%1], 16, %2;"
            : : SHARED(to), "l"(from), "r"(count > 0 ? 16 : 0));
#else
        *held = count > 0 ? *(global const uint4 *)from : (uint4)0;
#endif
        return;
    }
    uint words[4] = {0};
    #pragma unroll
    for (int i = 0; i < PIECE; i++)
        words[i * 4 / PIECE] |= i < count ? (uint)from[i] << (i % (PIECE / 4) * 16) : 0;
    *held = (uint4)(words[0], words[1], words[2], words[3]);
}

#if ASYNC
#define END_BATCH() PTX("cp.async.commit_group;" : :)
#define AWAIT_ALL_BUT(n) PTX("cp.async.wait_group %0;" : : "n"(n)); SHOW_TO_ENGINES()
#else
#define END_BATCH()
#define AWAIT_ALL_BUT(n)
#endif
