// Flash attention for any GPU. It grows from flash.cl, where a work-item keeps a whole head and makes
// one product of each number that it reads. Here both products are matmul/register_tiles.cl's.
//
//                 TILE keys                        SIZE
//               ┌───────────┐                  ┌─────────┐     A work-group owns BANDS bands of one
//   a band of 4 │  scores   │ = q · kᵀ         │  mixed  │     head's queries. LANES work-items share
//       queries └───────────┘                  └─────────┘     a band, and each takes every LANES-th
//                     └── exp ──► weights · v ──────┘          key, and then quad of the values.
//
// A float4 of scores, weights, tops or totals is a band's four. Keys and values take turns in one
// tile, and each is fetched into registers while the other is in use. heads.h has the index formulas.
#define RESULT ELEMENT
#include "gpu_quads.h"
#include "heads.h"

#define ITEMS (BANDS * LANES)
#define QUADS ((SIZE + 3) / 4)
#define OWN_KEYS (TILE / LANES)
#define OWN_QUADS ((QUADS + LANES - 1) / LANES)
#define HELD ((TILE * QUADS + ITEMS - 1) / ITEMS)
#define EACH(n, count) _Pragma("unroll") for (int n = 0; n < (count); n++)
#define INLINE __attribute__((always_inline)) static inline

// An odd length, here and in BANDS + 1, puts neighbouring lanes' rows in different banks.
typedef float4 Head[QUADS | 1];

INLINE float4 quad_of(global const ELEMENT *head, int quad, bool wanted)
{
    return load_quad(head, quad * 4, wanted ? SIZE - quad * 4 : 0, SIZE % 4 == 0);
}

INLINE void fetch(float4 *held, global const ELEMENT *from, int pitch, int start, int end)
{
    EACH(n, HELD) {
        const int place = n * ITEMS + get_local_id(0), key = start + place / QUADS;
        held[n] = quad_of(from + min(key, end - 1) * pitch, place % QUADS, key < end);
    }
}

INLINE void put_in_tile(const float4 *held, local Head *tile)
{
    EACH(n, HELD) {
        const int place = n * ITEMS + get_local_id(0);
        if (place < TILE * QUADS) tile[place / QUADS][place % QUADS] = held[n];
    }
}

__attribute__((reqd_work_group_size(ITEMS, 1, 1)))
kernel void attention_gpu_registers(global const ELEMENT *q, global const ELEMENT *k,
                                    global const ELEMENT *v, global ELEMENT *output, float scale,
                                    int queries, int keys, int heads, int key_heads, int past, int batch)
{
    local float4 asked[QUADS * 4][BANDS], weights[TILE][BANDS + 1], shares[LANES][BANDS + 1];
    local Head tile[TILE];
    const int band = get_local_id(0) / LANES, lane = get_local_id(0) % LANES;
    // Under a causal mask the last queries have most to do, so they start first.
    const int id = get_num_groups(0) - 1 - get_group_id(0), head = id % heads;
    const int sample = id / heads % batch, first = id / heads / batch * BANDS * 4, row = first + band * 4;
    const int end = first < queries ? VISIBLE(min(first + BANDS * 4, queries) - 1) : 0;
    const int4 seen = (int4)(VISIBLE(row), VISIBLE(row + 1), VISIBLE(row + 2), VISIBLE(row + 3));
    const int pitch = key_heads * SIZE;
    k += KEY_AT(sample, 0, head), v += KEY_AT(sample, 0, head);

    float4 held[HELD], mixed[OWN_QUADS][4], top = -FLT_MAX, total = 0.0f;
    fetch(held, k, pitch, 0, end);
    for (int quad = lane; quad < QUADS; quad += LANES) {  // The queries are stored transposed.
        float4 read[4];
        EACH(r, 4) read[r] = quad_of(q + QUERY_AT(sample, min(row + r, queries - 1), head), quad, first < queries);
        asked[quad * 4 + 0][band] = (float4)(read[0].x, read[1].x, read[2].x, read[3].x);
        asked[quad * 4 + 1][band] = (float4)(read[0].y, read[1].y, read[2].y, read[3].y);
        asked[quad * 4 + 2][band] = (float4)(read[0].z, read[1].z, read[2].z, read[3].z);
        asked[quad * 4 + 3][band] = (float4)(read[0].w, read[1].w, read[2].w, read[3].w);
    }
    EACH(n, OWN_QUADS) EACH(r, 4) mixed[n][r] = 0.0f;

    for (int start = 0; start < end; start += TILE) {
        put_in_tile(held, tile);
        barrier(CLK_LOCAL_MEM_FENCE);
        fetch(held, v, pitch, start, end);
        float4 scores[OWN_KEYS], higher = top;
        EACH(j, OWN_KEYS) scores[j] = 0.0f;
        #pragma unroll 4
        for (int quad = 0; quad < QUADS; quad++)
            EACH(j, OWN_KEYS) {
                const float4 key = tile[j * LANES + lane][quad];
                scores[j] += asked[quad * 4 + 0][band] * key.x;
                scores[j] += asked[quad * 4 + 1][band] * key.y;
                scores[j] += asked[quad * 4 + 2][band] * key.z;
                scores[j] += asked[quad * 4 + 3][band] * key.w;
            }
        EACH(j, OWN_KEYS) {
            const int4 is_seen = start + j * LANES + lane < seen;
            scores[j] = select((float4)(-INFINITY), scores[j] * scale, is_seen);
            higher = fmax(higher, scores[j]);
        }
        shares[lane][band] = higher;
        barrier(CLK_LOCAL_MEM_FENCE);

        EACH(other, LANES) higher = fmax(higher, shares[other][band]);
        const float4 shrink = exp(top - higher);
        top = higher, total *= shrink;
        EACH(j, OWN_KEYS) {
            const float4 weight = exp(scores[j] - top);
            weights[j * LANES + lane][band] = weight, total += weight;
        }
        EACH(n, OWN_QUADS)
            mixed[n][0] *= shrink.x, mixed[n][1] *= shrink.y, mixed[n][2] *= shrink.z, mixed[n][3] *= shrink.w;
        put_in_tile(held, tile);
        barrier(CLK_LOCAL_MEM_FENCE);

        fetch(held, k, pitch, start + TILE, end);
        #pragma unroll 8
        for (int key = 0; key < TILE; key++)
            EACH(n, OWN_QUADS) {
                const float4 w = weights[key][band], value = tile[key][min(n * LANES + lane, QUADS - 1)];
                mixed[n][0] += w.x * value, mixed[n][1] += w.y * value;
                mixed[n][2] += w.z * value, mixed[n][3] += w.w * value;
            }
        barrier(CLK_LOCAL_MEM_FENCE);
    }

    shares[lane][band] = total;
    barrier(CLK_LOCAL_MEM_FENCE);
    total = 0.0f;
    EACH(other, LANES) total += shares[other][band];
    const float totals[4] = {total.x, total.y, total.z, total.w};
    EACH(n, OWN_QUADS) EACH(r, 4) {
        const int i = (n * LANES + lane) * 4, count = row + r < queries ? SIZE - i : 0;
        store_quad(output, QUERY_AT(sample, row + r, head) + i, count, SIZE % 4 == 0, mixed[n][r] / DIVISOR(totals[r]));
    }
    barrier(CLK_LOCAL_MEM_FENCE);  // Without it, PoCL can take work-items into a store that they skip.
}
