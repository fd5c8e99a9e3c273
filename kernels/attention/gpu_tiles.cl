// Flash attention on tensor cores, in half precision, summed in float. It grows from flash.cl, with
// both products done by mma.sync, and the next tile copied meanwhile as in matmul/double_buffered.cl.
//
//                TILE keys                          SIZE
//              ┌───────────┐                    ┌─────────┐     A work-group owns 16 × WARPS
//   16 queries │  scores   │ = q · kᵀ           │  mixed  │     queries of one head, and a warp 16.
//              └───────────┘                    └─────────┘
//                    └── exp ──► weights · v ───────┘
//
// Both are held as blocks of 16 × 8, in which lane 4g + t has rows g and g + 8 of columns 2t and
// 2t + 1. That is also where mma.sync wants its left operand, so the weights never leave their
// registers. Only a row's greatest score and its total pass between the four lanes that share it.
//
// TENSOR_CORES: see gpu_ptx.h. heads.h has the index formulas.
#include "gpu_pieces.h"
#include "heads.h"

#define ITEMS (WARPS * 32)
#define QUERIES (WARPS * 16)
#define PIECES ((SIZE + 15) / 16 * 2)  // of a head, padded with zeros to whole steps of 16
#define PITCH (PIECES + 1)             // An odd pitch puts 8 keys' pieces in different banks.
#define KEY_BLOCKS (TILE / 8)

// The twin's loops stay loops, since a CPU's compiler is slow over many barriers in a row.
#if TENSOR_CORES
#define EACH(n, count, step) _Pragma("unroll") for (int n = 0; n < (count); n += (step))
#else
#define EACH(n, count, step) _Pragma("nounroll") for (int n = 0; n < (count); n += (step))
#endif

typedef struct { uint4 k[TILE * PITCH], v[TILE * PITCH]; } Stage;

INLINE void start_tile(local uint4 *tile, global const Bits *from, int pitch, int keys)
{
    EACH(n, TILE * PIECES, ITEMS) {
        const int key = (ITEM + n) / PIECES, piece = (ITEM + n) % PIECES;
        if (TILE * PIECES % ITEMS != 0 && key >= TILE) continue;
        uint4 held;
        local uint4 *to = tile + key * PITCH + piece;
        start_copy(to, &held, from + key * pitch + piece * 8, key < keys ? SIZE - piece * 8 : 0,
                   SIZE % 8 == 0);
        if (!(ASYNC && SIZE % 8 == 0)) *to = held;
    }
}

static inline uint pair_at(global const Bits *head, int i)
{
    if (SIZE % 2 == 0) return i < SIZE ? *(global const uint *)(head + i) : 0;
    return (i < SIZE ? head[i] : 0) | (i + 1 < SIZE ? (uint)head[i + 1] << 16 : 0);
}

#if TENSOR_CORES

#define show(own, shelf)

INLINE float2 from_lane(float2 own, int flipped, local uint4 *shelf)
{
    EACH(i, 2, 1) {
        float *value = (float *)&own + i;
        asm volatile("shfl.sync.bfly.b32 %0, %0, %1, 31, -1;" : "+f"(*value) : "r"(flipped));
    }
    return own;
}

static inline float power_of_two(float x)
{
    asm("ex2.approx.ftz.f32 %0, %0;" : "+f"(x));
    return x;
}

// sums += left · 16 rows by 16 columns of a tile, which starts at `corner`, and is transposed first
// if it holds keys.
INLINE void multiply(uint4 left, local const uint4 *corner, bool keys, float4 *sums, local uint4 *shelf)
{
    uint4 right;
    if (keys) LOAD_MATRICES("", right, corner + (LANE % 8 + LANE / 16 * 8) * PITCH + LANE / 8 % 2);
    else LOAD_MATRICES(".trans", right, corner + LANE % 16 * PITCH + LANE / 16);
    multiply_add(left, right.lo, sums);
    multiply_add(left, right.hi, sums + 1);
}

#else

// The portable twin shows the other lanes its registers by putting them on a shelf.
INLINE void show(uint4 own, local uint4 *shelf)
{
    barrier(CLK_LOCAL_MEM_FENCE);
    shelf[ITEM] = own;
    barrier(CLK_LOCAL_MEM_FENCE);
}

INLINE float2 from_lane(float2 own, int flipped, local uint4 *shelf)
{
    show(as_uint2(own).xyxy, shelf);
    return as_float2(shelf[ITEM ^ flipped].lo);
}

#define power_of_two exp2

INLINE void multiply(uint4 left, local const uint4 *corner, bool keys, float4 *sums, local uint4 *shelf)
{
    local const half *right = (local const half *)corner;
    const int down = keys ? 1 : PITCH * 8, across = keys ? PITCH * 8 : 1;
    EACH(n, 32, 1) {
        const int k = n % 16, place = k * down + (n / 16 * 8 + LANE % 4 * 2) * across;
        local const half *a = (local const half *)(shelf + ITEM / 4 * 4 + k % 8 / 2) + k / 8 * 4 + k % 2;
        sums[n / 16] += (float2)(vload_half(0, a), vload_half(2, a)).xxyy
                        * (float2)(vload_half(place, right), vload_half(place + across, right)).xyxy;
    }
}

#endif

static inline float4 powers_of_two(float4 x)
{
    return (float4)(power_of_two(x.s0), power_of_two(x.s1), power_of_two(x.s2), power_of_two(x.s3));
}

