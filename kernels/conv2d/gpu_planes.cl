// Winograd's matrix products for a GPU: one for each plane, all in one launch.
// It grows from matmul/double_buffered.cl.
//
//   weights[(plane * padded channels + channel) * padded filters + filter]
//   patches[(plane * channels + channel) * pitch + tile]
//     →  products[(plane * filters + filter) * pitch + tile]
//
// A work-group owns one tile of one product: gpu_tiles.h draws it. The weights are padded with zeros
// to whole tiles, and pitch is a multiple of 4.
#include "gpu_quads.h"

typedef struct {
    global const float *weights, *patches;
    int weight_pitch, pitch, columns, channels;
} Operands;

static inline float4 fetch_left(const Operands *m, int k, int row)
{
    return LOAD_ALIGNED_float(4, m->weights + (k * m->weight_pitch + row));
}

static inline float4 fetch_right(const Operands *m, int k, int column)
{
    return load_quad(m->patches, k * m->pitch + column,
                     k < m->channels ? m->columns - column : 0, true);
}

#define LEFT_ALONG_DEPTH 0
#define RIGHT_ALONG_DEPTH 0
#include "gpu_tiles.h"

WHOLE_GROUP
kernel void conv2d_gpu_planes(global const float *weights, global const float *patches,
                              global float *products, int filters, int pitch, int channels)
{
    local Tiles tiles[2];
    const int top = get_group_id(0) * TILE_ROWS, left = get_group_id(1) * TILE_COLUMNS;
    const int plane = get_group_id(2), weight_pitch = get_num_groups(0) * TILE_ROWS;
    const int padded_channels = (channels + DEPTH - 1) / DEPTH * DEPTH;
    const Operands operands = {
        weights + plane * padded_channels * weight_pitch + top,
        patches + plane * channels * pitch + left,
        weight_pitch, pitch, pitch - left, channels,
    };

    Sums sums;
    multiply_tiles(&operands, channels, 0, 1, tiles, &sums);

    #pragma unroll
    for (int i = 0; i < ITEM_ROWS; i++)
        #pragma unroll
        for (int j = 0; j < COLUMN_QUADS; j++) {
            const int filter = top + row_of(i), tile = left + column_of(j);
            if (filter < filters && tile < pitch)
                STORE_ALIGNED_float(4, products + ((plane * filters + filter) * pitch + tile),
                                    sums.at[i][j]);
        }
}
