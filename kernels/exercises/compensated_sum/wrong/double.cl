// reason: over-budget
// says: `double`
kernel void compensated_sum(global const float *x, global float *output, int rows,
                            int columns)
{
    const int row = get_global_id(0);
    if (row >= rows) return;

    double sum = 0.0f, lost = 0.0f;
    for (int column = 0; column < columns; column++) {
        const float term = x[row * columns + column] + lost;
        double next = sum + term;
        lost = term - (next - sum);
        sum = next;
    }
    output[row] = sum;
}
