// i  →  output[i]
kernel void own_number(global int *output)
{
    // One line is enough, and it has no loop.
}
