// A warp's share in double precision: its rows, against a group of strips at a time. A complex
// product takes three real ones: of the real parts, of the imaginary parts, and of their sums.
#pragma once

#include "quadform/share.cuh"

constexpr int PRODUCTS = is_complex<ELEMENT> ? 3 : 1, OWN_ROWS = (WARP_ROWS + WARP - 1) / WARP;
// Fragments of K are loaded this many steps early, which covers the latency of L2.
constexpr int LEAD = WIDTH > 128 ? 4 : 2;
// A warp waits for all its loads at once. Where few warps can hide that, it loads a chunk at a
// time, just after it has begun the one before.
constexpr bool LOADS_BY_CHUNK = WARP_ROWS > WARP;
// The warps divide K in chunks of this many steps.
constexpr int CHUNK_STEPS = 2, CHUNK_DEPTH = CHUNK_STEPS * MMA_FP64_DEPTH;
static_assert(!LOADS_BY_CHUNK || LEAD == 2 * CHUNK_STEPS);

using group_sums = double[ROW_TILES][WARP_STRIPS][PRODUCTS][4];

template <class Value> INLINE double factor(Value value, int product) {
    return product < 2 ? part_of(value, product) : real_part(value) + imag_part(value);
}

INLINE void read_step(ELEMENT (&rows)[LANE_ROWS], const warp_share &share, int step) {
#pragma unroll
    for (int row = 0; row < LANE_ROWS; row++)
        rows[row] = read_in_parts(share.operand(row, step * MMA_FP64_DEPTH));
}

template <class Value>
INLINE void multiply_step(group_sums &sums, const Value (&rows)[LANE_ROWS],
                          const Value (&k)[WARP_STRIPS]) {
#pragma unroll
    for (int product = 0; product < PRODUCTS; product++) {
        double left[LANE_ROWS], right[WARP_STRIPS];
        if (product == 2)
            keep_order();
#pragma unroll
        for (int row = 0; row < LANE_ROWS; row++)
            left[row] = factor(rows[row], product);
#pragma unroll
        for (int strip = 0; strip < WARP_STRIPS; strip++)
            right[strip] = factor(k[strip], product);
        if (product == 2)
            keep_order();
#pragma unroll
        for (int tile = 0; tile < ROW_TILES; tile++)
#pragma unroll
            for (int strip = 0; strip < WARP_STRIPS; strip++)
                mma_fp64(sums[tile][strip][product], left[2 * tile], left[2 * tile + 1],
                         right[strip]);
    }
}

template <class Value>
INLINE void multiply_steps(group_sums &sums, const warp_share &share,
                           const fp64_strip<Value> *strips, int begin, int end) {
    Value rows[LANE_ROWS], ahead[LEAD][WARP_STRIPS];
    auto load = [&](int first, int step) {
#pragma unroll
        for (int strip = 0; strip < WARP_STRIPS; strip++)
            if (first + step - step % CHUNK_STEPS < end)
                ahead[step][strip] = strips[strip].fragments[first + step][threadIdx.x % WARP];
    };
#pragma unroll
    for (int step = 0; step < (LOADS_BY_CHUNK ? CHUNK_STEPS : LEAD); step++)
        load(begin, step);
    read_step(rows, share, begin);
#pragma unroll 1
    for (int first = begin; first < end; first += LEAD)
#pragma unroll
        for (int step = 0; step < LEAD; step++) {
            if (step == CHUNK_STEPS && first + step >= end)
                return;
            multiply_step(sums, rows, ahead[step]);
            read_step(rows, share, min(first + step + 1, end - 1));
            if (!LOADS_BY_CHUNK)
                load(first + LEAD, step);
            else if (step % CHUNK_STEPS == 0)
#pragma unroll
                for (int i = 0; i < CHUNK_STEPS; i++)
                    load(step == 0 ? first : first + LEAD, CHUNK_STEPS - step + i);
        }
}

template <class Value>
INLINE void close_group(Value (&totals)[OWN_ROWS], const warp_share &share, const group_sums &sums,
                        int first_column) {
    Value forms[OWN_ROWS * QUAD] = {};
#pragma unroll
    for (int half = 0; half < 2 * WARP_STRIPS; half++) {
        int column = first_column + half * QUAD;
#pragma unroll
        for (int row = 0; row < LANE_ROWS; row++) {
            const auto &sum = sums[row / 2][half / 2];
            int i = row % 2 * 2 + half % 2;
            Value product;
            if constexpr (is_complex<Value>)
                product = {sum[0][i] - sum[1][i], sum[2][i] - sum[0][i] - sum[1][i]};
            else // The padding's zeros would turn an infinity into NaN.
                product = column + quad_lane() < share.k.columns() ? sum[0][i] : 0;
            forms[row] = add_term(forms[row], product, share.operand(row, column));
        }
    }
#pragma unroll
    for (int own = 0; own < OWN_ROWS; own++)
        totals[own] = totals[own] + own_row_total(forms + own * QUAD);
}

// A form is a sum over the rows of K too, so the warps cut the groups' chunks, laid end to end,
// into equal parts. In a norm they take whole groups.
template <class Value>
INLINE void sum_share(const warp_share &share, const fp64_strip<Value> *strips) {
    constexpr int GROUP_CHUNKS = GROUP_COLUMNS / CHUNK_DEPTH;
    int groups = (share.k.columns() + GROUP_COLUMNS - 1) / GROUP_COLUMNS;
    int chunks = (share.k.rows() + CHUNK_DEPTH - 1) / CHUNK_DEPTH;
    int all = FOLDED ? groups * (groups - 1) / 2 * GROUP_CHUNKS + chunks : groups * chunks;
    auto cut = [&](int rank) {
        return NORMS ? groups * rank / TEAM_WARPS * chunks : all * rank / TEAM_WARPS;
    };
    Value totals[OWN_ROWS] = {};
    auto add = [&](int group, int first_chunk, int end_chunk) {
        group_sums sums = {};
        multiply_steps(sums, share, strips + group * WARP_STRIPS, first_chunk * CHUNK_STEPS,
                       end_chunk * CHUNK_STEPS);
        close_group(totals, share, sums, group * GROUP_COLUMNS);
    };
    if constexpr (WIDTH == GROUP_COLUMNS && TEAM_WARPS == 1) {
        add(0, 0, GROUP_CHUNKS);
    } else {
        int begin = cut(share.rank), end = cut(share.rank + 1);
#pragma unroll 1
        for (int group = 0; end > 0; group++) {
            int length = FOLDED ? min((group + 1) * GROUP_CHUNKS, chunks) : chunks;
            if (max(begin, 0) < min(end, length))
                add(group, max(begin, 0), min(end, length));
            begin -= length;
            end -= length;
        }
    }
#pragma unroll
    for (int own = 0; own < OWN_ROWS; own++)
        if (int row = own * WARP + own_row(); row < WARP_ROWS)
            share.forms[row] = totals[own];
}
