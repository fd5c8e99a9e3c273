// Turn a product's right operand so that the summed axis is innermost, as tensor cores need it for
// TF32, and round it to TF32 on the way.
//
//   b[k * columns + column]  →  turned[column * pitch + k], with zeros from k = depth on
//
// A work-group of 32 × 4 owns a square of 32, which passes through local memory so that both its
// reads and its writes are coalesced.

kernel void matmul_gpu_transpose(global const uint *b, global uint *turned, int depth, int columns,
                                 int pitch)
{
    local uint square[32][33];  // The spare word starts each row in another bank.
    const int x = get_local_id(0), y = get_local_id(1);
    const int left = get_group_id(0) * 32, top = get_group_id(1) * 32;

    #pragma unroll
    for (int i = 0; i < 32; i += 4) {
        const int k = top + y + i;
        square[y + i][x] = k < depth && left + x < columns ? b[k * columns + left + x] : 0;
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    #pragma unroll
    for (int i = 0; i < 32; i += 4) {
        const int column = left + y + i;
        const uint bits = square[x][y + i];
        // Half a step more, since the tensor cores round down. It must not make anything infinite.
        const uint rounded = (bits & 0x7fffffff) < 0x7f7ff000 ? bits + 0x1000 : bits;
        if (column < columns && top + x < pitch) turned[column * pitch + top + x] = rounded & ~0x1fff;
    }
}
