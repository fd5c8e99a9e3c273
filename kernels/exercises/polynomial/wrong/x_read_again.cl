// reason: over-budget
// says: read 9 times
kernel void polynomial(global const float *x, constant float *coefficients,
                       global float *output, int n, int degree)
{
    const int i = get_global_id(0);
    if (i >= n) return;

    float result = coefficients[0];
    for (int k = 1; k <= degree; k++) result = result * x[i] + coefficients[k];
    output[i] = result;
}
