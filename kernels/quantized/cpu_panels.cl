// A fully connected layer with quantised weights, for a CPU. It grows from integer_dots.cl. The
// weights are packed so that each slot of a vector is a neuron, and nothing is summed across slots.
//
//   neuron     0          1        …      7
//          ┌────────┬────────┬───┬────────┐   One vector has 4 levels of each of 8 neurons, and meets
//   k      │0 1 2 3 │0 1 2 3 │ … │0 1 2 3 │   the same 4 bytes of x in every slot. A block is 8 such
//          └────────┴────────┴───┴────────┘   vectors, or with 4 BITS, 4 whose bytes each hold two.
//
//   w[(neuron / 8 * blocks + block) * BITS + vector],  scales[(neuron / 8 * blocks + block) * 8 + neuron % 8]
//
// With 16 BITS, w is halves, as [(neuron / 8 * inputs + k) * 8 + neuron % 8], and x stays as it is.
// A work-item is a thread, which first quantises x for itself, into `own`. A job is STRIP panels of
// 8 neurons, taken ROWS rows at a time. bias and slope are padded to whole panels.
#include "activation.h"
#include "cpu_rows.h"

#define STRIP 4

// 32 inputs. `total` is their sum, with which the 8 that q4_0 adds to each level is taken off.
typedef struct { int levels[8]; float scale, total; } Block;

#if CLANG_BUILTINS
#define CONVERT(vector, type) __builtin_convertvector(vector, type)
#else
#define CONVERT(vector, type) convert_##type(vector)
#endif

#if CLANG_BUILTINS && defined(__AVX2__) && !TRACED
// AVX2 multiplies unsigned bytes by signed ones, and adds each pair of products into a short.
typedef char Bytes __attribute__((vector_size(32)));
typedef short Shorts __attribute__((vector_size(32)));
typedef int Ints __attribute__((vector_size(32)));
#define AS(type, value) __builtin_astype(value, type)
#define PAIRS(a, b) __builtin_ia32_pmaddubsw256(AS(Bytes, a), AS(Bytes, b))
#define WIDENED(pairs) AS(int8, __builtin_ia32_pmaddwd256(AS(Shorts, pairs), AS(Shorts, (short16)1)))
#define SIGNED_AS(a, b) __builtin_ia32_psignb256(AS(Bytes, a), AS(Bytes, b))

// A whole block of 4-bit products fits in the shorts. An 8-bit level first hands its sign to x.
static inline int8 add_dots(int8 dots, int8 w, int8 x)
{
    if (BITS == 4) return AS(int8, AS(Shorts, dots) + PAIRS(w, x));
    return dots + WIDENED(PAIRS(SIGNED_AS(w, w), SIGNED_AS(x, w)));
}
#define FINISHED_DOTS(dots) (BITS == 4 ? WIDENED(dots) : (dots))
#else
static inline int8 add_dots(int8 dots, int8 w, int8 x)
{
    #pragma unroll
    for (int shift = 0; shift < 32; shift += 8) dots += (w << shift >> 24) * (x << shift >> 24);
    return dots;
}
#define FINISHED_DOTS(dots) (dots)
#endif

JOB void quantize(global const ELEMENT *x, global Block *own, int blocks)
{
    for (int block = 0; block < blocks; block++, own++) {
        float8 values[4], tops = 0.0f, totals = 0.0f;
        #pragma unroll
        for (int n = 0; n < 4; n++) {
            values[n] = LOAD_N(8, x, block * 32 + n * 8);
            tops = MAX(as_float8(as_int8(values[n]) & 0x7fffffff), tops);
        }
        const float top = greatest_of(tops), gain = top > 1e-36f ? 127 / top : 0.0f;
        #pragma unroll
        for (int n = 0; n < 4; n++) {
            const float8 rounded = values[n] * gain + ROUNDER;
            ((global char8 *)own->levels)[n] = CONVERT(as_int8(rounded), char8);
            totals += rounded - ROUNDER;
        }
        own->total = sum_of(totals) * (top / 127);
        own->scale = top / 127 + 0.0f * own->total;  // NaN if any input is
    }
}

