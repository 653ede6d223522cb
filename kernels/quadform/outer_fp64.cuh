// The product of outer.cuh on the double-precision tensor cores. P or a coefficient can leave the
// range of doubles where the form does not. Such forms are computed again without tensor cores.
#pragma once

#include "quadform/outer.cuh"

using warp_sums = double[TILES][4];
// A lane's element of one group, in each of its rows.
using row_items = wide[LANE_ROWS];

INLINE void load_group(row_items &items, const lane_rows &rows, int group) {
#pragma unroll
    for (int r = 0; r < LANE_ROWS; r++)
        items[r] = converted<wide>(rows(r, group));
}

// times_i, with no double-precision instruction.
INLINE wide turned(wide value) {
    int64_t flipped = __double_as_longlong(imag_part(value)) ^ int64_t(1ull << 63);
    return from_parts<wide>(__longlong_as_double(flipped), real_part(value));
}

// What multiplies s[i] in the group of i itself.
INLINE wide nearest(wide own, int place) {
    return PARTS > 1 && quad_lane() > place ? turned(own) : own;
}

INLINE bool may_underflow(const row_items &items) {
    constexpr double LEAST_FACTOR = 0x1p-500;
    bool small = false;
#pragma unroll
    for (wide item : items) {
        double size = fabs(real_part(item)) + fabs(imag_part(item));
        small |= (size > 0) & (size < LEAST_FACTOR);
    }
    return is_same<ELEMENT, wide> && small;
}

template <class Tile>
INLINE void multiply(warp_sums &sums, const double (&p)[LANE_ROWS], const Tile *tiles, int step) {
#pragma unroll
    for (int tile = 0; tile < TILES; tile++)
        mma_fp64(sums[tile], p[0], p[1], tiles[tile].steps[step][threadIdx.x % WARP]);
}

// isfinite, with no double-precision instruction.
INLINE bool is_finite(double value) {
    constexpr int EXPONENT = 0x7ff00000;
    return (__double2hiint(value) & EXPONENT) != EXPONENT;
}

// `small` is whether any of the lane's elements of S may underflow.
INLINE void store_forms(const gl_quadform_arguments &arguments, int64_t first_row,
                        const warp_sums &sums, bool small) {
    small |= shuffle_xor(small, 1);
    small |= shuffle_xor(small, 2);
    unsigned unsafe = small ? ~0u >> 32 - 2 * TILES : 0;
    lane_results out(arguments, first_row);
#pragma unroll
    for (int tile = 0; tile < TILES; tile++) {
        out.store(tile, sums[tile]);
#pragma unroll
        for (int i = 0; i < 4; i++)
            unsafe |= unsigned(!is_finite(sums[tile][i])) << 2 * tile + i % 2;
    }
    store_plain(arguments, out, unsafe);
}
