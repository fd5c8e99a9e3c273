// a[row] + b[column]  →  output[?]
kernel void addition_table(global const float *a, global const float *b, global float *output,
                           int columns)
{
    const int column = get_global_id(0), row = get_global_id(1);
    // Where in the flat buffer is this work-item's element?
}
