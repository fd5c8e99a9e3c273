// x[row * columns + column], summed over column  →  output[row]
kernel void row_totals(global const float *x, global float *output, int columns)
{
    const int row = get_global_id(0);
    // A variable, a loop, and one write.
}
