// reason: wrong-values
// says: rows = 1
kernel void column_spread(global const float *x, global float *output, int rows,
                          int columns)
{
    const int column = get_global_id(0);
    if (column >= columns) return;

    float highest = 0, lowest = INFINITY;
    for (int row = 0; row < rows; row++) {
        const float value = x[row * columns + column];
        highest = fmax(highest, value);
        lowest = fmin(lowest, value);
    }
    output[column] = highest - lowest;
}
