// A fully connected layer for a CPU. With a small batch its speed is that of reading the weights,
// so they are packed to be read once, from start to end. Several streams at once are no faster.
// It grows from matmul/panels.cl, with the panels packed once, on the host.
//
//                           PANEL neurons
//                         w │   panel   │  panel  │ …
//            inputs         ├───────────┼─────────┤
//   ROWS │     x     │  →   │   sums    │         │     One job's sums stay in registers.
//
//   x[sample * inputs + k]  ·  w[(neuron / PANEL * inputs + k) * PANEL + neuron % PANEL]
//     →  output[sample * neurons + neuron]
//
// A job is one panel of neurons, for one group of ROWS samples.
// bias and slope are padded to whole panels.
// WIDTH, ROWS, VECTORS, PANEL: see cpu_registers.h.  Jobs, seats and tallies: see cpu_threads.h.
#include "activation.h"
#include "cpu_registers.h"

#define LINES ((PANEL + 15) / 16)  // of the cache, that one step reads

static inline void multiply(global const ELEMENT *x, int count, int inputs, global const Vector *w,
                            global float *room, Upcoming upcoming, Sums *sums)
{
    // Samples past the end repeat the last one, and are not stored.
    global const float *samples[ROWS];
    #pragma unroll
    for (int row = 0; row < ROWS; row++)
        samples[row] = PASTE(widened_, ELEMENT)(x + MIN(row, count - 1) * inputs, inputs, room + row * inputs);

    clear(sums);
    #pragma unroll 2
    for (long k = 0; k < inputs; k++) {
        const Factors factors = load_factors(w + k * VECTORS);
        #pragma unroll
        for (int row = 0; row < ROWS; row++)
            multiply_add(sums->at[row], samples[row][k], &factors);
        // For one sample, the processor's own guesses are better.
        #pragma unroll
        for (int line = 0; line < (ROWS > 1 ? LINES : 0); line++) fetch_more(&upcoming);
    }
}

JOB void do_job(int panel, int group, global const ELEMENT *x, global const Vector *w,
                global const Vector *bias, global const Vector *slope, int activation,
                global ELEMENT *output, global float *room, int batch, int inputs, int neurons)
{
    global const Vector *own = w + panel * inputs * VECTORS;
    // Each group asks for its share of the next panel. A lone one asks just ahead of itself.
    const Upcoming upcoming = batch <= ROWS ? (Upcoming){(global const float *)own + 1024, 16}
        : upcoming_share(own + inputs * VECTORS, inputs * PANEL, group, (batch + ROWS - 1) / ROWS,
                         inputs * LINES);
    Sums sums;
    multiply(x + group * ROWS * inputs, batch - group * ROWS, inputs, own, room, upcoming, &sums);

    const Sums spilled = sums;  // so that the loops below may index it
    for (int row = 0; row < MIN(ROWS, batch - group * ROWS); row++)
        for (int v = 0; v < VECTORS; v++) {
            const int block = panel * VECTORS + v, neuron = block * WIDTH;
            const Vector values = spilled.at[row][v] + bias[block];
            store_ragged(output, (group * ROWS + row) * neurons + neuron, neurons - neuron,
                         ACTIVATE(values, activation, slope[block]));
        }
}

kernel void linear_cpu_panels(global const ELEMENT *x, global const Vector *w,
                              global const Vector *bias, global const Vector *slope, int activation,
                              global ELEMENT *output, global float *room,
                              volatile global int *tallies, int batch, int inputs, int neurons)
{
    const int groups = (batch + ROWS - 1) / ROWS;
    Jobs jobs = take_seat((neurons + PANEL - 1) / PANEL * groups, tallies);
    if (sizeof(ELEMENT) == 2) room += jobs.seat * ROWS * inputs;
    for (int job; (job = next_job(&jobs, tallies)) >= 0;)
        do_job(job / groups, job % groups, x, w, bias, slope, activation, output, room, batch,
               inputs, neurons);
}
