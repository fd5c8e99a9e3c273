// reason: wrong-values
// says: inputs = 9
kernel void dropped_inputs(global const float *x, global const float *w,
                           global float *output, int inputs, int neurons)
{
    const int neuron = get_global_id(0), sample = get_global_id(1);
    if (neuron >= neurons) return;
    global const float *own_x = x + sample * inputs, *own_w = w + neuron * inputs;

    float sum = 0.0f;
    for (int block = 0; block < inputs / 8; block++) {
        const float8 terms = vload8(block, own_x) * vload8(block, own_w);
        sum += dot(terms.lo + terms.hi, (float4)1.0f);
    }
    for (int k = 0; k < inputs % 8; k++) sum += own_x[k] * own_w[k];
    output[sample * neurons + neuron] = sum;
}
