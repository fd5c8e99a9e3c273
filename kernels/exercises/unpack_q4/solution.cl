// bytes[block * 16 + i], scales[block]  →  output[block * 32 + i] and output[block * 32 + i + 16]
kernel void unpack_q4(global const uchar *bytes, global const float *scales, global float *output)
{
    const int block = get_global_id(0) / 16, i = get_global_id(0) % 16;

    const int byte = bytes[block * 16 + i];
    output[block * 32 + i] = scales[block] * ((byte & 15) - 8);
    output[block * 32 + i + 16] = scales[block] * ((byte >> 4) - 8);
}
