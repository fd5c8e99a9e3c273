// A fully connected layer with quantised weights, for a CPU. It grows from integer_dots.cl. The
// weights are packed so that each slot of a vector is a neuron, and nothing is summed across slots.
//
//   neuron     0          1        …  WIDTH - 1
//          ┌────────┬────────┬───┬────────┐   One vector has 4 levels of each neuron of a panel, and
//   k      │0 1 2 3 │0 1 2 3 │ … │0 1 2 3 │   meets the same 4 bytes of x in every slot. A block is 8
//          └────────┴────────┴───┴────────┘   such vectors, or with 4 BITS, 4 whose bytes hold two.
//
//   w[(panel * blocks + block) * BITS + vector],  scales[(panel * blocks + block) * WIDTH + slot]
//
// With 16 BITS, w is halves, as [(panel * inputs + k) * WIDTH + slot], and x stays as it is.
// A work-item is a thread, which first quantises x for itself, into `own`. A job is STRIP panels,
// taken TOKENS rows at a time. bias and slope are padded to whole panels.  WIDTH: 8 or 16.
#include "activation.h"
#include "cpu_rows.h"
#include "cpu_dots.h"

#define STRIP (32 / WIDTH)
#define TOKENS (WIDTH / 2)  // The wider registers are also twice as many.
#define AHEAD (2048 / (int)sizeof(Words))

typedef char Levels __attribute__((ext_vector_type(WIDTH), aligned(4)));

// 32 inputs. `excess` is what their dot product gains because each level has RAISED added to it.
typedef struct { int levels[8]; float scale; int excess; } Block;

JOB void quantize(global const ELEMENT *x, global Block *own, int blocks)
{
    for (int block = 0; block < blocks; block++, own++) {
        Vector values[32 / WIDTH], tops = 0.0f, totals = 0.0f;
        #pragma unroll
        for (int n = 0; n < 32 / WIDTH; n++) {
            values[n] = LOAD_N(WIDTH, x, block * 32 + n * WIDTH);
            tops = MAX(AS_SLOTS(float, AS_SLOTS(int, values[n]) & 0x7fffffff), tops);
        }
        const float top = greatest_of(tops), gain = top > 1e-36f ? 127 / top : 0.0f;
        #pragma unroll
        for (int n = 0; n < 32 / WIDTH; n++) {
            const Vector rounded = values[n] * gain + ROUNDER;
            ((global Levels *)own->levels)[n] = CONVERTED(char, AS_SLOTS(int, rounded));
            totals += rounded - ROUNDER;
        }
        const float total = sum_of(totals);
        own->excess = total == total ? RAISED * (int)total : 0;
        own->scale = top / 127 + 0.0f * total;  // NaN if any input is
    }
}

// `count` is TOKENS or 1, but only once this is inlined, and the loops are unrolled before that.
#define EACH_ROW _Pragma("unroll") for (int row = 0; row < TOKENS; row++) if (row < count)

ALWAYS_INLINE void sum_rows(const int count, global const ELEMENT *x, global const Block *own,
                            global const Words *w, global const half *scales, int inputs, Vector *sums)
{
#if BITS == 16
    // Two or four chains of sums for each row, so that no multiplication waits for the last.
    const int chains = count == 1 ? 4 : 2;
    Vector parts[TOKENS][4] = {{(Vector)0.0f}};
    for (long k = 0; k < inputs; k += chains) {
        FETCH_SOON(w + k / 2 + AHEAD);
        FETCH_SOON(w + k / 2 + AHEAD + 1);
        #pragma unroll
        for (int n = 0; n < 4; n++) {
            if (n >= chains) continue;
            const Vector weights = LOAD_N_half(WIDTH, (global const half *)w + (k + n) * WIDTH);
            EACH_ROW parts[row][n] += weights * LOAD(x + row * inputs, k + n);
        }
    }
    EACH_ROW
        sums[row] = (parts[row][0] + parts[row][1]) + (parts[row][2] + parts[row][3]);
#else
    const long blocks = inputs / 32;
    EACH_ROW sums[row] = 0.0f;
    for (long block = 0; block < blocks; block++, own++, w += BITS, scales += WIDTH) {
        Words dots[TOKENS] = {(Words)0};
        #pragma unroll
        for (int line = 0; line < BITS; line += 16 / WIDTH) FETCH_SOON(w + line + AHEAD);
        FETCH_SOON(scales + AHEAD / BITS * WIDTH);
        #pragma unroll
        for (int n = 0; n < 8; n++) {
            const Words levels = BITS == 8 ? w[n] : w[n % 4] >> (n / 4 * 4) & 0x0f0f0f0f;
            EACH_ROW
                dots[row] = add_dots(dots[row], levels, (Words)own[row * blocks].levels[n]);
        }
        const Vector scale = LOAD_N_half(WIDTH, scales);
        EACH_ROW {
            const Words dot = finished_dots(dots[row]) - (RAISED ? own[row * blocks].excess : 0);
            sums[row] += CONVERTED(float, dot) * (own[row * blocks].scale * scale);
        }
    }
#endif
}

// output = activation(x · wᵀ + bias), for the neurons of one panel. bias may be null.
JOB void multiply_panel(int panel, global const ELEMENT *x, global const Block *own,
                        global const Words *w, global const half *scales, global const float *bias,
                        global const Vector *slope, int activation, global ELEMENT *output, int rows,
                        int inputs, int neurons, int bias_pitch)
{
    const int blocks = inputs / 32, neuron = panel * WIDTH;
    w += panel * blocks * BITS, scales += BITS == 16 ? 0 : panel * blocks * WIDTH;
    for (int first = 0, count; first < rows; first += count) {
        Vector sums[TOKENS];
        count = rows - first >= TOKENS ? TOKENS : 1;
        global const Block *bytes = own + (BITS == 16 ? 0 : first * blocks);
        if (count == TOKENS) sum_rows(TOKENS, x + first * inputs, bytes, w, scales, inputs, sums);
        else sum_rows(1, x + first * inputs, bytes, w, scales, inputs, sums);
        for (int row = first; row < first + count; row++) {
            Vector values = sums[row - first];
            if (bias) values += LOAD_N_float(WIDTH, bias + row * bias_pitch + neuron);
            store_ragged(output, row * neurons + neuron, neurons - neuron,
                         ACTIVATE(values, activation, slope[panel]));
        }
    }
}

kernel void quantized_cpu_panels(global const ELEMENT *x, global const Words *w,
                                 global const half *scales, global const float *bias,
                                 global const Vector *slope, int activation, global ELEMENT *output,
                                 int rows, int inputs, int neurons, int bias_pitch,
                                 global float *scratch, volatile global int *tallies)
{
    const int panels = (neurons + WIDTH - 1) / WIDTH, blocks = BITS == 16 ? 0 : rows * (inputs / 32);
    Jobs jobs = take_seat(rows ? (panels + STRIP - 1) / STRIP : 0, tallies);
    global Block *own = (global Block *)scratch + jobs.seat * blocks;
    for (int job, started = 0; (job = next_job(&jobs, tallies)) >= 0; started = 1) {
        if (!started) quantize(x, own, blocks);
        for (int panel = job * STRIP; panel < MIN(job * STRIP + STRIP, panels); panel++)
            multiply_panel(panel, x, own, w, scales, bias, slope, activation, output, rows, inputs,
                           neurons, bias_pitch);
    }
}
