// Which factors their halves can stand for.
//
// In its line's unit, an element is below 2^15. Its halves keep full precision from f = 1/4 up, and
// err by eps f below that. So over the n terms of a step, small elements move a sum by at most
// eps E, where E = n f 2^15. Let g and h be the geometric means of two lines' sizes, each size
// raised to at least f. Then the lines' entry of |A| |B| is at least n g h - E. If n g h >= 3 E,
// small elements cost at most half an epsilon. A line's level is log2 g.
#pragma once

#include "device/mma.cuh"
#include "elementwise/scalar/cast.cuh"
#include "product/halves/arguments.h"

using T = ELEMENT;

// A complex number's modulus and its error are each up to sqrt(2) times its larger part's.
constexpr float LEAST_SUM_OF_LEVELS = is_complex<T> ? 15.6f : 14.6f;

// A term that makes up most of its sum can err by 5 to 10 eps. Plain FP32 errs more than half as
// much in adding the later terms to it, unless there are few. So the last step's levels count for
// less, by enough that a term, which is below 2^30, cannot be four times the rest.
INLINE float handicap_of_last_step(float length) {
    return fmaxf(28 - __log2f(length) - LEAST_SUM_OF_LEVELS, 0);
}

// A step is as good as the last if the line's next four elements, one for each lane, are
// negligible.
template <int COUNT> INLINE bool dies_away(const T (&items)[COUNT], T next) {
    constexpr float NEGLIGIBLE = 0x1p-16f;
    const T following[] = {next};
    return largest_in_quad(following) < NEGLIGIBLE * largest_in_quad(items);
}

template <int COUNT> INLINE float level_in_quad(const T (&items)[COUNT]) {
    constexpr float FULL_PRECISION = 0.25f, LEVEL_OF_ZEROS = 15;
    constexpr float TOO_LARGE = 0x1p56f; // below which no sum overflows, in any order
    const float largest = largest_in_quad(items), scale = split_scale(split_unit(largest));
    float sum = 0;
#pragma unroll
    for (T item : items) {
        const bool fits = fabsf(real_part(item)) < TOO_LARGE && fabsf(imag_part(item)) < TOO_LARGE;
        const float size = fmaxf(max_norm(item) * scale, FULL_PRECISION);
        sum += !fits ? -infinity<float>() : largest == 0 ? LEVEL_OF_ZEROS : __log2f(size);
    }
    return sum_in_quad(sum) * (1.0f / (COUNT * QUAD));
}

template <int WARPS> INLINE float least_in_block(float value, float (&of_warps)[WARPS]) {
#pragma unroll
    for (int mask = 1; mask < WARP; mask *= 2)
        value = fminf(value, shuffle_xor(value, mask));
    if (threadIdx.x % WARP == 0)
        of_warps[threadIdx.x / WARP] = value;
    __syncthreads();
#pragma unroll
    for (float other : of_warps)
        value = fminf(value, other);
    return value;
}
