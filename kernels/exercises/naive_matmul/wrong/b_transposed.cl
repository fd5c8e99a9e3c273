// reason: wrong-values
// says: columns = 2, depth = 2
kernel void naive_matmul(global const float *a, global const float *b, global float *output,
                         int rows, int columns, int depth)
{
    const int column = get_global_id(0), row = get_global_id(1);
    if (row >= rows || column >= columns) return;

    float sum = 0.0f;
    for (int k = 0; k < depth; k++) sum += a[row * depth + k] * b[column * depth + k];
    output[row * columns + column] = sum;
}
