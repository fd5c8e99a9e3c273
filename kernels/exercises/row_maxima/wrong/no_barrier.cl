// reason: race
#define GROUP 32

kernel void row_maxima(global const float *x, global float *output, int columns)
{
    local float shelf[GROUP];
    const int row = get_group_id(0), item = get_local_id(0);

    float top = -INFINITY;
    for (int i = item; i < columns; i += GROUP) top = fmax(top, x[row * columns + i]);
    shelf[item] = top;
    for (int reach = GROUP / 2; reach > 0; reach /= 2) {
        if (item < reach) shelf[item] = fmax(shelf[item], shelf[item + reach]);
    }
    if (item == 0) output[row] = shelf[0];
}
