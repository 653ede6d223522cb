// The product of outer.cuh on the double-precision tensor cores.
#include "quadform/outer.cuh"

using coefficients = coefficient_tile<wide, GL_QUADFORM_OUTER_STEPS(ORDER, PARTS)>;
using warp_sums = double[TILES][4];

// times_i, with no double-precision instruction.
INLINE wide turned(wide value) {
    int64_t flipped = __double_as_longlong(imag_part(value)) ^ int64_t(1ull << 63);
    return from_parts<wide>(__longlong_as_double(flipped), real_part(value));
}

INLINE void multiply(warp_sums &sums, const double (&p)[LANE_ROWS], const coefficients *tiles,
                     int step) {
#pragma unroll
    for (int tile = 0; tile < TILES; tile++)
        mma_fp64(sums[tile], p[0], p[1], tiles[tile].steps[step][threadIdx.x % WARP]);
}

INLINE void sum_rows(warp_sums &sums, const lane_rows &rows, const coefficients *tiles) {
    wide own[GROUPS][LANE_ROWS];
#pragma unroll
    for (int each = 0; each < GROUPS * LANE_ROWS; each++)
        own[each / LANE_ROWS][each % LANE_ROWS] =
            converted<wide>(rows(each % LANE_ROWS, each / LANE_ROWS));
#pragma unroll
    for (int group = 0; group < GROUPS; group++)
#pragma unroll 1
        for (int place = 0; place < min(ORDER - group * QUAD, QUAD); place++) {
            bool above = quad_lane() > place;
            wide left[LANE_ROWS], nearest[LANE_ROWS];
#pragma unroll
            for (int r = 0; r < LANE_ROWS; r++) {
                left[r] = shuffle(own[group][r], place, QUAD);
                nearest[r] = PARTS > 1 && above ? turned(own[group][r]) : own[group][r];
            }
            double p[PARTS * GROUPS][LANE_ROWS];
            keep_order();
#pragma unroll
            for (int r = 0; r < LANE_ROWS; r++) {
#pragma unroll
                for (int each = 0; each < PARTS * group; each++) {
                    wide right = own[each / PARTS][r];
                    p[each][r] = dot(left[r], each % PARTS ? times_i(right) : right);
                }
                // A coefficient of zero would turn an infinity into NaN.
                p[PARTS * group][r] = PARTS == 1 && above ? 0 : dot(left[r], nearest[r]);
            }
            keep_order();
#pragma unroll
            for (int each = 0; each < PARTS * group; each++)
                multiply(sums, p[each], tiles,
                         first_step<ORDER>(group, each / PARTS) + PARTS * place + each % PARTS);
            multiply(sums, p[PARTS * group], tiles, first_step<ORDER>(group, group) + place);
        }
}

extern "C" __global__ void __launch_bounds__(THREADS, MIN_BLOCKS)
    quadform_outer(const __grid_constant__ gl_quadform_arguments arguments) {
    await_earlier_kernels();
    coefficients *tiles = dynamic_shared<coefficients>();
    make_coefficients<ORDER>(tiles, arguments);
    __syncthreads();
    for_each_tile(arguments, [&](int64_t first_row) {
        warp_sums sums = {};
        sum_rows(sums, {arguments.s, first_row}, tiles);
        lane_results out(arguments, first_row);
#pragma unroll
        for (int tile = 0; tile < TILES; tile++)
            out.store(tile, sums[tile]);
    });
}
