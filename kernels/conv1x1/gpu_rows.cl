// Half-precision 1×1 convolution on NVIDIA's Hopper, for large planes. Only the rows that a stride
// keeps are copied. Without a stride, any 8 pixels count as a row. With one, the time goes on
// gathering from NCHW, which a bulk copy for each channel or gathering in registers does no faster.
//
//   x[(image * CHANNELS + channel) * IN_PLANE + row * STRIDE_Y * IN_X + column * STRIDE_X]
//     →  output[(image * FILTERS + filter) * OUT_PLANE + row * OUT_X + column]
//
// A tile is TILE_FILTERS filters of ROWS rows, which may run on into the next image: see
// gpu_ring.h. Every row that is read, every plane and every tile's output starts on a piece.
#define SWIZZLED 1
#include "gpu_hopper_half.h"

#define OUT_Y (OUT_PLANE / OUT_X)
#define ROW_PIECES ((OUT_X - 1) * STRIDE_X / 8 + 1)
#define STAGE_PIXELS (DEPTH * PITCH)
#define IN_PIECES 1
#define WEIGHT_SET(place) 0

// A work-item always copies the same piece of a tile; the work-group copies LINES channels at once.
#define PIECES (ROWS * ROW_PIECES)
#define LINES (WARPS * 32 / PIECES)
#define OWN_LINE ((uint)get_local_id(0) / PIECES)
#define OWN_PIECE ((uint)get_local_id(0) % PIECES)

// Rows past the last repeat it, and are not stored.
static inline uint first_pixel(uint place, uint warp, uint batch)
{
    const uint row = min(place * ROWS + OWN_PIECE / ROW_PIECES, batch * OUT_Y - 1);
    return (row / OUT_Y * CHANNELS + OWN_LINE) * IN_PLANE + row % OUT_Y * STRIDE_Y * IN_X
           + OWN_PIECE % ROW_PIECES * 8;
}

INLINE void start_pixels(global const Pixel *x, uint warp, local Pixel *staged,
                         local Signal *signal)
{
    #pragma unroll
    for (int first = 0; first < DEPTH; first += LINES)
        if (OWN_LINE < min(LINES, DEPTH - first))
            START_PIECE(staged + PLACE(first + OWN_LINE, OWN_PIECE * 8), x + first * IN_PLANE);
}

#include "gpu_ring.h"

// Likewise for the results, 16 filters at once. The spare piece starts each row in other banks.
#define OUT_LINE ((uint)get_local_id(0) / (WARPS * 2))
#define OUT_COLUMN ((uint)get_local_id(0) % (WARPS * 2) * 8)
#define OUT_PITCH (WARPS * 16 + 8)

WHOLE_GROUP
kernel void conv1x1_gpu_rows(global const ushort *x, global const uint4 *w,
                             global const float *bias, global const float *slope,
                             global ushort *output, int batch, int tiles)
{
    TARGET_HOPPER();
    local Ring ring;
    local Pixel results[2][PART * OUT_PITCH] __attribute__((aligned(128)));
    Feed feed = {x, w, batch, tiles, own_warp(), get_group_id(0)};
    start_ring(&feed, &ring);

    const uint2 own = own_pixels(feed.warp);
    const uint2 source = own / OUT_X * ROW_PIECES * 8 + own % OUT_X * STRIDE_X;
    const uint2 from = own < ROWS * OUT_X ? source : 0;

    for (uint tile = get_group_id(0); tile < tiles; tile += get_num_groups(0)) {
        const uint top = tile % FILTER_TILES * TILE_FILTERS;
        Sums sums;
        start_sums(bias + top, &sums);
        multiply_tile(&feed, &ring, from, &sums);
        activate(slope + top, &sums);

        const uint column = tile / FILTER_TILES * ROWS * OUT_X + OUT_COLUMN;
        const int image = column / OUT_PLANE, filter = top + OUT_LINE;
        const int remaining = OUT_COLUMN < ROWS * OUT_X && image < batch ? FILTERS - filter : 0;
        global ushort *corner =
            output + ((uint)image * FILTERS + filter) * OUT_PLANE + column % OUT_PLANE;

        // A lane's own sums would leave as scraps of lines, which takes several times as long. So
        // they meet in local memory, and each part leaves while the next is put in order.
        #pragma unroll
        for (int first = 0; first < TILE_FILTERS; first += PART) {
            local Pixel *rows = results[first / PART % 2];
            put_part(&sums, first, rows, OUT_PITCH, own, (int2)-1);
            barrier(CLK_LOCAL_MEM_FENCE);
            #pragma unroll
            for (int f = 0; f < PART; f += 16)
                if (first + f < remaining)
                    *(global uint4 *)(corner + (first + f) * OUT_PLANE) =
                        *(local const uint4 *)(rows + (OUT_LINE + f) * OUT_PITCH + OUT_COLUMN);
        }
    }
}
