// A warp's share in single precision, on the half-precision tensor cores. Each value is a high and
// a low half in a power-of-two unit, and a product takes all four pairs. Without low x low, a form
// in which one real product dominates could err by 5 eps.
//
// Other instructions take their turns from mma's, so none is repeated: a warp splits one slice of
// its rows into registers, and keeps it there for all the strips of that slice of K. Each pair of
// parts has its own sum, whose large terms come last, so that truncation does not build up.
#pragma once

#include "quadform/share.cuh"

// The first LENGTH columns of one slice of the warp's rows.
template <class Value, int LENGTH = DEPTH> struct split_rows {
    static constexpr int STEPS = split_strip<Value>::STEPS;
    using fragments = split_fragment[STEPS];
    using sums = float[ROW_TILES][PARTS][PARTS][4];
    split_vector<Value, LENGTH> rows[LANE_ROWS];

    INLINE split_rows(const warp_share &share, int slice) {
#pragma unroll
        for (int row = 0; row < LANE_ROWS; row++) {
            Value items[LENGTH / QUAD];
#pragma unroll
            for (int i = 0; i < LENGTH / QUAD; i++) {
                int column = slice * DEPTH + i * QUAD; // the next row must not set this one's unit
                bool inside =
                    !DENSE || i * QUAD < LENGTH - MMA_COLUMNS || column + quad_lane() < PITCH;
                items[i] = inside ? share.operand(row, column) : Value{};
            }
            rows[row].split(items);
        }
    }

    static INLINE void read(fragments &k, const split_strip<Value> &strip, int half) {
#pragma unroll
        for (int step = 0; step < STEPS; step++)
            k[step] = strip.fragments[half][step][threadIdx.x % WARP];
    }

    INLINE void multiply(int half, const fragments &k, sums &products) const {
#pragma unroll
        for (int step = 0; step < STEPS; step++)
#pragma unroll
            for (int each = 0; each < ROW_TILES * PARTS * PARTS; each++) {
                int tile = each / PARTS / PARTS, part = each / PARTS % PARTS, k_part = each % PARTS;
                const unsigned *top = rows[2 * tile].words[half][part] + 2 * step;
                const unsigned *bottom = rows[2 * tile + 1].words[half][part] + 2 * step;
                auto &sum = products[tile][part][k_part];
                if ((step + 1) * MMA_FP16_DEPTH <= DEPTH)
                    mma_fp16(sum, {top[0], bottom[0], top[1], bottom[1]}, k[step].words[k_part]);
                else
                    mma_fp16_short(sum, top[0], bottom[0], k[step].words[k_part][0]);
            }
    }
};

// The part of K that a warp multiplies by one slice of its rows.
struct slice_part {
    int slice, first_column, end_column;
};

// The share of one row without tensor cores, for data that halves cannot carry.
INLINE ELEMENT plain_share(const warp_share &share, int row, slice_part part) {
    // A few rows of a long real record come here by chance, and their blocks end the launch.
    constexpr int LOADS_IN_FLIGHT = is_complex<ELEMENT> ? 2 : 8;
    int first = part.slice * DEPTH, end = min(first + DEPTH, share.k.rows());
    int end_column = first < end ? min(part.end_column, share.k.columns()) : 0;
    ELEMENT form{};
#pragma unroll 1
    for (int j = part.first_column + threadIdx.x % WARP; j < end_column; j += WARP) {
        ELEMENT sum{};
#pragma unroll LOADS_IN_FLIGHT
        for (int i = first; i < end; i++) {
            ELEMENT k = share.k(i, j), mirror = FOLDED_BLOCKS ? share.k(j, i) : k;
            sum = mul_add(share.rows(row, i), FOLDED_BLOCKS && j >= end ? k + mirror : k, sum);
        }
        form = add_term(form, sum, share.rows(row, j));
    }
#pragma unroll 1
    for (int mask = WARP / 2; mask > 0; mask /= 2)
        form = form + shuffle_xor(form, mask);
    return form;
}

template <class Value> INLINE float sum_of_parts(Value value) {
    float size = fabsf(real_part(value));
    return is_complex<Value> ? size + fabsf(imag_part(value)) : size;
}

