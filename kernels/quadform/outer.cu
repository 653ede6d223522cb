// The double-precision product, for orders whose coefficients stay in shared memory.
#include "quadform/outer_fp64.cuh"

using coefficients = coefficient_tile<wide, GL_QUADFORM_OUTER_STEPS(ORDER, PARTS)>;

INLINE void sum_rows(warp_sums &sums, const row_items (&own)[GROUPS], const coefficients *tiles) {
#pragma unroll
    for (int group = 0; group < GROUPS; group++)
#pragma unroll 1
        for (int place = 0; place < min(ORDER - group * QUAD, QUAD); place++) {
            row_items left, near;
#pragma unroll
            for (int r = 0; r < LANE_ROWS; r++) {
                left[r] = shuffle(own[group][r], place, QUAD);
                near[r] = nearest(own[group][r], place);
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
                p[PARTS * group][r] = dot(left[r], near[r]);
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
        lane_rows rows(arguments.s, first_row);
        row_items own[GROUPS];
        bool small = false;
#pragma unroll
        for (int group = 0; group < GROUPS; group++) {
            load_group(own[group], rows, group);
            small |= may_underflow(own[group]);
        }
        warp_sums sums = {};
        sum_rows(sums, own, tiles);
        store_forms(arguments, first_row, sums, small);
    });
}
