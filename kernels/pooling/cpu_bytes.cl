// 8-bit pooling on a CPU at the speed of memory. A window slides along a row, and keeps the totals
// of the columns that it shares with the next. The bytes stay packed in whole registers.
// It grows from blocked.cl.
//
//   columns   0  1  2  3  4        With SIZE_X = 3 and a stride of 2, column 2 is totalled once,
//             └──┬──┘              and serves both windows.
//                   └──┬──┘
//
// For the layout, see packed_windows.h. A work-item owns one row of one plane.
// FRESH: the columns that a window does not share with the one before.
// WIDTH: words in a register.
// AVERAGE, ROUNDING, LOWEST, HIGHEST: see window.h.
#include "cpu_threads.h"
#include "packed_windows.h"

// OpenCL's own vectors stop at 16 lanes.
typedef ELEMENT Singles __attribute__((ext_vector_type(4 * WIDTH)));
typedef ushort Pairs __attribute__((ext_vector_type(2 * WIDTH)));
typedef union { Pairs pairs; Singles bytes; } Register;
#define REGISTERS (32 / WIDTH)  // for a pixel
typedef union { Singles registers[REGISTERS]; ELEMENT bytes[128]; } Limits;
#define FLIP (ushort)(LOWEST < 0 ? 0x8080 : 0)  // adds 128 to a signed byte

// The maxima; or the sums of whole pairs of bytes, and of their upper bytes alone.
typedef struct { Register whole; Pairs upper; } Total;

static inline Total total_of(Pairs cell)
{
    if (AVERAGE) cell ^= FLIP;
    return (Total){{cell}, cell >> 8};
}

static inline Total together(Total a, Total b)
{
    if (AVERAGE) return (Total){{a.whole.pairs + b.whole.pairs}, a.upper + b.upper};
    a.whole.bytes = MAX(a.whole.bytes, b.whole.bytes);
    return a;
}

static inline Total column_total(global const Pairs *top, long pitch)
{
    Total total = total_of(*top);
    #pragma unroll
    for (int i = 1; i < SIZE_Y; i++) total = together(total, total_of(top[i * pitch]));
    return total;
}

// The compiler turns a division by a constant into a product.
static inline Pairs mean_of(Pairs sum)
{
    if (CELLS % 2) return (sum + (ushort)(CELLS / 2)) / (ushort)CELLS;
    const Pairs ties_down = sum + (ushort)(CELLS / 2 - 1);
    const Pairs goes_up = ROUNDING == HALF_EVEN ? ties_down / (ushort)CELLS & (ushort)1
                                                : ((ushort)(-LOWEST * CELLS - 1) - sum) >> 15;
    return (ties_down + goes_up) / (ushort)CELLS;
}

// `count` windows that lie wholly inside the image. `lowest` and `highest` limit each byte, which
// applies the activation and clears the spare slots.
static inline void slide(global const Pairs *x, int2 in, int2 stride, int count,
                         const Singles *lowest, const Singles *highest, global Pairs *output)
{
    const long pitch = in.x * REGISTERS;
    global const char *next_rows = (global const char *)(x + SIZE_Y * pitch);
    Total columns[REGISTERS][SIZE_X];
    #pragma unroll
    for (int r = 0; r < REGISTERS; r++)
        #pragma unroll
        for (int j = FRESH; j < SIZE_X; j++)
            columns[r][j] = column_total(x + (j - FRESH) * REGISTERS + r, pitch);

    for (; count > 0; count--, x += stride.x * REGISTERS, output += REGISTERS) {
        // Asking for the next rows pays on processors with AVX-512, but costs Zen 3 a tenth.
        for (int i = 0; i < (WIDTH == 16 ? MIN(stride.y, SIZE_Y) : 0); i++)
            #pragma unroll
            for (int line = 0; line < 2 * FRESH; line++, next_rows += 64) FETCH_SOON(next_rows);

        #pragma unroll
        for (int r = 0; r < REGISTERS; r++) {
            Total total;
            #pragma unroll
            for (int j = 0; j < SIZE_X; j++) {
                columns[r][j] = j + FRESH < SIZE_X ? columns[r][MIN(j + FRESH, SIZE_X - 1)]
                                                   : column_total(x + j * REGISTERS + r, pitch);
                total = j ? together(total, columns[r][j]) : columns[r][0];
            }
            Register result = total.whole;
            if (AVERAGE)
                result.pairs = (mean_of(result.pairs - (total.upper << 8))
                                | mean_of(total.upper) << 8) ^ FLIP;
            result.bytes = CLAMP(result.bytes, lowest[r], highest[r]);
            STREAM(output + r, result.pairs);
        }
    }
}

JOB void pool_row(global const Words *x, global Words *output, int top, int2 in, int columns,
                  int2 stride, int2 padding, int divisor, int activation, int images, int channels)
{
    Limits lowest, highest;
    for (int i = 0; i < 128; i++) {
        const bool real = i / 32 < images & i % 32 < channels;
        lowest.bytes[i] = real ? ACTIVATE(LOWEST, activation, 1) : 0;
        highest.bytes[i] = real ? ACTIVATE(HIGHEST, activation, 1) : 0;
    }

    const bool plain_row = top >= 0 && top + SIZE_Y <= in.y && (divisor <= 0 || divisor == CELLS);
    for (int column = 0, count; column < columns; column += count) {
        const int left = column * stride.x - padding.x;
        const bool plain = plain_row && left >= 0 && left + SIZE_X <= in.x;
        count = plain ? MIN((in.x - SIZE_X - left) / stride.x + 1, columns - column) : 1;
        if (plain)
            slide((global const Pairs *)(x + (top * in.x + left) * PIECES), in, stride, count,
                  lowest.registers, highest.registers, (global Pairs *)(output + column * PIECES));
        else
            pool_any_window(x, top, left, in, padding, divisor, activation, images, channels, 0,
                            output + column * PIECES);
    }
}

kernel void pooling_cpu_bytes(global const Words *x, global Words *output,
                              int2 in, int2 out, int2 size, int2 stride, int2 padding,
                              int divisor, int rounding, int activation, int batch, int channels)
{
    const int row = get_global_id(1), plane = get_global_id(2), image_blocks = (batch + 3) / 4;
    if (row < out.y)
        pool_row(x + plane * in.y * in.x * PIECES, output + (plane * out.y + row) * out.x * PIECES,
                 row * stride.y - padding.y, in, out.x, stride, padding, divisor, activation,
                 batch - plane % image_blocks * 4, channels - plane / image_blocks * 32);
}
