// Where attention's vectors lie. A token's heads are together, as a layer of a model makes them,
// so that a cache of keys can grow at its end.
//
//   q, output: [((sample * queries + query) * heads + head) * SIZE + i]
//   k, v:      [((sample * keys + key) * key_heads + head / (heads / key_heads)) * SIZE + i]
//
// SIZE: the numbers in a head. A query sees the first `past` keys, and as many more as its own
// number plus one. So `past` is 0 for a causal mask, and `keys` for none.
#pragma once
#include "storage.h"

#define QUERY_AT(sample, query, head) ((((sample) * queries + (query)) * heads + (head)) * SIZE)
#define KEY_AT(sample, key, head) \
    ((((sample) * keys + (key)) * key_heads + (head) / (heads / key_heads)) * SIZE)
#define VISIBLE(query) (past + (query) < keys ? past + (query) + 1 : keys)

// If every score is -inf, so that the weights add up to 0, the output is 0 as in PyTorch.
#define DIVISOR(total) ((total) == 0.0f ? 1.0f : (total))

static inline float score_of(global const ELEMENT *query, global const ELEMENT *key, float scale)
{
    float sum = 0.0f;
    for (int i = 0; i < SIZE; i++) sum += LOAD(query, i) * LOAD(key, i);
    return sum * scale;
}
