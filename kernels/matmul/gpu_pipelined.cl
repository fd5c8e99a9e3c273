// Matrix product on tensor cores, in half precision or TF32, summed in float. It is also the fully
// connected layer and the convolution, whose rows are windows that are never written out (an
// implicit GEMM). It grows from double_buffered.cl, with a ring of tiles in place of two.
//
//   a[((image * IN_Y + y) * IN_X + x) * GROUPS * CHANNELS + group * CHANNELS + channel]
//   b[(group * B_DEPTH + k) * B_PITCH + column]     in half precision
//   b[(group * COLUMNS + column) * B_DEPTH + k]     in TF32, which tensor cores cannot transpose
//     →  output[(row * GROUPS + group) * COLUMNS + column]
//
//   row = (image * OUT_Y + y) * OUT_X + x,  k = tap * (CHANNELS, rounded up to a piece) + channel
//
// A plain matrix is a batch of images of one pixel. A piece is 16 aligned bytes.
//
//            DEPTH              TILE_COLUMNS
//           ┌─────┐           ┌──────┬──────┐        step      0     1     2     3
//           │     │     DEPTH │  b   │      │        copy    0 1 2   3     4     5
//           └─────┘           └──────┴──────┘        multiply  0     1     2     3
//           ┌─────┐           ┌──────┬──────┐
//           │  a  │           │warp 0│warp 1│        Tensor cores finish a step long before memory
// TILE_ROWS ├─────┤           ├──────┼──────┤        can deliver the next. So the copies run AHEAD
//           │     │           │warp 2│warp 3│        steps in front, round a ring of STAGES in
//           └─────┘           └──────┴──────┘        local memory.
//
// TILE_ROWS, TILE_COLUMNS: a work-group's outputs.  WARPS_DOWN, WARPS_ACROSS: how warps share them.
// PIECES (4 or 8): a row of one step.  STEPS: how many steps a work-group sums.
// SPLITS: work-groups that share a tile's sum, and leave it to gpu_splits.cl to finish.
// WINDOW_, STRIDE_, PADDING_, DILATION_ (Y and X): the convolution's. PADDED: whether any window
// leaves the image.  HAS_BIAS, ACTIVATION: how to finish.  RESULT: the output's type.
// TF32: whether the operands are floats.  TENSOR_CORES: see gpu_warp_products.h.
#include "activation.h"
#include "gpu_warp_products.h"

#define COLUMN_TILES ((COLUMNS + TILE_COLUMNS - 1) / TILE_COLUMNS)
#define TAP_PIECES ((CHANNELS + PIECE - 1) / PIECE)
#define TAPS (WINDOW_Y * WINDOW_X)
#define PIXEL (GROUPS * CHANNELS)
// Work-groups that run together take a block of tiles this tall, so that they share a and b in the
// second-level cache.
#define BAND 16

// Where a work-item copies from. Every step, it takes the same piece of the same rows.
typedef struct {
    global const Bits *a, *b;
    int left;
    int starts[A_COPIES];
    int2 corners[A_COPIES];
} Sources;

INLINE void find_windows(uint top, uint rows, Sources *from)
{
    #pragma unroll
    for (int n = 0; n < A_COPIES; n++) {
        // Rows past the last repeat it, and are not stored.
        const uint row = min(top + ITEM / PIECES + n * (ITEMS / PIECES), rows - 1);
        const int y = (int)(row / OUT_X % OUT_Y) * STRIDE_Y - PADDING_Y;
        const int x = (int)(row % OUT_X) * STRIDE_X - PADDING_X;
        from->starts[n] = (((int)(row / OUT_X / OUT_Y) * IN_Y + y) * IN_X + x) * PIXEL;
        from->corners[n] = (int2)(x, y);
    }
}

