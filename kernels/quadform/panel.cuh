// K, split into halves and laid out for warpgroups. A panel is a group of strips (strip.cuh) in one
// slice. Each part of each column is a swizzled line, and a strip's parts lie side by side.
#pragma once

#include "quadform/strip.cuh"

constexpr int PANEL_SETS = WARP_STRIPS * PARTS;
static_assert(PANEL_SETS * MMA_COLUMNS == GL_QUADFORM_PANEL_SIDE);

struct alignas(SWIZZLE_BYTES) panel {
    unsigned words[2][PANEL_SETS][MMA_COLUMNS][GL_QUADFORM_PANEL_SIDE / 2]; // high and low
    packet<float, 2> units[WARP_STRIPS][QUAD];
    copy_barrier filled, emptied; // for a copy in shared memory, where they cost no room

    INLINE void pack(int strip, const lane_column<ELEMENT> &column) {
        auto halves = split_column(column, units[strip]);
#pragma unroll
        for (int each = 0; each < 2 * PARTS; each++) {
            int half = each / PARTS, part = each % PARTS;
            unsigned *line = words[half][strip * PARTS + part][quad_index()];
#pragma unroll
            for (int word = 0; word < GL_QUADFORM_PANEL_SIDE / (2 * QUAD); word++)
                line[swizzled_piece(quad_index(), word) * QUAD + quad_lane()] =
                    word < halves.WORDS ? halves.words[half][part][word] : 0;
        }
    }

    INLINE const uint16_t *step(int half, int index) const {
        return reinterpret_cast<const uint16_t *>(words[half]) + index * MMA_FP16_DEPTH;
    }
};
static_assert(sizeof(panel) == GL_QUADFORM_PANEL_BYTES);

// The panels lie slice by slice. A folded K has none to the left of the diagonal.
constexpr int first_group(int slice) { return FOLDED ? slice : 0; }
constexpr int panel_index(int slice, int group) {
    return slice * GROUPS + group - (FOLDED ? slice * (slice + 1) / 2 : 0);
}
constexpr int PANELS = panel_index(SLICES - 1, GROUPS);
