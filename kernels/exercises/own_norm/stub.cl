// x[row * columns + i] / √(mean square + eps) * weight[i]  →  output[row * columns + i]
kernel void own_norm(global const float *x, global const float *weight, global const float *bias,
                     global float *output, int rows, int columns, float eps)
{
    const int row = get_global_id(0);

    // A guard, and two loops.
}
