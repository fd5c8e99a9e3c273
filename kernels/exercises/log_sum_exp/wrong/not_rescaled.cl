// reason: wrong-values
kernel void log_sum_exp(global const float *x, global float *output, int rows, int columns)
{
    const int row = get_global_id(0);
    if (row >= rows) return;
    x += row * columns;

    float top = -FLT_MAX, sum = 0.0f;
    for (int i = 0; i < columns; i++) {
        const float value = x[i], higher = fmax(top, value);
        sum = sum + exp(value - higher);
        top = higher;
    }
    output[row] = top + log(sum);
}
