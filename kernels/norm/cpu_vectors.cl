// RMS norm and layer norm for a CPU. It is naive.cl on whole vectors, with the row in the cache.
//
//   x[row * columns + i]  →  output[row * columns + i]
//
// A work-item is a thread, and a job is `share` rows. weight and bias are padded to whole vectors.
// WIDTH: floats in a register.  CENTRED: as in naive.cl.
#include "cpu_rows.h"

JOB void normalize_row(global const ELEMENT *x, global const Vector *weight, global const Vector *bias,
                       global ELEMENT *output, int columns, float eps)
{
    const int whole = columns / WIDTH * WIDTH, left = columns - whole;
    const float origin = CENTRED ? LOAD(x, 0) : 0.0f;
    const Vector rest = load_rest(x + whole, left, origin) - origin;

    Vector sums = rest;
    for (int i = 0; CENTRED && i < whole; i += WIDTH) sums += LOAD_N(WIDTH, x, i) - origin;
    const float mean = CENTRED ? sum_of(sums) / columns : 0.0f;

    Lanes last = {rest - mean};
    for (int i = left; i < WIDTH; i++) last.lane[i] = 0.0f;
    Vector squares = last.whole * last.whole;
    for (int i = 0; i < whole; i += WIDTH) {
        const Vector distances = LOAD_N(WIDTH, x, i) - origin - mean;
        squares += distances * distances;
    }
    const float scale = rsqrt(sum_of(squares) / columns + eps);

    for (int i = 0; i < whole; i += WIDTH)
        STORE_N(WIDTH, output, i, (LOAD_N(WIDTH, x, i) - origin - mean) * scale * *weight++ + *bias++);
    if (left) store_ragged(output, whole, left, last.whole * scale * *weight + *bias);
}

kernel void norm_cpu_vectors(global const ELEMENT *x, global const Vector *weight,
                             global const Vector *bias, global ELEMENT *output, int rows, int columns,
                             float eps, int share, volatile global int *tallies)
{
    Jobs jobs = take_seat((rows + share - 1) / share, tallies);
    for (int job; (job = next_job(&jobs, tallies)) >= 0;)
        for (int row = job * share; row < MIN(job * share + share, rows); row++)
            normalize_row(x + row * columns, weight, bias, output + row * columns, columns, eps);
}
