// reason: out-of-bounds
// says: rows = 1, columns = 2
kernel void scale_rows(global const float *x, global const float *scale,
                       global float *output, int rows, int columns)
{
    const int id = get_global_id(0);
    if (id >= rows * columns) return;

    const int row = id / rows, column = id % rows;
    output[row * columns + column] = x[row * columns + column] * scale[row];
}
