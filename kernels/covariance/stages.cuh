// How a block stages the tiles for a `Sums` that has add(samples, columns).
#pragma once

#include "covariance/sweep.cuh"

// The tiles are fetched and added in turn. The planner reserves the same.
struct stages {
    alignas(16) ELEMENT tiles[STAGES][TILE_SIZE];
    alignas(16) RESULT centres[TILE_ROWS];
    real weights[STAGES][TILE_COLUMNS];
};

template <class Sums>
INLINE void add_tiles(Sums &sums, const piece &own, const global_samples &samples) {
    stages &staged = *dynamic_shared<stages>();
    if (ADJUSTED)
        for (int row = threadIdx.x; row < TILE_ROWS; row += THREADS)
            staged.centres[row] = samples.centre(own.source_row(row));

    auto tile = [&](int stage) { return staged_tile::within(staged.tiles[stage], samples.data); };

    // Each turn starts to fetch a tile, and adds the oldest one. Copies hold up the warps that
    // start them, so with a third stage, half of each scheduler's warps add first.
    constexpr bool STAGGERED = STAGES > 2;
    constexpr int SCHEDULERS = 4;
    bool adds_first = STAGGERED && shuffle(threadIdx.x / WARP, 0) / SCHEDULERS % 2;
    int64_t lead = (STAGES - 1) * samples.step;
    int stage = 0;
    for (int64_t column = samples.first - lead; column < samples.end; column += samples.step) {
        auto fetch = [&, stage] {
            if (column + lead < samples.end) {
                own.fetch(tile(stage), samples, column + lead);
                if (ADJUSTED)
                    samples.fetch_weights(staged.weights[stage], column + lead);
            }
            commit_copies();
        };
        if (!STAGGERED)
            fetch();
        stage = stage == STAGES - 1 ? 0 : stage + 1;
        if (!STAGGERED && column < 0)
            continue;
        await_copies<1>();
        __syncthreads();
        if (STAGGERED && !adds_first)
            fetch();
        if (column >= 0)
            sums.add({tile(stage), staged.centres, staged.weights[stage]},
                     indices_left(column, samples.end, TILE_COLUMNS));
        if (adds_first)
            fetch();
        if (!STAGGERED)
            __syncthreads();
    }
    if (STAGGERED)
        __syncthreads();
}
