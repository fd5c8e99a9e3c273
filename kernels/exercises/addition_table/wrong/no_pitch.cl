// reason: race
kernel void addition_table(global const float *a, global const float *b, global float *output,
                           int columns)
{
    const int column = get_global_id(0), row = get_global_id(1);
    output[row + column] = a[row] + b[column];
}
