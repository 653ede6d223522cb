/* How a planner lays out a record_tile (record.cuh). */
#pragma once

#include "device/tile.h"

/* `record` has a sample in each row. Its tile is read as tensor-core fragments. */
static inline gl_tile gl_record_tile_plan(const gl_stack *record, gl_dtype dtype, int samples) {
    enum { PADDED_CHANNELS = 8, PACKET = 16, BANKS = 128 };
    int channels = (int)record->columns, size = gl_dtype_size(dtype);
    int padded = (channels + PADDED_CHANNELS - 1) / PADDED_CHANNELS * PADDED_CHANNELS;
    gl_tile tile = gl_tile_plan(record, dtype, samples, padded, true);
    /* One run is fetched so much faster that padding pays only where all rows share their banks. */
    if (!tile.by_columns && record->column_stride == 1 && record->row_stride == channels &&
        channels * size % BANKS != 0)
        tile.pitch = channels;
    tile.bytes = (tile.by_columns ? channels : samples) * tile.pitch * size + PACKET;
    return tile;
}