// The sums of the lane's rows, and what bounds their loss. A form is summed in its row's unit.
template <class Value, int LENGTH = DEPTH> struct split_forms {
    using operand = split_rows<Value, LENGTH>;
    Value forms[QUAD] = {};
    float weights[LANE_ROWS] = {};

    INLINE void close(const warp_share &share, const operand &s, int first_column,
                      packet<float, 2> units, const typename operand::sums &products) {
#pragma unroll
        for (int each = 0; each < 2 * LANE_ROWS; each++) {
            int row = each / 2, which = each % 2, i = each % 4;
            const auto &sum = products[row / 2];
            Value product;
            if constexpr (is_complex<Value>)
                product = {sum[0][0][i] - sum[1][1][i], sum[0][1][i] + sum[1][0][i]};
            else
                product = sum[0][0][i];
            float unit = units.item[which], row_unit = s.rows[row].unit;
            product = NORMS ? product * unit * row_unit : product * unit;
            Value closing = share.operand(row, first_column + which * QUAD);
            forms[row] = add_term(forms[row], product, closing);
            // In a norm the closing factor may itself have been lost, so it is at least a unit.
            float size = NORMS ? sum_of_parts(product) + unit * row_unit : sum_of_parts(closing);
            weights[row] = mul_add(unit, size, weights[row]);
        }
    }

    // Values far below their unit lose bits, which costs a row at most 2^-8 LENGTH weight in its
    // unit. That must be under 2^-24 of |s| |K| |s|, for which the size of the lanes' terms is a
    // lower bound. The test also fails for Inf, for NaN, and for terms that may have underflowed.
    INLINE float margin(int row, float row_unit) const {
        constexpr float LOSS_FACTOR = 0x1p16f * LENGTH, LEAST_TERM = 0x1p-120f;
        float loss = NORMS ? LOSS_FACTOR * row_unit * weights[row]
                           : mul_add(LOSS_FACTOR, weights[row], row_unit > 1 ? LEAST_TERM : 0);
        return sum_of_parts(forms[row]) - loss;
    }

    // What `part` adds to the form of own_row().
    INLINE Value total(const warp_share &share, const operand &s, slice_part part) {
        float margins[QUAD] = {};
#pragma unroll
        for (int row = 0; row < LANE_ROWS; row++) {
            margins[row] = margin(row, s.rows[row].unit);
            if (!NORMS)
                forms[row] = forms[row] * s.rows[row].unit;
        }
        float room = own_row_total(margins);
        Value form = own_row_total(forms);
        for (unsigned failed = __ballot_sync(ALL_LANES, !(room >= 0 && isfinite(room))); failed;
             failed &= failed - 1) {
            int lane = __ffs(failed) - 1;
            Value plain = plain_share(share, shuffle(own_row(), lane), part);
            if (lane == threadIdx.x % WARP)
                form = plain;
        }
        return form;
    }
};

template <class Value>
INLINE void sum_share(const warp_share &share, const split_strip<Value> *strips) {
    using operand = split_rows<Value>;
    strips += share.rank * SLICE_STRIPS;
    typename operand::fragments high, low;
    operand::read(low, *strips, LOW_HALF);
    operand::read(high, *strips, HIGH_HALF);
    operand s(share, share.rank);

    split_forms<Value> totals;
    int last = (share.k.columns() - 1) / MMA_COLUMNS;
#pragma unroll 1
    for (int strip = 0; strip <= last; strip++) {
        const split_strip<Value> &next = strips[min(strip + 1, last)];
        packet<float, 2> units = strips[strip].units[quad_lane()];
        typename operand::sums products = {};
        s.multiply(LOW_HALF, low, products);
        s.multiply(HIGH_HALF, low, products);
        operand::read(low, next, LOW_HALF);
        s.multiply(LOW_HALF, high, products);
        s.multiply(HIGH_HALF, high, products);
        operand::read(high, next, HIGH_HALF);
        totals.close(share, s, strip * MMA_COLUMNS, units, products);
    }

    share.forms[own_row()] = totals.total(share, s, {share.rank, 0, WIDTH});
}
