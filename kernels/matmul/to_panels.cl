// Copies a matrix into panels, for panels.cl. A panel is WIDTH lines (rows of a, or columns of b),
// stored so that the WIDTH numbers of each k lie together.
//
//   matrix[line * line_step + k * k_step]  →  panels[(line / WIDTH * depth + k) * WIDTH + line % WIDTH]
//
// A work-item owns one k of one panel. Lines past the last are zeros.
#include "storage.h"

kernel void matmul_to_panels(global const ELEMENT *matrix, global float *panels,
                             int lines, int depth, int line_step, int k_step)
{
    const int k = get_global_id(0), panel = get_global_id(1);
    if (k >= depth) return;

    for (int i = 0; i < WIDTH; i++) {
        const int line = panel * WIDTH + i;
        panels[(panel * depth + k) * WIDTH + i] =
            line < lines ? LOAD(matrix, line * line_step + k * k_step) : 0.0f;
    }
}
