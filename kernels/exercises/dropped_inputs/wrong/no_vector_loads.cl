// reason: over-budget
// says: vector loads
kernel void dropped_inputs(global const float *x, global const float *w,
                           global float *output, int inputs, int neurons)
{
    const int neuron = get_global_id(0), sample = get_global_id(1);
    if (neuron >= neurons) return;
    global const float *own_x = x + sample * inputs, *own_w = w + neuron * inputs;

    float sum = 0.0f;
    for (int k = 0; k < inputs; k++) sum += own_x[k] * own_w[k];
    output[sample * neurons + neuron] = sum;
}
