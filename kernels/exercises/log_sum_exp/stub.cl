// log of the sum of exp(x[row * columns + i])  →  output[row]
kernel void log_sum_exp(global const float *x, global float *output, int rows, int columns)
{
    const int row = get_global_id(0);
    if (row >= rows) return;
    x += row * columns;

    float top = -FLT_MAX, sum = 0.0f;
    for (int i = 0; i < columns; i++) top = fmax(top, x[i]);
    for (int i = 0; i < columns; i++) sum += exp(x[i] - top);
    output[row] = top + log(sum);
}
