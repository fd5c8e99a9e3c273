// x[i] - x[the first of its work-group]  →  output[i]
kernel void minus_first(global const float *x, global float *output)
{
    const int i = get_global_id(0);
    // Which element is the first of this work-item's group?
}
