// The streamed product's arithmetic in single precision, on the half-precision tensor cores. Each
// sample and each column of b is high and low halves in a power-of-two unit of its own. Of their
// four products the large one comes last, so that truncation does not build up. Without the
// smallest, a sum in which one term dominates could err by 5 epsilons.
#pragma once

constexpr int STEPS = (DEPTH + MMA_FP16_DEPTH - 1) / MMA_FP16_DEPTH;

struct Vector : split_vector<T, DEPTH> {
    // The least sum, in the two vectors' units, beside which this one's lost bits do not matter.
    float least_sum;

    // Only an element below a quarter of the unit loses any: 2^-25 a part, times at most 2^15. All
    // such losses must stay under 2^-24 of the sum.
    INLINE void set(const T (&items)[DEPTH / QUAD]) {
        split(items);
        unsigned least = ~0u; // less one, so that zeros do not count
#pragma unroll
        for (T item : items)
            least = min(least, __float_as_uint(max_norm(item)) - 1);
        least = min(least, shuffle_xor(least, 1));
        least = min(least, shuffle_xor(least, 2));
        least_sum = least < __float_as_uint(unit / 4) ? 0x1p14f * PARTS * PARTS * DEPTH : 0;
        if (least == ~0u)
            unit = 1;
    }
};

// Of 8 columns of b.
struct Scales {
    packet<float, 2> units[QUAD], least_sums[QUAD];

    INLINE void set(const Vector &column) {
        // A sum times this unit alone must neither overflow nor underflow.
        const bool ordinary = 0x1p-78f <= column.unit && column.unit <= 0x1p88f;
        if (quad_lane() == 0) {
            units[quad_index() / 2].item[quad_index() % 2] = column.unit;
            least_sums[quad_index() / 2].item[quad_index() % 2] =
                ordinary ? column.least_sum : 0x1p127f;
        }
    }
};

struct SplitSamples {
    Vector vectors[UNITS];

    INLINE SplitSamples(const T (&items)[UNITS][DEPTH / QUAD]) {
#pragma unroll
        for (int unit = 0; unit < UNITS; unit++)
            vectors[unit].set(items[unit]);
    }

    // Sets the lane's sums `first` and `first + 1` of a unit, and returns a bit for each that
    // halves could not carry. Inf and NaN leave NaN, and so a bit.
    INLINE unsigned unscale(const Products<float> &products, const Scales &scales, Sums &sums,
                            int unit, int first) const {
        const packet<float, 2> units = scales.units[quad_lane()];
        const packet<float, 2> least_sums = scales.least_sums[quad_lane()];
        unsigned doubtful = 0;
#pragma unroll
        for (int which = 0; which < 2; which++) {
            const T sum = join_parts(products, unit, which);
            sums[unit][first + which] = sum * units.item[which] * vectors[unit].unit;
            const float size = fabsf(real_part(sum)) + fabsf(imag_part(sum));
            if (!(size >= vectors[unit].least_sum + least_sums.item[which]))
                doubtful |= 1 << (unit * OWN_COLUMNS + first + which);
        }
        return doubtful;
    }
};