INLINE void start_step(const Sources *from, uint step, local Stage *stage, Held *held)
{
    // Only sizes that end part-way through a step or a tile pay for a test.
    const bool ragged = SPLITS * STEPS * DEPTH != TAPS * CHANNELS || CHANNELS % PIECE != 0;
    const uint piece = step * PIECES + ITEM % PIECES;
    const uint tap = TAP_PIECES % PIECES ? piece / TAP_PIECES : step * PIECES / TAP_PIECES;
    const int channel = (piece - tap * TAP_PIECES) * PIECE;
    const int down = tap / WINDOW_X * DILATION_Y, across = tap % WINDOW_X * DILATION_X;
    const int count = !ragged ? PIECE : tap < TAPS ? CHANNELS - channel : 0;
    #pragma unroll
    for (int n = 0; n < A_COPIES; n++) {
        // As unsigned numbers, places before the start are past the end too.
        const bool inside = !PADDED || ((uint)(from->corners[n].y + down) < IN_Y
                                        && (uint)(from->corners[n].x + across) < IN_X);
        const int place = from->starts[n] + (down * IN_X + across) * PIXEL + channel;
        start_copy(a_place(stage, n), held->a + n, from->a + place, inside ? count : 0, A_ALIGNED);
    }
    #pragma unroll
    for (int n = 0; n < B_COPIES; n++) {
        const int k = step * DEPTH + b_corner(n).y, column = from->left + b_corner(n).x;
        const int columns = COLUMNS % TILE_COLUMNS ? (TF32 ? COLUMNS : B_PITCH) - column : PIECE;
        const int wanted = ragged && k >= B_DEPTH ? 0 : columns;
        start_copy(b_place(stage, n), held->b + n,
                   from->b + (TF32 ? column * B_DEPTH + k : k * B_PITCH + column), wanted, B_ALIGNED);
    }
}

// A lane's sums are scattered pairs, which would reach memory as scraps of lines. So each block of
// rows is put in order in local memory, and leaves in whole pieces.
#define OUT_PIECE (16 / (int)sizeof(RESULT))
#define OUT_PIECES (TILE_COLUMNS / OUT_PIECE)
#define OUT_PITCH ((TILE_COLUMNS + 8) / OUT_PIECE)  // each row starts in other banks
#define OUT_ROWS (WARPS_DOWN * 16)

// Oclgrind holds every index to the first member's bounds, so that one spans the whole.
#define RING_PIECES (STAGES * sizeof(Stage) / 16)
typedef union {
    uint4 results[OUT_ROWS * OUT_PITCH > RING_PIECES ? OUT_ROWS * OUT_PITCH : RING_PIECES];
    Stage ring[STAGES];
} Shared;

INLINE void store_block(local const uint4 *results, global RESULT *corner, int rows, int columns)
{
    #pragma unroll
    for (int n = 0; n < OUT_ROWS * OUT_PIECES; n += ITEMS) {
        const int row = (ITEM + n) / OUT_PIECES, piece = (ITEM + n) % OUT_PIECES;
        const int count = row < rows ? columns - piece * OUT_PIECE : 0;
        local const uint4 *from = results + row * OUT_PITCH + piece;
        global RESULT *to = corner + (row * GROUPS * COLUMNS + piece * OUT_PIECE);
        if (COLUMNS % OUT_PIECE == 0) {
            if (count > 0) *(global uint4 *)to = *from;
            continue;
        }
        #pragma unroll
        for (int i = 0; i < OUT_PIECE; i++)
            if (i < count) STORE_AS(RESULT, to, i, LOAD_AS(RESULT, (local const RESULT *)from, i));
    }
}

// Two neighbouring columns' bias or slope.
static inline float2 pair_of(global const float *values, int column)
{
    const bool aligned = GROUPS == 1 || COLUMNS % 2 == 0;
    return aligned ? *(global const float2 *)(values + column) : vload2(0, values + column);
}

