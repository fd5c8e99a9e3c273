// Attention for a few queries, on a GPU. It grows from split_keys.cl. There each work-item mixes
// whole values; here neighbours share one, so that they read it together and wait for it once.
//
//   scoring    item = key                     A work-group owns one head, and every so-manieth
//   mixing     item = slice * QUADS + quad    query. It takes GROUP keys at a time. A slice of
//                                             work-items mixes every SLICES-th of their values,
// with a running softmax of its own, and the slices are then brought to one scale and added.
#define RESULT ELEMENT
#include "gpu_quads.h"
#include "heads.h"

#define QUADS ((SIZE + 3) / 4)
#define SLICES (GROUP / QUADS)
#define QUAD_OF(head, n) load_quad(head, (n) * 4, SIZE - (n) * 4, SIZE % 4 == 0)

typedef struct { float4 shares[SLICES][QUADS]; float scores[GROUP], tops[SLICES], totals[SLICES]; } Board;

// One query, which sees `end` keys that lie `pitch` apart.
__attribute__((always_inline)) static inline
void attend(global const ELEMENT *q, global const ELEMENT *k, global const ELEMENT *v,
            global ELEMENT *output, float scale, int end, int pitch, local Board *board)
{
    const int item = get_local_id(0), slice = item / QUADS, quad = item % QUADS;
    float4 mixed = 0.0f;
    float top = -FLT_MAX, total = 0.0f;
    for (int start = 0; start < end; start += GROUP) {
        if (start + item < end) {
            float4 sums = 0.0f;
            #pragma unroll 16
            for (int n = 0; n < QUADS; n++) sums += QUAD_OF(q, n) * QUAD_OF(k + (start + item) * pitch, n);
            board->scores[item] = (sums.x + sums.y + sums.z + sums.w) * scale;
        }
        barrier(CLK_LOCAL_MEM_FENCE);

        const int count = slice < SLICES ? min(GROUP, end - start) : 0;
        float higher = top;
        for (int key = slice; key < count; key += SLICES) higher = fmax(higher, board->scores[key]);
        const float shrink = exp(top - higher);
        mixed *= shrink, total *= shrink, top = higher;
        #pragma unroll 4
        for (int key = slice; key < count; key += SLICES) {
            const float weight = exp(board->scores[key] - top);
            mixed += weight * QUAD_OF(v + (start + key) * pitch, quad);
            total += weight;
        }
        if (slice < SLICES && quad == 0) board->tops[slice] = top;
        barrier(CLK_LOCAL_MEM_FENCE);
    }

    if (slice < SLICES) {
        float highest = top;
        for (int other = 0; other < SLICES; other++) highest = fmax(highest, board->tops[other]);
        const float shrink = exp(top - highest);
        board->shares[slice][quad] = mixed * shrink;
        if (quad == 0) board->totals[slice] = total * shrink;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    if (slice == 0) {
        mixed = 0.0f, total = 0.0f;
        for (int other = 0; other < SLICES; other++)
            mixed += board->shares[other][quad], total += board->totals[other];
        store_quad(output, quad * 4, SIZE - quad * 4, SIZE % 4 == 0, mixed / DIVISOR(total));
    }
}

__attribute__((reqd_work_group_size(GROUP, 1, 1)))
kernel void attention_gpu_keys(global const ELEMENT *q, global const ELEMENT *k,
                               global const ELEMENT *v, global ELEMENT *output, float scale,
                               int queries, int keys, int heads, int key_heads, int past)
{
    local Board board;
    const int head = get_global_id(1), sample = get_global_id(2), first = KEY_AT(sample, 0, head);
    for (int query = get_group_id(0); query < queries; query += get_num_groups(0)) {
        const int own = QUERY_AT(sample, query, head);
        attend(q + own, k + first, v + first, output + own, scale, VISIBLE(query), key_heads * SIZE, &board);
        barrier(CLK_LOCAL_MEM_FENCE);
    }
}
