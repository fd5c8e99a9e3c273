// reason: out-of-bounds
// says: rows = 2, columns = 1
kernel void add_row(global const float *x, global const float *bias, global float *output,
                    int rows, int columns)
{
    const int column = get_global_id(0), row = get_global_id(1);
    if (row >= rows || column >= columns) return;

    output[row * columns + column] = x[row * columns + column] + bias[row];
}
