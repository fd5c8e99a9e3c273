// the greatest of x[row * columns + i]  →  output[row]
#define GROUP 32

kernel void row_maxima(global const float *x, global float *output, int columns)
{
    local float shelf[GROUP];
    const int row = get_group_id(0), item = get_local_id(0);

    // Your own share first, and then a tree.
}
