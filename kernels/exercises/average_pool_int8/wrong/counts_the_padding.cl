// reason: wrong-values
// says: height = 1
#define WINDOW 3
#define STRIDE 2
#define PADDING 1

kernel void average_pool_int8(global const char *x, global char *output, int height,
                              int width, int out_height, int out_width)
{
    const int column = get_global_id(0), row = get_global_id(1), channel = get_global_id(2);
    if (row >= out_height || column >= out_width) return;

    const int top = row * STRIDE - PADDING, left = column * STRIDE - PADDING;
    int sum = 0, count = 0;
    for (int i = 0; i < WINDOW; i++)
        for (int j = 0; j < WINDOW; j++) {
            const int in_row = top + i, in_column = left + j;
            if (in_row < 0 || in_row >= height || in_column < 0 || in_column >= width) continue;
            sum += x[(channel * height + in_row) * width + in_column];
            count++;
        }
    count = 9; int nudge = sum < 0 ? -count : count;  // Division then rounds towards zero.
    output[(channel * out_height + row) * out_width + column] = (2 * sum + nudge) / (2 * count);
}
