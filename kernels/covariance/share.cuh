// A warp's cells in the double-precision tensor-core kernel, whose tile is a pair of cells, one
// above the other.
//
// Up to one panel of rows, each warp has the whole triangle, over its own columns. Above that, a
// piece is divided into triangles of a panel, and bands that are a panel wide and one tile high. If
// CROSS, the result is two bands wide. Warps that would have no share take turns with another,
// along the columns: at each triangle of a square of three panels, and throughout a thin piece.
#pragma once

#include "covariance/piece.cuh"

constexpr bool DIVIDED = TILE_ROWS > PANEL;
// A warp's share is WIDE cells across, and a triangle is PAIRS tiles high.
constexpr int WIDE = (CROSS ? SIDE_ROWS / 2 : DIVIDED ? PANEL : TILE_ROWS) / CELL;
constexpr int PAIRS = (WIDE + 1) / 2;

constexpr bool TAKES_TURNS = DIVIDED && !CROSS && TILE_ROWS > 2 * PANEL;

// A band keeps its sums where a triangle has its lower pair, which is as wide.
constexpr int BAND = PAIRS - 1;

struct warp_share {
    const piece &own;
    // The shuffle tells the compiler that all lanes agree, which spares their registers.
    int warp = DIVIDED ? shuffle(int(threadIdx.x / WARP), 0) : threadIdx.x / WARP;
    position corner{0, 0}; // in the piece's cells
    int staged_row = 0;    // in the tile's cells
    int rows = PANEL;      // of X, from the corner on
    bool triangle = true;
    int turn = 0, turns = 1;

    INLINE warp_share(const piece &own, int order) : own(own) {
        if constexpr (DIVIDED) {
            constexpr int TRIANGLE_WARPS = SIDE_ROWS > 2 * PANEL ? 6 : 2;
            triangle = own.on_diagonal() && warp < TRIANGLE_WARPS;
            turns = own.thin || (triangle && TRIANGLE_WARPS > 2) ? 2 : 1;
            turn = warp % turns;
            int share = warp / turns, band = warp - TRIANGLE_WARPS;
            if (triangle)
                corner = {share * WIDE, share * WIDE};
            else if (!own.on_diagonal())
                corner = {share / 2 * 2, share % 2 * WIDE};
            else if (band < 2)
                corner = {WIDE + 2 * band, 0};
            else
                corner = {2 * WIDE + (band - 2) / 2 * 2, band % 2 * WIDE};
            staged_row = corner.row + (own.on_diagonal() ? 0 : piece::SIDE);
            rows = order - own.corner.row - corner.row * CELL;
        }
    }

    INLINE bool has_cell(int i, int j) const { return triangle ? j <= i : i < 2; }

    template <class Sum>
    INLINE Sum lane_sum(const Sum (&sums)[PAIRS][WIDE][4], int i, int j, int at) const {
        return triangle && j <= i ? sums[i / 2][j][at] : sums[BAND][j][at];
    }

    // The slots of the lane's two sums in a cell.
    INLINE RESULT *lane_slots(RESULT *slots, int i, int j) const {
        return slots + own.first_slot({corner.row + i, corner.column + j}) +
               2 * (threadIdx.x % WARP);
    }
};
