// RMS norm and layer norm, straight from the definition.
//
//   output[row * columns + i] = (x[row * columns + i] - mean) / √(variance + eps) * weight[i] + bias[i]
//
// A work-item owns one row.
// CENTRED: 1 for a layer norm. An RMS norm takes the mean to be 0, and its bias is zeros.
#include "storage.h"

kernel void norm_naive(global const ELEMENT *x, global const float *weight, global const float *bias,
                       global ELEMENT *output, int rows, int columns, float eps)
{
    const int row = get_global_id(0);
    if (row >= rows || columns == 0) return;
    x += row * columns, output += row * columns;

    // Counting from the first element keeps a large mean from drowning small differences.
    const float origin = CENTRED ? LOAD(x, 0) : 0.0f;
    float mean = 0.0f, squares = 0.0f;
    for (int i = 0; CENTRED && i < columns; i++) mean += (LOAD(x, i) - origin) / columns;
    for (int i = 0; i < columns; i++) {
        const float distance = LOAD(x, i) - origin - mean;
        squares += distance * distance;
    }
    const float scale = rsqrt(squares / columns + eps);
    for (int i = 0; i < columns; i++)
        STORE(output, i, (LOAD(x, i) - origin - mean) * scale * weight[i] + bias[i]);
}
