// The streamed product's tiles of SAMPLES rows, and how the sums leave them.
#pragma once

#include "product/record.cuh"
#include "product/sums.cuh"

using T = ELEMENT;
using TileOfC = shared_tile<T, C_BY_COLUMNS, C_PITCH>;

// WARPS multiply. They also move the tiles, unless HELPERS warps before them do that.
constexpr int WARPS = GL_STREAMED_WARPS, MOVING_WARPS = HELPERS ? HELPERS : WARPS;
constexpr int THREADS = (HELPERS + WARPS) * WARP, MOVERS = MOVING_WARPS * WARP;
constexpr int UNIT = MMA_ROWS / 2, SAMPLES = WARPS * UNITS * UNIT;
constexpr int STRIPS = (COLUMNS + STRIP - 1) / STRIP;

using Incoming = record_tile<T, SAMPLES, TERMS, A_BY_COLUMNS, A_PITCH, MOVERS>;

INLINE int moving_warp() { return threadIdx.x / WARP; }
INLINE int multiplying_warp() { return threadIdx.x / WARP - HELPERS; }

// The sums of some strips wait in `tile`, and leave it along c's compact lines.
struct Outgoing {
    static constexpr int LINES = C_BY_COLUMNS ? (HELPERS ? STRIPS : CHUNK) * STRIP : SAMPLES;
    const gl_product_target &target;
    const TileOfC tile;
    const int samples;
    T *const corner;

    INLINE Outgoing(const gl_product_target &target, T *member, int64_t first, T *room)
        : target(target), tile{room}, samples(indices_left(first, target.c.rows, SAMPLES)),
          corner(member + first * (C_BY_COLUMNS ? 1 : target.c.row_stride)) {}

    INLINE void put(T *entry, T sum) const {
        if (SCALED)
            store_scaled(target, entry, 0, 0, sum);
        else
            *entry = sum;
    }

    using Lane = turned_lane<T, SAMPLES, MOVING_WARPS * sizeof(T)>;

    INLINE void store_column(T *line, int staged, Lane lane) const {
        T sums[lane.RUNS];
#pragma unroll
        for (int run = 0; run < lane.RUNS; run++)
            sums[run] = tile(lane[run], staged);
#pragma unroll
        for (int run = 0; run < lane.RUNS; run++)
            put(line + lane[run], sums[run]);
    }

    // Stores the strips from BEGIN to END of a tile that starts at `first_strip`. Rows leave whole.
    template <int BEGIN, int END> INLINE void store(int first_strip) const {
        if constexpr (C_BY_COLUMNS) {
            const int end = min(END * STRIP, COLUMNS - first_strip * STRIP);
            const int64_t stride = target.c.column_stride;
            int staged = BEGIN * STRIP + moving_warp();
            T *line = corner + (first_strip * STRIP + staged) * stride;
            if (samples < SAMPLES) {
#pragma unroll 1
                for (; staged < end; staged += MOVING_WARPS, line += MOVING_WARPS * stride)
#pragma unroll 1
                    for (int sample = threadIdx.x % WARP; sample < samples; sample += WARP)
                        put(line + sample, tile(sample, staged));
                return;
            }
            const Lane lane(line);
#pragma unroll
            for (int i = BEGIN * STRIP; i < END * STRIP;
                 i += MOVING_WARPS, line += MOVING_WARPS * stride)
                if (i + MOVING_WARPS <= end || i + moving_warp() < end)
                    store_column(line, i + moving_warp(), lane);
        } else {
            constexpr int DOWN = MOVERS / COLUMNS;
            const int first = threadIdx.x / COLUMNS, column = threadIdx.x % COLUMNS;
            T *entry = corner + first * target.c.row_stride + column;
#pragma unroll 4
            for (int sample = first < DOWN ? first : SAMPLES; sample < samples;
                 sample += DOWN, entry += DOWN * target.c.row_stride)
                put(entry, tile(sample, column));
        }
    }
};
