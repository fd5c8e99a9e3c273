// exp(x[row * columns + i]) / their sum  →  output[row * columns + i]
kernel void safe_softmax(global const float *x, global float *output, int rows, int columns)
{
    const int row = get_global_id(0);
    if (row >= rows) return;
    x += row * columns;

    float top = -INFINITY, sum = 0.0f;
    for (int i = 0; i < columns; i++) top = fmax(top, x[i]);
    for (int i = 0; i < columns; i++) sum += exp(x[i] - top);
    for (int i = 0; i < columns; i++) output[row * columns + i] = exp(x[i] - top) / sum;
}
