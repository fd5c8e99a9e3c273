// Winograd's matrix products in float32 on NVIDIA's Hopper: one for each plane, all in one launch.
// It is gpu_pipelined.cl's ring, but patches pass through registers, where each is split in two.
//
//   patches[(plane * CHANNELS + channel) * IN_PLANE + column]
//   weights[((plane * FILTER_TILES + filter / TILE_FILTERS) * STEPS + step) * WEIGHTS + …]
//     →  products[(plane * FILTERS + filter) * IN_PLANE + column]
//
// A column is one of Winograd's tiles, and IN_PLANE is a multiple of 4. A work-group's tile is
// TILE_FILTERS filters of COLUMNS columns of one plane; a work-item owns two of those columns, for a
// quarter of the filters. A work-group takes tile after tile, and its copies run on into the next
// while it finishes one (a persistent kernel).
//
//   tile = place * FILTER_TILES + filter / TILE_FILTERS,  place = plane * PLACES + column / COLUMNS
//
// WARPS: a multiple of 4, with 16 columns each.  DEPTH: channels in a step; it divides CHANNELS.
// STAGES: steps in local memory, at least 3.  TENSOR_CORES: 90, or 0 for the portable twin.
#define COLUMNS (WARPS * 16)
#include "gpu_hopper_float.h"

#define PLACES ((IN_PLANE + COLUMNS - 1) / COLUMNS)
#define FILTER_TILES ((FILTERS + TILE_FILTERS - 1) / TILE_FILTERS)
#define STEPS (CHANNELS / DEPTH)

// A work-item always copies the same four columns; the work-group copies 8 channels at once.
#define OWN_LINE (ITEM / (COLUMNS / 4))
#define OWN_COLUMN (ITEM % (COLUMNS / 4) * 4)

typedef struct {
    uint4 weights[WEIGHTS];
    float pixels[DEPTH * COLUMNS];
} __attribute__((aligned(128))) Stage;

typedef struct {
    Stage stages[STAGES];
    Signal signals[STAGES];
} Ring;

// How far the copies have come.
typedef struct {
    global const float *patches;
    global const uint4 *weights;
    uint tiles, warp, next_tile, steps_left, pixel, weight, filling;
} Copies;

INLINE void start_step(Copies *copies, local Ring *ring)
{
    if (copies->steps_left == 0) {
        if (copies->next_tile >= copies->tiles) return;
        const uint place = copies->next_tile / FILTER_TILES, down = copies->next_tile % FILTER_TILES;
        // Columns past the last four repeat them, and are not stored.
        copies->pixel = (place / PLACES * CHANNELS + OWN_LINE) * IN_PLANE
                        + min(place % PLACES * COLUMNS + OWN_COLUMN, IN_PLANE - 4u);
        copies->weight = (place / PLACES * FILTER_TILES + down) * STEPS * WEIGHTS;
        copies->steps_left = STEPS;
        copies->next_tile += get_num_groups(0);
    }

    local Stage *stage = ring->stages + copies->filling;
    local Signal *signal = ring->signals + copies->filling;
    #pragma unroll
    for (int first = 0; first < DEPTH; first += 8)
        START_PIECE(stage->pixels + PLACE(OWN_LINE, OWN_COLUMN) + first * COLUMNS,
                    copies->patches + copies->pixel + first * IN_PLANE);
    END_PIECES(signal);
    if (copies->warp == WARPS - 1 && is_leader()) {
        EXPECT(signal, WEIGHTS * 16);
        START_LOAD(stage->weights, copies->weights + copies->weight, WEIGHTS * 16, signal);
    }

    copies->steps_left--;
    copies->pixel += DEPTH * IN_PLANE;
    copies->weight += WEIGHTS;
    if (++copies->filling == STAGES) copies->filling = 0;
}

__attribute__((reqd_work_group_size(WARPS * 32, 1, 1)))
kernel void conv2d_gpu_hopper_planes(global const uint4 *weights, global const float *patches,
                                     global float *products, int tiles)
{
    TARGET();
    local Ring ring;
    Copies copies = {patches, weights, tiles, own_warp(), get_group_id(0)};
    if (ITEM < STAGES) RESET(ring.signals + ITEM, WARPS * 32 + 1);
    SHOW_TO_ENGINES();
    barrier(CLK_LOCAL_MEM_FENCE);
    #pragma nounroll
    for (int step = 0; step < STAGES - 1; step++) start_step(&copies, &ring);
    barrier(CLK_LOCAL_MEM_FENCE);

    const uint own = copies.warp * 16 + LANE / 4 * 2;
    uint reading = 0, round = 0;
    for (uint tile = get_group_id(0); tile < tiles; tile += get_num_groups(0)) {
        Sums sums;
        start_sums(&sums);
        #pragma nounroll
        for (int step = 0; step < STEPS; step++) {
            AWAIT_LOADS(ring.signals + reading, round);
            start_products(ring.stages[reading].pixels, own, ring.stages[reading].weights, &sums);
            if (++reading == STAGES) reading = 0, round++;

            // Past this, every warp has finished the step before, whose stage can be filled again.
            barrier(CLK_LOCAL_MEM_FENCE);
            start_step(&copies, &ring);
        }
        finish_products(&sums);

        const uint place = tile / FILTER_TILES, column = place % PLACES * COLUMNS + own;
        const uint filter = tile % FILTER_TILES * TILE_FILTERS + LANE % 4 * 2;
        global float *corner = products + (place / PLACES * FILTERS + filter) * IN_PLANE + column;
        #pragma unroll
        for (int i = 0; i < TILE_FILTERS / 4; i++) {
            const int f = i / 2 * 8 + i % 2;
            if (column < IN_PLANE && (FILTERS % TILE_FILTERS == 0 || filter + f < FILTERS))
                *(global float2 *)(corner + f * IN_PLANE) =
                    i % 2 ? sums.at[i / 2].odd : sums.at[i / 2].even;
        }
    }
}
