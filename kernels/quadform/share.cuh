// A warp's share of a tile. TEAM_WARPS warps have the same WARP_ROWS rows of S, and divide K.
#pragma once

#include "quadform/strip.cuh"

// A lane has sums for two rows in each tensor-core tile, which lie ROW_GAP apart in S. Those of the
// next quad lie QUAD_GAP further on, and other warps take the rows between.
constexpr int ROW_TILES = WARP_ROWS / MMA_ROWS, LANE_ROWS = 2 * ROW_TILES;
constexpr int ROW_GAP = 8 * QUAD_GAP;

using staged_rows = shared_tile<ELEMENT, BY_COLUMNS, PITCH, PAIRED>;

struct warp_share {
    staged_rows rows;
    int rank; // in the team
    const global_matrix &k;
    ELEMENT *forms; // receives the warp's part of each row's form

    // S[g + 8 row][column + t]
    INLINE const ELEMENT &operand(int row, int column) const {
        return rows.from(QUAD_GAP * quad_index(), quad_lane())(ROW_GAP * row, column);
    }
};

// The row, of 32, whose result the lane ends with.
INLINE int own_row() { return QUAD_GAP * quad_index() + ROW_GAP * quad_lane(); }

// Adds four rows' terms across the quad, in three exchanges, and returns the total of own_row().
template <class Value> INLINE Value own_row_total(const Value *terms) {
    bool odd = quad_lane() & 1, upper = quad_lane() & 2;
    Value low = (odd ? terms[1] : terms[0]) + shuffle_xor(odd ? terms[0] : terms[1], 1);
    Value high = (odd ? terms[3] : terms[2]) + shuffle_xor(odd ? terms[2] : terms[3], 1);
    return (upper ? high : low) + shuffle_xor(upper ? low : high, 2);
}
