// reason: wrong-values
kernel void to_q8(global const float *w, global float *scales, global char *levels)
{
    const int block = get_global_id(0);

    float top = 0.0f;
    for (int i = 0; i < 8; i++) top = fmax(top, fabs(w[block * 8 + i]));
    const float scale = top / 127;
    scales[block] = scale;
    for (int i = 0; i < 8; i++) levels[block * 8 + i] = (char)(w[block * 8 + i] / scale);
}
