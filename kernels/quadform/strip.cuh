// K, rearranged once into the fragments that the tensor cores take, in strips of DEPTH rows by 8
// columns. Zeros pad it to a square that is SLICES such depths high.
//
// Rows and columns are permuted so that lane t of a quad always meets the elements t, t + 4, ... of
// a row of S, both as an operand and beside its sums. All reads of S then have one pattern.
#pragma once

#include "device/tile.cuh"
#include "quadform/form.cuh"

constexpr int WIDTH = SLICES * DEPTH, PARTS = parts_of<ELEMENT>;
constexpr int SLICE_STRIPS = WIDTH / MMA_COLUMNS, STRIPS = SLICES * SLICE_STRIPS;

// A warp takes a group of strips at a time. K is FOLDED in square blocks as wide as a group, and
// those on the diagonal stay as they are. Single strips of halves are not folded.
constexpr bool FP64 = is_same<real_of<ELEMENT>, double>;
constexpr bool FOLDED_BLOCKS = FOLDED && (FP64 || WARP_STRIPS > 1);
constexpr int GROUP_COLUMNS = WARP_STRIPS * MMA_COLUMNS;

// The lane's share of a strip is the rows t, t + 4, ... of one column.
template <class Value> struct lane_column {
    Value item[DEPTH / QUAD];

    INLINE lane_column(const global_matrix &k, int strip)
        : lane_column(k, SLICES > 1 ? strip / SLICE_STRIPS : 0, strip % SLICE_STRIPS) {}

    INLINE lane_column(const global_matrix &k, int slice, int strip) {
        int row = slice * DEPTH + quad_lane();
        int column = strip * MMA_COLUMNS + quad_index() / 2 + quad_index() % 2 * QUAD;
        Value mirror[DEPTH / QUAD] = {}; // added afterwards, so that no load waits for another
#pragma unroll
        for (int i = 0; i < DEPTH / QUAD; i++, row += QUAD) {
            item[i] = k.or_zero(row, column);
            if (FOLDED_BLOCKS && row < column - column % GROUP_COLUMNS)
                mirror[i] = k.or_zero(column, row);
        }
        if constexpr (FOLDED_BLOCKS)
#pragma unroll
            for (int i = 0; i < DEPTH / QUAD; i++)
                item[i] += mirror[i];
    }
};

template <class Value> struct fp64_strip {
    static constexpr int STEPS = DEPTH / MMA_FP64_DEPTH;
    Value fragments[STEPS][WARP];

    INLINE void pack(const lane_column<Value> &column) {
#pragma unroll
        for (int step = 0; step < STEPS; step++)
            fragments[step][threadIdx.x % WARP] = column.item[step];
    }
};

struct alignas(8 * PARTS) split_fragment {
    unsigned words[PARTS][2];
};

// Each column has its own unit. Lane t's two sums in a row are in units[t].
template <class Value>
INLINE split_vector<Value, DEPTH> split_column(const lane_column<Value> &column,
                                               packet<float, 2> (&units)[QUAD]) {
    split_vector<Value, DEPTH> halves;
    halves.template split<Ties::OUTWARD>(column.item);
    // Zeros lose nothing, so the empty parts of a banded K do not fail the test of margins.
    bool empty = largest_in_quad(column.item) == 0;
    if (quad_lane() == 0)
        units[quad_index() / 2].item[quad_index() % 2] = empty ? 0 : halves.unit;
    return halves;
}

// The last step may be a short one.
template <class Value> struct split_strip {
    static constexpr int STEPS = (DEPTH + MMA_FP16_DEPTH - 1) / MMA_FP16_DEPTH;
    split_fragment fragments[2][STEPS][WARP]; // high and low
    packet<float, 2> units[QUAD];

    INLINE void pack(const lane_column<Value> &column) {
        auto halves = split_column(column, units);
#pragma unroll
        for (int half = 0; half < 2; half++)
#pragma unroll
            for (int step = 0; step < STEPS; step++) {
                split_fragment fragment = {};
#pragma unroll
                for (int i = 0; i < 2 * PARTS; i++)
                    if (int word = 2 * step + i % 2; word < halves.WORDS)
                        fragment.words[i / 2][i % 2] = halves.words[half][i / 2][word];
                fragments[half][step][threadIdx.x % WARP] = fragment;
            }
    }
};

using packed_strip = choose<FP64, fp64_strip<ELEMENT>, split_strip<ELEMENT>>;
