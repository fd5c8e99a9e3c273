// reason: uninitialised
kernel void row_totals(global const float *x, global float *output, int columns)
{
    const int row = get_global_id(0);
    float sum;
    for (int column = 0; column < columns; column++) sum += x[row * columns + column];
    output[row] = sum;
}
