// What the kernels for NVIDIA's tensor cores share. OpenCL has no words for those, but NVIDIA's
// compiler accepts its own assembly language, PTX, in the middle of a kernel.
//
// TENSOR_CORES: the compute capability whose instructions to use, as 75, 80 or 90. With 0 there is
// no PTX, and a portable twin does the same work on any device.
#pragma once
#include "storage.h"

// The kernels test their macros with && and ||, which NVIDIA's compiler takes for a slip.
#pragma clang diagnostic ignored "-Wconstant-logical-operand"

#define ITEM ((uint)get_local_id(0))
#define LANE (ITEM % 32)
// PoCL 3.0 hands a function that is not inlined the wrong local memory.
#define INLINE __attribute__((always_inline)) static inline

#define PTX(...) asm volatile(__VA_ARGS__ : "memory")
#define SHARED(pointer) "r"((uint)(size_t)(pointer))
#define QUAD(sum) "+f"((sum).s0), "+f"((sum).s1), "+f"((sum).s2), "+f"((sum).s3)

#if TENSOR_CORES

// With mma.sync, a warp multiplies 16 rows by 8 columns, 16 halves or 8 TF32 floats deep, and each
// lane brings a part of both. Turing takes half of that depth at a time.
#define MMA(shape, type, a, b) \
    "mma.sync.aligned." shape ".row.col.f32." type "." type ".f32 {%0,%1,%2,%3}," a "," b ",{%0,%1,%2,%3};"

INLINE void multiply_add(uint4 a, uint2 b, float4 *sum)
{
    asm(
#if TF32
        MMA("m16n8k8", "tf32", "{%4,%5,%6,%7}", "{%8,%9}")
#elif TENSOR_CORES == 75
        MMA("m16n8k8", "f16", "{%4,%5}", "{%8}") MMA("m16n8k8", "f16", "{%6,%7}", "{%9}")
#else
        MMA("m16n8k16", "f16", "{%4,%5,%6,%7}", "{%8,%9}")
#endif
        : QUAD(*sum) : "r"(a.s0), "r"(a.s1), "r"(a.s2), "r"(a.s3), "r"(b.s0), "r"(b.s1));
}

// Each lane names one piece, and gets a word of each of the four matrices that 8 pieces make.
#define LOAD_MATRICES(how, words, piece)                                                  \
    PTX("ldmatrix.sync.aligned.m8n8.x4" how ".shared.b16 {%0, %1, %2, %3}, [%4];"         \
        : "=r"((words).s0), "=r"((words).s1), "=r"((words).s2), "=r"((words).s3) : SHARED(piece))

#endif

FILLS_BY_CAST uint two_halves(float2 values)
{
    uint bits;
#if TENSOR_CORES >= 80
    asm("cvt.rn.f16x2.f32 %0, %1, %2;" : "=r"(bits) : "f"(values.s1), "f"(values.s0));
#else
    vstorea_half2(values, 0, (private half *)&bits);
#endif
    return bits;
}

#if TENSOR_CORES == 90

// This target has wgmma, and lets a kernel declare 227 KB of local memory.
#define TARGET() asm volatile(".target sm_90a\n")
// What a work-item has put in local memory, wgmma and bulk copies may use after a barrier.
#define SHOW_TO_ENGINES() PTX("fence.proxy.async.shared::cta;" : :)

// This tells the compiler what it cannot see in the twin's arithmetic: that no lanes differ.
static inline uint own_warp(void)
{
    uint warp;
    PTX("shfl.sync.idx.b32 %0, %1, 0, 31, -1;" : "=r"(warp) : "r"(ITEM / 32));
    return warp;
}

// With wgmma, four warps multiply 64 rows by `width` columns. It names each of a lane's sums, so
// there is a list for each width: SUMS_ of the variables, and NUMBERS_ of their places.
#define WGMMA(width, types) \
    "wgmma.mma_async.sync.aligned.m64n" QUOTED(width) types " {" PASTE(NUMBERS_, width) "}, "
#define QUOTED(number) #number

#define SUMS_32(at) QUAD((at)[0]), QUAD((at)[1]), QUAD((at)[2]), QUAD((at)[3])
#define SUMS_64(at) SUMS_32(at), SUMS_32(at + 4)
#define SUMS_128(at) SUMS_64(at), SUMS_64(at + 8)
#define SUMS_192(at) SUMS_128(at), SUMS_64(at + 16)
#define SUMS_256(at) SUMS_128(at), SUMS_128(at + 16)

#define TEN(n) #n "0," #n "1," #n "2," #n "3," #n "4," #n "5," #n "6," #n "7," #n "8," #n "9,"
#define THIRTY(a, b, c) TEN(a) TEN(b) TEN(c)
#define SIXTY THIRTY(%, %1, %2) THIRTY(%3, %4, %5)
#define NUMBERS_64 THIRTY(%, %1, %2) "%30,%31"
#define NUMBERS_128 SIXTY "%60,%61,%62,%63"
#define NUMBERS_192 SIXTY THIRTY(%6, %7, %8) "%90,%91,%92,%93,%94,%95"
#define NUMBERS_256 \
    SIXTY THIRTY(%6, %7, %8) THIRTY(%9, %10, %11) "%120,%121,%122,%123,%124,%125,%126,%127"
#define NEXT_TWO_64 "%32, %33, "
#define NEXT_TWO_128 "%64, %65, "
#define NEXT_TWO_192 "%96, %97, "
#define NEXT_TWO_256 "%128, %129, "

// Products go in batches. AWAIT_PRODUCTS waits until at most so many are under way.
#define BEGIN_PRODUCTS() PTX("wgmma.fence.sync.aligned;" : :)
#define END_PRODUCTS() PTX("wgmma.commit_group.sync.aligned;" : :)
#define AWAIT_PRODUCTS(left) PTX("wgmma.wait_group.sync.aligned %0;" : : "n"(left))

// After a loop, NVIDIA's assembler may fear that the sums are read too soon, and then lets no
// products overlap. A branch after the wait, never taken in a grid of one dimension, prevents that.
#define AWAIT_LAST_PRODUCTS() \
    PTX("{ wgmma.wait_group.sync.aligned 0; .reg .pred p; setp.ne.u32 p, %0, 1; @p exit; }" \
        : : "r"((uint)get_num_groups(1)))

// Keeps the compiler from touching the sums on the wrong side of a wait.
INLINE void hold(float4 *sums, int count)
{
    #pragma unroll
    for (int j = 0; j < count; j++) PTX("" : QUAD(sums[j]) :);
}

#else

#define TARGET()
#define SHOW_TO_ENGINES()
static inline uint own_warp(void) { return ITEM / 32; }

#endif
