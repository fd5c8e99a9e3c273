// reason: race
// says: channels = 2
#define STEP 4

kernel void overrun_rows(global const float *product, global const float *bias,
                         global float *output, int rows, int channels)
{
    const int first = get_global_id(0) * STEP, channel = get_global_id(1);
    if (first >= rows) return;

    for (int row = first; row < min(first + STEP, (channels - channel) * rows); row++)
        output[channel * rows + row] = product[min(row, rows - 1) * channels + channel] + bias[channel];
}
