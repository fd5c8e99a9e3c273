// Tells queries and keys where their token stands, and adds the new keys and values to the cache.
// Numbers i and i + SIZE / 2 of a head are a point, which is turned by an angle that grows with
// the position. The product of two such points then depends only on how far apart they stand.
//
//   fresh[row][queries' heads, then keys', then values'][SIZE]  →  q[row],  k[past + row],  v[past + row]
//   turns[position * SIZE / 2 + i] = (cos, sin)
//
// A work-item owns one point of one head.
kernel void llama_rotate(global const float *fresh, global const float2 *turns, global float *q,
                         global float *k, global float *v, int rows, int past, int heads,
                         int key_heads)
{
    const int i = get_global_id(0) % (SIZE / 2), head = get_global_id(0) / (SIZE / 2);
    const int all = heads + 2 * key_heads;
    for (int row = get_global_id(1); row < rows && head < all; row += get_global_size(1)) {
        global const float *from = fresh + (row * all + head) * SIZE;
        global float *to = q + (row * heads + head) * SIZE;
        float2 turn = turns[(past + row) * (SIZE / 2) + i];
        if (head >= heads) {
            const bool is_value = head >= heads + key_heads;
            to = (is_value ? v : k) + ((past + row) * key_heads + (head - heads) % key_heads) * SIZE;
            if (is_value) turn = (float2)(1.0f, 0.0f);
        }
        const float x = from[i], y = from[i + SIZE / 2];
        to[i] = x * turn.x - y * turn.y;
        to[i + SIZE / 2] = x * turn.y + y * turn.x;
    }
}
