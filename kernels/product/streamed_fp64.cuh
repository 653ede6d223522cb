// The streamed product's arithmetic on the double-precision tensor cores.
#pragma once

constexpr int STEPS = DEPTH / MMA_FP64_DEPTH;

struct Matrix {
    T fragments[STRIPS][STEPS][WARP];

    INLINE void fill(int strip, const T (&items)[STEPS]) {
#pragma unroll
        for (int step = 0; step < STEPS; step++)
            fragments[strip][step][threadIdx.x % WARP] = items[step];
    }
};

struct Samples {
    double values[UNITS * PARTS][STEPS];

    INLINE Samples(const T (&items)[UNITS][STEPS]) {
#pragma unroll
        for (int line = 0; line < UNITS * PARTS; line++)
#pragma unroll
            for (int step = 0; step < STEPS; step++)
                values[line][step] = part_of(items[line / PARTS][step], line % PARTS);
    }

    // No sum is in doubt.
    INLINE unsigned multiply(const Matrix &matrix, int strip, Sums &sums) const {
        Products<double> products = {};
#pragma unroll
        for (int step = 0; step < STEPS; step++) {
            const T b = matrix.fragments[strip][step][threadIdx.x % WARP];
#pragma unroll
            for (int pair = 0; pair < PAIRS; pair++)
#pragma unroll
                for (int part = 0; part < PARTS; part++)
                    mma_fp64(products[pair][part], values[2 * pair][step],
                             values[2 * pair + 1][step], part_of(b, part));
        }
#pragma unroll
        for (int each = 0; each < 2 * UNITS; each++)
            sums[each / 2][each % 2] = join_parts(products, each / 2, each % 2);
        return 0;
    }
};
