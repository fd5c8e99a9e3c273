// reason: race
// says: inputs = 9
#define LANES 8

kernel void shared_linear(global const float *x, global const float *w,
                          global float *output, int inputs, int neurons)
{
    local float shelf[LANES];
    const int neuron = get_global_id(0), sample = get_global_id(1), lane = get_local_id(0);

    float sum = 0.0f;
    for (int start = 0; start < inputs; start += LANES) {
        const int count = min(LANES, inputs - start);
        if (lane < count) shelf[lane] = x[sample * inputs + start + lane];
        barrier(CLK_LOCAL_MEM_FENCE);  // the shelf is full

        if (neuron < neurons)
            for (int k = 0; k < count; k++) sum += shelf[k] * w[(start + k) * neurons + neuron];
    }
    if (neuron < neurons) output[sample * neurons + neuron] = sum;
}
