// Softmax for a CPU. It is naive.cl on whole vectors: a row stays in the cache between its three
// passes, so the time goes on exp and not on reading.
//
//   x[row * columns + i]  →  output[row * columns + i]
//
// A work-item is a thread, and a job is `share` rows.  WIDTH: floats in a register.
#include "cpu_rows.h"

JOB void softmax_row(global const ELEMENT *x, global ELEMENT *output, int columns)
{
    const int whole = columns / WIDTH * WIDTH;
    const Vector rest = load_rest(x + whole, columns - whole, -INFINITY);

    Vector tops = rest;
    for (int i = 0; i < whole; i += WIDTH) tops = MAX(LOAD_N(WIDTH, x, i), tops);
    const float top = greatest_of(tops);

    // Floats can wait in the output, which saves the second exp. Halves would lose digits there.
    const bool waits = sizeof(ELEMENT) == 4;
    const Vector last = exp_of_negative(rest - top);
    Vector sums = last;
    for (int i = 0; i < whole; i += WIDTH) {
        const Vector weights = exp_of_negative(LOAD_N(WIDTH, x, i) - top);
        if (waits) STORE_N(WIDTH, output, i, weights);
        sums += weights;
    }
    const float inverse = 1.0f / sum_of(sums);

    for (int i = 0; i < whole; i += WIDTH) {
        const Vector weights =
            waits ? LOAD_N(WIDTH, output, i) : exp_of_negative(LOAD_N(WIDTH, x, i) - top);
        STORE_N(WIDTH, output, i, weights * inverse);
    }
    store_ragged(output, whole, columns - whole, last * inverse);
}

kernel void softmax_cpu_vectors(global const ELEMENT *x, global ELEMENT *output, int rows,
                                int columns, int share, volatile global int *tallies)
{
    Jobs jobs = take_seat((rows + share - 1) / share, tallies);
    for (int job; (job = next_job(&jobs, tallies)) >= 0;)
        for (int row = job * share; row < MIN(job * share + share, rows); row++)
            softmax_row(x + row * columns, output + row * columns, columns);
}
