// reason: over-budget
// says: read 8 times
#define SAMPLES 4

kernel void batched_linear(global const float *x, global const float *w,
                           global float *output, int batch, int inputs, int neurons)
{
    const int neuron = get_global_id(0), first = get_global_id(1) * SAMPLES;
    if (neuron >= neurons) return;

    const int count = min(SAMPLES, batch - first);
    float sums[SAMPLES] = {0.0f};
    for (int k = 0; k < inputs; k++) {

        for (int s = 0; s < count; s++) sums[s] += x[(first + s) * inputs + k] * w[k * neurons + neuron];
    }
    for (int s = 0; s < count; s++) output[(first + s) * neurons + neuron] = sums[s];
}
