// The streamed product's halves, multiplied by each warp alone.
#pragma once

#include "product/streamed_split.cuh"

using Fragment = packet<unsigned, 2 * PARTS>; // two words of each part

struct Matrix {
    Fragment fragments[STRIPS][2][STEPS][WARP];
    Scales scales[STRIPS];

    INLINE void fill(int strip, const T (&items)[DEPTH / QUAD]) {
        Vector column;
        column.set(items);
        scales[strip].set(column);
#pragma unroll
        for (int each = 0; each < 2 * STEPS; each++) {
            const int half = each / STEPS, step = each % STEPS;
            Fragment words = {};
#pragma unroll
            for (int i = 0; i < 2 * PARTS; i++)
                if (2 * step + i % 2 < Vector::WORDS)
                    words.item[i] = column.words[half][i / 2][2 * step + i % 2];
            fragments[strip][half][step][threadIdx.x % WARP] = words;
        }
    }
};

struct Samples : SplitSamples {
    using Fragments = Fragment[STEPS];
    using SplitSamples::SplitSamples;

    INLINE const unsigned *words_of(int line, int half) const {
        return vectors[line / PARTS].words[half][line % PARTS];
    }

    INLINE void add(Products<float> &products, int half, const Fragments &b) const {
#pragma unroll
        for (int step = 0; step < STEPS; step++)
#pragma unroll
            for (int each = 0; each < PAIRS * PARTS; each++) {
                const int pair = each / PARTS, part = each % PARTS;
                const unsigned *top = words_of(2 * pair, half) + 2 * step;
                const unsigned *bottom = words_of(2 * pair + 1, half) + 2 * step;
                const unsigned *words = b[step].item + 2 * part;
                if ((step + 1) * MMA_FP16_DEPTH <= DEPTH)
                    mma_fp16(products[pair][part], {top[0], bottom[0], top[1], bottom[1]},
                             {words[0], words[1]});
                else
                    mma_fp16_short(products[pair][part], top[0], bottom[0], words[0]);
            }
    }

    INLINE unsigned multiply(const Matrix &matrix, int strip, Sums &sums) const {
        Products<float> products = {};
        // At the greatest depths there are no registers for both halves of b.
        constexpr int HALVES_HELD = DEPTH > 56 ? 1 : 2;
#pragma unroll HALVES_HELD
        for (int half = LOW_HALF; half >= HIGH_HALF; half--) {
            Fragments b;
#pragma unroll
            for (int step = 0; step < STEPS; step++)
                b[step] = matrix.fragments[strip][half][step][threadIdx.x % WARP];
            add(products, LOW_HALF, b);
            add(products, HIGH_HALF, b);
        }
        unsigned doubtful = 0;
#pragma unroll
        for (int unit = 0; unit < UNITS; unit++)
            doubtful |= unscale(products, matrix.scales[strip], sums, unit, 0);
        return doubtful;
    }
};