// `count` is known when compiling: ROWS or 1.
ALWAYS_INLINE void multiply(const int count, global const ELEMENT *x, global const Block *own,
                            global const int8 *w, global const half *scales, int inputs, float8 *sums)
{
#if BITS == 16
    // Two or four chains of sums for each row, so that no multiplication waits for the last.
    const int chains = count == 1 ? 4 : 2;
    float8 parts[ROWS][4] = {{(float8)0.0f}};
    for (long k = 0; k < inputs; k += chains)
        #pragma unroll
        for (int n = 0; n < chains; n++) {
            const float8 weights = LOAD_N_half(8, (global const half *)w + (k + n) * 8);
            #pragma unroll
            for (int row = 0; row < count; row++) parts[row][n] += weights * LOAD(x + row * inputs, k + n);
        }
    #pragma unroll
    for (int row = 0; row < count; row++)
        sums[row] = (parts[row][0] + parts[row][1]) + (parts[row][2] + parts[row][3]);
#else
    const long blocks = inputs / 32;
    #pragma unroll
    for (int row = 0; row < count; row++) sums[row] = 0.0f;
    for (long block = 0; block < blocks; block++, own++, w += BITS) {
        int8 dots[ROWS] = {(int8)0};
        #pragma unroll
        for (int line = 0; line < BITS; line += 2) FETCH_SOON(w + line + 64);
        #pragma unroll
        for (int n = 0; n < 8; n++) {
            const int8 levels = BITS == 8 ? w[n] : w[n % 4] >> (n / 4 * 4) & 0x0f0f0f0f;
            #pragma unroll
            for (int row = 0; row < count; row++)
                dots[row] = add_dots(dots[row], levels, (int8)own[row * blocks].levels[n]);
        }
        const float8 scale = LOAD_N_half(8, scales + block * 8);
        #pragma unroll
        for (int row = 0; row < count; row++) {
            const float8 dot = CONVERT(FINISHED_DOTS(dots[row]), float8) * own[row * blocks].scale;
            sums[row] += scale * (BITS == 4 ? dot - 8 * own[row * blocks].total : dot);
        }
    }
#endif
}

JOB void do_panel(int panel, global const ELEMENT *x, global const Block *own, global const int8 *w,
                  global const half *scales, global const float *bias, global const float8 *slope,
                  int activation, global ELEMENT *output, int rows, int inputs, int neurons,
                  int bias_pitch)
{
    const int blocks = inputs / 32, neuron = panel * 8;
    w += panel * blocks * BITS, scales += BITS == 16 ? 0 : panel * blocks * 8;
    for (int first = 0, count; first < rows; first += count) {
        float8 sums[ROWS];
        count = rows - first >= ROWS ? ROWS : 1;
        global const Block *bytes = own + (BITS == 16 ? 0 : first * blocks);
        if (count == ROWS) multiply(ROWS, x + first * inputs, bytes, w, scales, inputs, sums);
        else multiply(1, x + first * inputs, bytes, w, scales, inputs, sums);
        for (int row = first; row < first + count; row++) {
            const float8 values = sums[row - first] + LOAD_N_float(8, bias + row * bias_pitch + neuron);
            store_ragged(output, row * neurons + neuron, neurons - neuron,
                         ACTIVATE(values, activation, slope[panel]));
        }
    }
}

kernel void quantized_cpu_panels(global const ELEMENT *x, global const int8 *w,
                                 global const half *scales, global const float *bias,
                                 global const float8 *slope, int activation, global ELEMENT *output,
                                 int rows, int inputs, int neurons, int bias_pitch,
                                 global float *scratch, volatile global int *tallies)
{
    const int panels = (neurons + 7) / 8, blocks = BITS == 16 ? 0 : rows * (inputs / 32);
    Jobs jobs = take_seat(rows ? (panels + STRIP - 1) / STRIP : 0, tallies);
    global Block *own = (global Block *)scratch + jobs.seat * blocks;
    for (int job, started = 0; (job = next_job(&jobs, tallies)) >= 0; started = 1) {
        if (!started) quantize(x, own, blocks);
        for (int panel = job * STRIP; panel < MIN(job * STRIP + STRIP, panels); panel++)
            do_panel(panel, x, own, w, scales, bias, slope, activation, output, rows, inputs,
                     neurons, bias_pitch);
    }
}
