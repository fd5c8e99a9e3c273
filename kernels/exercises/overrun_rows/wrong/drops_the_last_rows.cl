// reason: unwritten
// says: rows = 1
#define STEP 4

kernel void overrun_rows(global const float *product, global const float *bias,
                         global float *output, int rows, int channels)
{
    const int first = get_global_id(0) * STEP, channel = get_global_id(1);
    if (first + STEP > rows) return;

    for (int row = first; row < min(first + STEP, rows); row++)
        output[channel * rows + row] = product[row * channels + channel] + bias[channel];
}