__attribute__((reqd_work_group_size(ITEMS, 1, 1)))
kernel void matmul_gpu_pipelined(global const Bits *a, global const Bits *b,
                                 global const float *bias, global const float *slope,
                                 global RESULT *output, int rows)
{
    TARGET();
    // Hopper's swizzle goes by the address. Elsewhere, a copy should not straddle two lines.
    local Shared shared __attribute__((aligned(TENSOR_CORES == 90 ? 1024 : 128)));

    const uint row_tiles = (rows + TILE_ROWS - 1u) / TILE_ROWS, id = get_group_id(0);
    const uint split = id % SPLITS, group = id / SPLITS % GROUPS, tile = id / SPLITS / GROUPS;
    const uint band = tile / (BAND * COLUMN_TILES) * BAND, within = tile % (BAND * COLUMN_TILES);
    const uint height = min(row_tiles - band, (uint)BAND);
    const int top = (band + within % height) * TILE_ROWS, left = within / height * TILE_COLUMNS;

    Sources from = {a + group * CHANNELS, b + group * B_DEPTH * (TF32 ? COLUMNS : B_PITCH), left};
    find_windows(top, rows, &from);
    Held held;
    #pragma unroll
    for (int step = 0; step < AHEAD; step++) {
        start_step(&from, split * STEPS + step, shared.ring + step, &held);
        END_BATCH();
        finish_copies(shared.ring + step, &held);
    }

    const uint warp = own_warp();
    const int2 corner = (int2)(warp % WARPS_ACROSS * WARP_COLUMNS, warp / WARPS_ACROSS * 16);
    const int own_column = corner.x + LANE % 4 * 2, own_filter = group * COLUMNS + left + own_column;
    Sums sums;
    #pragma unroll
    for (int j = 0; j < COLUMN_BLOCKS; j++) {
        const float2 start = HAS_BIAS ? pair_of(bias, own_filter + j * 8) : (float2)0.0f;
        #pragma unroll
        for (int i = 0; i < ROW_BLOCKS; i++) sums.at[i][j] = start.xyxy;
    }

    uint reading = 0, filling = AHEAD % STAGES;
    #pragma nounroll
    for (int step = 0; step < STEPS; step++) {
        // Past the barrier, every piece of this step is there, and the stage to fill is free.
        AWAIT_ALL_BUT(AHEAD - 1);
        barrier(CLK_LOCAL_MEM_FENCE);
        const bool more = step + AHEAD < STEPS;
        start_products(shared.ring + reading, corner, &sums);
        if (more) start_step(&from, split * STEPS + step + AHEAD, shared.ring + filling, &held);
        END_BATCH();
        finish_products(shared.ring + reading, corner, &sums);
        if (more) finish_copies(shared.ring + filling, &held);
        reading = reading == STAGES - 1 ? 0 : reading + 1;
        filling = filling == STAGES - 1 ? 0 : filling + 1;
    }
    finish_sums(&sums);

    output += ((split * rows + top) * GROUPS + group) * COLUMNS + left;
    local RESULT *own = (local RESULT *)(shared.results + (corner.y + LANE / 4) * OUT_PITCH);
    #pragma unroll
    for (int i = 0; i < ROW_BLOCKS; i++) {
        barrier(CLK_LOCAL_MEM_FENCE);
        #pragma unroll
        for (int j = 0; j < COLUMN_BLOCKS; j++) {
            const float4 sum =
                ACTIVATE(sums.at[i][j], ACTIVATION, pair_of(slope, own_filter + j * 8).xyxy);
            PASTE(put_two_, RESULT)(own + own_column + j * 8, sum.lo);
            PASTE(put_two_, RESULT)(own + own_column + j * 8 + 8 * OUT_PITCH * OUT_PIECE, sum.hi);
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        store_block(shared.results, output + i * OUT_ROWS * GROUPS * COLUMNS,
                    rows - top - i * OUT_ROWS, COLUMNS - left);
    }
}
