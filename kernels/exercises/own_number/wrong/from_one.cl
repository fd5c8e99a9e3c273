// reason: wrong-values
kernel void own_number(global int *output)
{
    const int i = get_global_id(0);
    output[i] = i + 1;
}
