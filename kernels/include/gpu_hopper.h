// Hopper's bulk copies, which an engine makes while the work-items do something else. The portable
// twin copies on the spot.
//
// A piece is 16 aligned bytes. START_LOAD moves a whole run of them for one work-item. A Signal ends
// a round once `count` work-items have called EXPECT or END_PIECES, and their bytes have arrived.
#pragma once
#include "gpu_ptx.h"

typedef ulong Signal;

#if TENSOR_CORES

#define RESET(signal, count) \
    PTX("mbarrier.init.shared.b64 [%0], %1;" : : SHARED(signal), "n"(count))
#define EXPECT(signal, bytes) \
    PTX("mbarrier.arrive.expect_tx.shared.b64 _, [%0], %1;" : : SHARED(signal), "r"(bytes))
#define START_LOAD(to, from, bytes, signal)                                                \
    PTX("cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes "               \
        "[%0], [%1], %2, [%3];" : : SHARED(to), "l"(from), "r"(bytes), SHARED(signal))
#define START_PIECE(to, from) \
    PTX("cp.async.cg.shared.global [%0], [%1], 16;" : : SHARED(to), "l"(from))
#define END_PIECES(signal) \
    PTX("cp.async.mbarrier.arrive.noinc.shared.b64 [%0];" : : SHARED(signal))
#define AWAIT_LOADS(signal, round)                                                         \
    PTX("{ .reg .pred done; again: mbarrier.try_wait.parity.shared.b64 done, [%0], %1; "   \
        "@!done bra again; }" : : SHARED(signal), "r"((round) % 2))

static inline bool is_leader(void)
{
    uint chosen;
    PTX("{ .reg .pred p; elect.sync _|p, -1; selp.u32 %0, 1, 0, p; }" : "=r"(chosen) :);
    return chosen;
}

#else

#define RESET(signal, count)
#define EXPECT(signal, bytes)
// Without `volatile`, PoCL 3.0 may put a barrier into this loop, whose length is the same for all.
// One work-item's `if` around the loop then decides for the whole work-group.
#define START_LOAD(to, from, bytes, signal)         \
    for (volatile int n = 0; n < (bytes) / 16; n++) \
        ((local uint4 *)(to))[n] = ((global const uint4 *)(from))[n]
#define START_PIECE(to, from) *(local uint4 *)(to) = *(global const uint4 *)(from)
#define END_PIECES(signal)
#define AWAIT_LOADS(signal, round)

static inline bool is_leader(void) { return LANE == 0; }

#endif
