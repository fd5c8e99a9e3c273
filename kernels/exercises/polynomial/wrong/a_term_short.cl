// reason: wrong-values
// says: degree = 1
kernel void polynomial(global const float *x, constant float *coefficients,
                       global float *output, int n, int degree)
{
    const int i = get_global_id(0);
    if (i >= n) return;

    const float value = x[i];
    float result = coefficients[0];
    for (int k = 1; k < degree; k++) result = result * value + coefficients[k];
    output[i] = result;
}