__attribute__((reqd_work_group_size(ITEMS, 1, 1)))
kernel void attention_gpu_tiles(global const Bits *q, global const Bits *k, global const Bits *v,
                                global half *output, float scale, int queries, int keys, int heads,
                                int key_heads, int past, int batch)
{
    local Stage stages[2];
    local uint4 shelf[TENSOR_CORES ? 1 : ITEMS];
    // Under a causal mask the last queries have most to do, so they start first.
    const int id = get_num_groups(0) - 1 - get_group_id(0), head = id % heads;
    const int sample = id / heads % batch, first = id / heads / batch * QUERIES;
    const int end = first < queries ? VISIBLE(min(first + QUERIES, queries) - 1) : 0;
    const int pitch = key_heads * SIZE, column = LANE % 4 * 2;
    k += KEY_AT(sample, 0, head), v += KEY_AT(sample, 0, head);
    start_tile(stages[0].k, k, pitch, end), start_tile(stages[0].v, v, pitch, end);
    END_BATCH();

    // Rows past the last repeat it, and are not stored.
    const int2 rows = first + (int)(ITEM / 32 * 16 + LANE / 4) + (int2)(0, 8);
    const int upper = min(rows.x, queries - 1), lower = min(rows.y, queries - 1);
    const int2 own = (int2)(QUERY_AT(sample, upper, head), QUERY_AT(sample, lower, head));
    const int2 seen = (int2)(VISIBLE(upper), VISIBLE(lower));
    uint4 asked[PIECES / 2];
    float4 mixed[PIECES];
    EACH(n, PIECES / 2, 1) {
        const int i = n * 16 + column;
        asked[n] = (uint4)(pair_at(q + own.x, i), pair_at(q + own.y, i),
                           pair_at(q + own.x, i + 8), pair_at(q + own.y, i + 8));
        mixed[2 * n] = mixed[2 * n + 1] = 0.0f;
    }

    float2 top = -FLT_MAX, total = 0.0f;
    for (int start = 0; start < end; start += TILE) {
        local Stage *now = stages + start / TILE % 2, *next = stages + (start / TILE + 1) % 2;
        // Past the barrier, this tile is there, and nobody still reads the other.
        AWAIT_ALL_BUT(0);
        barrier(CLK_LOCAL_MEM_FENCE);
        const int later = start + TILE;
        if (later < end) {
            start_tile(next->k, k + later * pitch, pitch, end - later);
            start_tile(next->v, v + later * pitch, pitch, end - later);
        }
        END_BATCH();

        float4 scores[KEY_BLOCKS];
        EACH(j, KEY_BLOCKS, 1) scores[j] = 0.0f;
        EACH(n, PIECES, 2) {
            show(asked[n / 2], shelf);
            EACH(j, KEY_BLOCKS, 2) multiply(asked[n / 2], now->k + j * 8 * PITCH + n, true, scores + j, shelf);
        }

        // The hardware raises 2 to a power, and not e.
        EACH(j, KEY_BLOCKS, 1) scores[j] *= scale * M_LOG2E_F;
        if (later > VISIBLE(first))
            EACH(j, KEY_BLOCKS, 1) {
                const int4 key = start + j * 8 + column + (int4)(0, 1, 0, 1);
                scores[j] = key < seen.xxyy ? scores[j] : (float4)(-INFINITY);
            }
        float2 higher = top;
        EACH(j, KEY_BLOCKS, 1) higher = fmax(higher, fmax(scores[j].even, scores[j].odd));
        EACH(n, 2, 1) higher = fmax(higher, from_lane(higher, n + 1, shelf));
        const float2 shrink = (float2)(power_of_two(top.x - higher.x), power_of_two(top.y - higher.y));
        top = higher, total *= shrink;
        EACH(n, PIECES, 1) mixed[n] *= shrink.xxyy;

        EACH(j, KEY_BLOCKS, 2) {
            const float4 a = powers_of_two(scores[j] - top.xxyy), b = powers_of_two(scores[j + 1] - top.xxyy);
            total += (a.even + a.odd) + (b.even + b.odd);
            const uint4 weights = (uint4)(two_halves(a.lo), two_halves(a.hi), two_halves(b.lo), two_halves(b.hi));
            show(weights, shelf);
            EACH(n, PIECES, 2) multiply(weights, now->v + j * 8 * PITCH + n, false, mixed + n, shelf);
        }
    }

    EACH(n, 2, 1) total += from_lane(total, n + 1, shelf);
    const float2 inverse = 1.0f / (float2)(DIVISOR(total.x), DIVISOR(total.y));
    EACH(n, 2 * PIECES, 1) {
        const int i = n / 2 * 8 + column;
        if ((n % 2 ? rows.y : rows.x) >= queries || i >= SIZE) continue;
        const float2 pair = n % 2 ? mixed[n / 2].hi * inverse.y : mixed[n / 2].lo * inverse.x;
        global half *to = output + (n % 2 ? own.y : own.x) + i;
        if (SIZE % 2 == 0) {
            *(global uint *)to = two_halves(pair);
            continue;
        }
        vstore_half(pair.x, 0, to);
        if (i + 1 < SIZE) vstore_half(pair.y, 1, to);
    }
    barrier(CLK_LOCAL_MEM_FENCE);  // reductions.h says why, at finish_together.
}
