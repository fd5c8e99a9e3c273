// reason: race
// says: output
#define MAX_WIDTH 16

kernel void shared_staging(global const float *x, global const float *w,
                           global float *output, int channels, int height, int width,
                           int filters)
{
    float staged[MAX_WIDTH];  // Private: each work-item has its own.
    const int row = get_global_id(0), filter = get_group_id(1);
    if (row >= height || filter >= filters) return;

    for (int column = 0; column < width; column++) staged[column] = 0.0f;
    for (int channel = 0; channel < channels; channel++) {
        const float weight = w[filter * channels + channel];
        for (int column = 0; column < width; column++)
            staged[column] += weight * x[(channel * height + row) * width + column];
    }
    for (int column = 0; column < width; column++)
        output[(filter * height + row) * width + column] = staged[column];
}
