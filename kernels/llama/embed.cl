// Looks up each token's vector.
//
//   table[ids[row] * width + i]  →  output[row * width + i]
//
// Here and in the kernels beside it, the grid stays the same however many rows there are. So a
// work-item owns its place in every so-manieth row.
kernel void llama_embed(global const int *ids, global const half *table, global float *output,
                        int rows, int width)
{
    const int i = get_global_id(0);
    for (int row = get_global_id(1); row < rows && i < width; row += get_global_size(1))
        output[row * width + i] = vload_half(ids[row] * width + i, table);
}
