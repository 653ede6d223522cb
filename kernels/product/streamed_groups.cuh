// The streamed product's complex halves, multiplied by warpgroups. Their tensor cores are half as
// fast again, and read b from shared memory by themselves.
#pragma once

#include "product/streamed_split.cuh"

// A set of swizzled lines is one part of 8 columns.
constexpr int SETS = STRIP / MMA_COLUMNS, LINE_WORDS = SWIZZLE_BYTES / MMA_COLUMNS / 4;

struct Matrix {
    unsigned lines[2][STRIPS * SETS][PARTS][MMA_COLUMNS][LINE_WORDS];
    Scales scales[STRIPS * SETS];

    INLINE void fill(int set, const T (&items)[DEPTH / QUAD]) {
        Vector column;
        column.set(items);
        scales[set].set(column);
#pragma unroll
        for (int each = 0; each < 2 * PARTS * Vector::WORDS; each++) {
            const int half = each % 2, part = each / 2 % PARTS, piece = each / 2 / PARTS;
            const int word = swizzled_piece(quad_index(), piece) * QUAD + quad_lane();
            lines[half][set][part][quad_index()][word] = column.words[half][part][piece];
        }
        publish_to_groups();
    }
};

struct Samples : SplitSamples {
    using GroupSums = float[SETS * PARTS * 4];
    using SplitSamples::SplitSamples;

    INLINE void start(GroupSums &sums, const Vector &sample, const Matrix &matrix,
                      int strip) const {
        begin_group_products(sums);
#pragma unroll
        for (int each = 0; each < 4 * STEPS; each++) {
            const int step = each % STEPS, a_half = LOW_HALF - each / STEPS % 2;
            const int b_half = LOW_HALF - each / STEPS / 2;
            const unsigned *re = sample.words[a_half][0] + 2 * step;
            const unsigned *im = sample.words[a_half][1] + 2 * step;
            const auto *b = reinterpret_cast<const uint16_t *>(matrix.lines[b_half][strip * SETS]);
            group_mma_fp16(sums, {re[0], im[0], re[1], im[1]}, b + step * MMA_FP16_DEPTH,
                           SWIZZLE_BYTES, each > 0);
        }
        commit_group_products();
    }

    INLINE unsigned multiply(const Matrix &matrix, int strip, Sums &sums) const {
        GroupSums all[UNITS];
#pragma unroll
        for (int unit = 0; unit < UNITS; unit++)
            start(all[unit], vectors[unit], matrix, strip);
        unsigned doubtful = 0;
#pragma unroll
        for (int unit = 0; unit < UNITS; unit++) {
            if (unit == 0)
                await_group_products<UNITS - 1>(all[unit]);
            else
                await_group_products(all[unit]);
#pragma unroll
            for (int set = 0; set < SETS; set++) {
                Products<float> products;
                memcpy(products[unit], all[unit] + set * PARTS * 4, sizeof products[unit]);
                doubtful |=
                    unscale(products, matrix.scales[strip * SETS + set], sums, unit, 2 * set);
            }
            keep_order(); // so that this unit is finished while the next is multiplied
        }
        return doubtful;
    }
};
