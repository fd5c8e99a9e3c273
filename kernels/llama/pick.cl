// Takes the one row whose next token is wanted. The logits are linear in it, so a gain here is a
// temperature there.
//
//   x[row * width + i] * gain  →  output[i]
kernel void llama_pick(global const float *x, global float *output, int row, int width, float gain)
{
    const int i = get_global_id(0);
    if (i < width) output[i] = x[row * width + i] * gain;
}
