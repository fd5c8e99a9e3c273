// reason: over-budget
// says: read twice
kernel void column_spread(global const float *x, global float *output, int rows,
                          int columns)
{
    const int column = get_global_id(0);
    if (column >= columns) return;

    float highest = -INFINITY, lowest = INFINITY;
    for (int row = 0; row < rows; row++) {
        const float value = x[row * columns + column];
        highest = fmax(highest, value);
        lowest = fmin(lowest, x[row * columns + column]);
    }
    output[column] = highest - lowest;
}
