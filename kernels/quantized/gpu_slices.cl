// A fully connected layer with quantised weights, for a GPU. It grows from unpacked.cl, with each
// neuron's sum shared among 32 lanes, and the scales moved out so that every load is aligned.
//
// slices.h has the layout. A work-group owns NEURONS neurons, and goes through ROWS rows at a time.
#include "blocks.h"
#include "slices.h"

__attribute__((reqd_work_group_size(32, NEURONS, 1)))
kernel void quantized_gpu_slices(global const ELEMENT *x, global const uint *w,
                                 global const half *scales, global const float *bias,
                                 global const float *slope, int activation, global ELEMENT *output,
                                 int rows, int inputs, int neurons, int bias_pitch)
{
    local float shares[NEURONS][ROWS][33];
    const int lane = get_local_id(0), own = get_local_id(1), neuron = get_global_id(1);
    const int pieces = neuron < neurons ? inputs / 8 : 0;

    for (int first = 0; first < rows; first += ROWS) {
        float sums[ROWS] = {0.0f};
        for (int piece = lane; piece < pieces; piece += 32) {
            const float8 weights = piece_of(w, scales, neuron * pieces + piece);
            #pragma unroll
            for (int row = 0; row < ROWS; row++) {
                if (first + row >= rows) continue;
                const int place = (first + row) * inputs + piece * 8;
                sums[row] += dot(weights.lo, load_quad(x, place, 4, true))
                             + dot(weights.hi, load_quad(x, place + 4, 4, true));
            }
        }
        #pragma unroll
        for (int row = 0; row < ROWS; row++) shares[own][row][lane] = sums[row];
        barrier(CLK_LOCAL_MEM_FENCE);

        if (lane < ROWS && first + lane < rows && neuron < neurons) {
            float sum = 0.0f;
            for (int share = 0; share < 32; share++) sum += shares[own][lane][share];
            FINISH(sum, first + lane, neuron);
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }
}
