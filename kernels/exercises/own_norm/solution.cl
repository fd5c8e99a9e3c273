// x[row * columns + i] / √(mean square + eps) * weight[i]  →  output[row * columns + i]
kernel void own_norm(global const float *x, global const float *weight, global const float *bias,
                     global float *output, int rows, int columns, float eps)
{
    const int row = get_global_id(0);
    if (row >= rows) return;
    x += row * columns;

    float squares = 0.0f;
    for (int i = 0; i < columns; i++) squares += x[i] * x[i];
    const float scale = rsqrt(squares / columns + eps);
    for (int i = 0; i < columns; i++) output[row * columns + i] = x[i] * scale * weight[i];
}
