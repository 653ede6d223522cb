// How a warpgroup comes by its panels, from `begin` to `end`, in STAGES of shared memory. For each,
// it calls take, starts its products, calls refill, and calls release when it has finished.
#pragma once

#include "quadform/panel.cuh"

// The last slice may be short.
constexpr int LAST_DEPTH = TILE_WIDTH - (SLICES - 1) * DEPTH;

// Gives the warpgroups about the same work.
constexpr int first_panel(int rank) {
    constexpr int OVERHEAD = MMA_FP16_DEPTH, WHOLE = DEPTH + OVERHEAD;
    constexpr int WORK = (PANELS - GROUPS) * WHOLE + GROUPS * (LAST_DEPTH + OVERHEAD);
    return rank == TEAM ? PANELS : (WORK * rank / TEAM + WHOLE / 2) / WHOLE;
}

// The block packs a K of one slice for itself.
struct own_panels {
    static constexpr int begin = 0, end = PANELS;
    panel *stages;

    INLINE own_panels(panel *stages, const global_matrix &k, const panel *, int, int)
        : stages(stages) {
#pragma unroll 1
        for (int strip = threadIdx.x / WARP; strip < SLICE_STRIPS; strip += WARPGROUP / WARP)
            stages[strip / WARP_STRIPS].pack(strip % WARP_STRIPS, {k, 0, strip});
        publish_to_groups();
    }

    INLINE const panel &take(int group) { return stages[group]; }
    INLINE void refill() {}
    INLINE void release() {}
};

// The warpgroup's first thread copies each packed panel into a stage once all have finished with
// that. A K of one slice stays there, and a larger one passes through again for each tile.
struct copied_panels {
    static constexpr bool STAYING = SLICES == 1;
    int begin, end, next;
    unsigned taken = 0, total;
    panel *stages;
    const panel *packed;

    INLINE copied_panels(panel *all_stages, const global_matrix &, const panel *packed, int rank,
                         int tiles)
        : begin(first_panel(rank)), end(first_panel(rank + 1)), next(begin),
          total(tiles * (end - begin)), stages(all_stages + rank * STAGES), packed(packed) {
        if (int stage = threadIdx.x % WARPGROUP; stage < STAGES) {
            stages[stage].filled.start(1);
            stages[stage].emptied.start(WARPGROUP);
        }
        __syncthreads();
#pragma unroll
        for (int turn = 0; turn < (STAYING ? STAGES : STAGES - 1); turn++)
            copy(turn);
    }

    INLINE void copy(unsigned turn) {
        if (threadIdx.x % WARPGROUP == 0 && turn < total) {
            int stage = turn % STAGES;
            if (turn >= STAGES)
                stages[stage].emptied.await(turn / STAGES - 1);
            stages[stage].filled.arrive_expecting(sizeof(panel::words) + sizeof(panel::units));
            stages[stage].filled.copy(stages[stage].words, packed[next].words);
            stages[stage].filled.copy(stages[stage].units, packed[next].units);
        }
        __syncwarp();
        next = next + 1 < end ? next + 1 : begin;
    }

    INLINE const panel &take(int group) {
        int stage = STAYING ? group : taken % STAGES;
        stages[stage].filled.await(taken / STAGES);
        return stages[stage];
    }

    INLINE void refill() {
        if (!STAYING)
            copy(taken + STAGES - 1);
    }

    INLINE void release() {
        if (!STAYING)
            stages[taken++ % STAGES].emptied.arrive_after_reading();
    }
};

using panel_source = choose<PACKS_IN_BLOCK, own_panels, copied_panels>;
