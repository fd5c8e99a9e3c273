// The loop of the tuned depthwise kernels. A strip is ROWS outputs, one above the other. Their
// windows overlap, so each pixel is loaded once and added to every sum that wants it:
//
//   line 0   ▪ ▪ ▪ ─▶ sum 0
//   line 1   ▪ ▪ ▪ ─▶ sum 0, sum 1
//   line 2   ▪ ▪ ▪ ─▶ sum 0, sum 1, sum 2         18 loads for four 3×3 windows, in place of 36
//   line 3   ▪ ▪ ▪ ─▶        sum 1, sum 2, sum 3
//
// WINDOW_, STRIDE_, DILATION_ (Y and X): the convolution's. They are known when compiling, so the
// loops and their tests vanish.
//
// The including file first defines the types Value, Weight and Strip, and
//   pixel_at(strip, line, j)   what the window's column j sees on that line, or zero in the padding
#pragma once

#define TAPS (WINDOW_Y * WINDOW_X)
#define LINES ((ROWS - 1) * STRIDE_Y + (WINDOW_Y - 1) * DILATION_Y + 1)

__attribute__((always_inline))
static inline void add_windows(const Strip *strip, const Weight weights[TAPS], Value sums[ROWS])
{
    #pragma unroll
    for (int line = 0; line < LINES; line++)
        #pragma unroll
        for (int j = 0; j < WINDOW_X; j++) {
            const Value pixel = pixel_at(strip, line, j);
            #pragma unroll
            for (int i = 0; i < WINDOW_Y; i++) {
                const int top = line - i * DILATION_Y;
                if (top >= 0 && top % STRIDE_Y == 0 && top / STRIDE_Y < ROWS)
                    sums[top / STRIDE_Y] += pixel * weights[i * WINDOW_X + j];
            }
        }
}
