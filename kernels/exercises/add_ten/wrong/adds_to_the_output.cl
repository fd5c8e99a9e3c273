// reason: uninitialised
kernel void add_ten(global const float *x, global float *output)
{
    const int i = get_global_id(0);
    output[i] += 10.0f;
}
