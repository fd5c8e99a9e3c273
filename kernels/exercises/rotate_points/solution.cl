// x[token * 2 * points + i] and the number `points` further on, turned  →  output, at the same places
kernel void rotate_points(global const float *x, global const float *speeds, global float *output,
                          int points)
{
    const int i = get_global_id(0), token = get_global_id(1);

    const int place = token * 2 * points + i;
    const float angle = token * speeds[i], across = x[place], up = x[place + points];
    output[place] = across * cos(angle) - up * sin(angle);
    output[place + points] = across * sin(angle) + up * cos(angle);
}
