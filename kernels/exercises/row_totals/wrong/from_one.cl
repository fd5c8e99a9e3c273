// reason: wrong-values
kernel void row_totals(global const float *x, global float *output, int columns)
{
    const int row = get_global_id(0);
    float sum = 0.0f;
    for (int column = 1; column < columns; column++) sum += x[row * columns + column];
    output[row] = sum;
}
