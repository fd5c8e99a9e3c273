// reason: wrong-values
// says: filters = 2
kernel void filter_transform(global const float *g, global float *output, int filters)
{
    const int filter = get_global_id(0);
    if (filter >= filters) return;

    float tall[4][3];  // G · g
    for (int j = 0; j < 3; j++) {
        const float a = g[filter * 9 + j], b = g[filter * 9 + 3 + j], c = g[filter * 9 + 6 + j];
        tall[0][j] = a;
        tall[1][j] = (a + b + c) / 2;
        tall[2][j] = (a - b + c) / 2;
        tall[3][j] = c;
    }

    for (int i = 0; i < 4; i++) {
        const float a = tall[i][0], b = tall[i][1], c = tall[i][2];
        const float u[4] = {a, (a + b + c) / 2, (a - b + c) / 2, c};
        for (int j = 0; j < 4; j++) output[filter * 16 + i * 4 + j] = u[j];
    }
}
