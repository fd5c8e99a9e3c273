// reason: wrong-values
kernel void steady_variance(global const float *x, global float *output, int rows, int columns)
{
    const int row = get_global_id(0);
    if (row >= rows) return;
    x += row * columns;

    float mean = 0.0f, squares = 0.0f;
    for (int i = 0; i < columns; i++) {
        const float value = x[i], before = value - mean;
        mean += before / (i + 1);
        squares += before * before;
    }
    output[row] = squares / columns;
}
