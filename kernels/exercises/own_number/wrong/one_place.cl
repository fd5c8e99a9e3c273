// reason: race
kernel void own_number(global int *output)
{
    const int i = get_global_id(0);
    output[0] = i;
}
