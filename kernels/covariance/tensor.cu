// X times its transpose, or that of Y, on the double-precision tensor cores, for all four types.
//
// With X = A + iB, and s = 1 for X X^H or -1 for X X^T, the warps form
//     G = (A + B)(A + sB)^T on the lower triangle, and P = B A^T in full.
// The result is G - P - sP^T + i(P - sP^T), for three eighths of a general product's work.
#include "covariance/share.cuh"
#include "covariance/stages.cuh"

// One product takes this many steps of 4 columns. Two need registers that widening or adjusting
// the values leaves no room for.
constexpr int DEPTHS = DIVIDED && is_same<ELEMENT, complex128> && !ADJUSTED ? 2 : 1;
// A lone cell has room for both parts on the left: it forms [A; B] A^T in `p` and [A; B] B^T in
// `g`.
constexpr bool LONE = COMPLEX && TILE_ROWS == CELL;
using terms = packet<double, DEPTHS>;

template <class Term> INLINE terms at_each_depth(Term term) {
    terms all;
#pragma unroll
    for (int k = 0; k < DEPTHS; k++)
        all.item[k] = term(k);
    return all;
}

// The lane's elements of 8 rows of X. They serve as either operand of a product.
struct operand {
    terms a{}, b{}, weights{};

    INLINE double left(terms part, int k) const { return weighted(part.item[k], weights.item[k]); }

    // Adding zero leaves a part in the register where the tensor cores want it. Otherwise the
    // compiler moves it there again for every product.
    INLINE terms left(terms part) const {
        return at_each_depth(
            [&](int k) { return DEPTHS > 1 ? part.item[k] + 0.0 : left(part, k); });
    }

    INLINE terms left_a() const { return left(a); }
    INLINE terms left_b() const { return left(b); }
    INLINE terms left_sum() const {
        return COMPLEX ? at_each_depth([&](int k) { return left(a, k) + left(b, k); }) : left_a();
    }
    INLINE terms right_sum() const {
        return COMPLEX ? at_each_depth([&](int k) { return a.item[k] + SIGN * b.item[k]; }) : a;
    }
};

template <int COUNT>
INLINE void load(operand *operands, const staged_samples &samples, int cell, int first) {
#pragma unroll
    for (int each = 0; each < COUNT * DEPTHS; each++) {
        int i = each / DEPTHS, k = each % DEPTHS, column = first + k * MMA_FP64_DEPTH + quad_lane();
        RESULT value = samples((cell + i) * CELL + quad_index(), column);
        operands[i].a.item[k] = real_part(value);
        operands[i].b.item[k] = imag_part(value);
        operands[i].weights.item[k] = samples.weight(column);
    }
}

// The lane's element `which` of the transpose of a cell of sums.
INLINE double transposed(const double *cell, int which) {
    int source = (2 * quad_lane() + which) * QUAD + quad_index() / 2;
    double even = shuffle(cell[0], source), odd = shuffle(cell[1], source);
    return quad_index() % 2 ? odd : even;
}

struct warp_sums : warp_share {
    static constexpr int COPIES = DIVIDED ? 1 : THREADS / WARP, COPY_PITCH = piece::SLOTS;
    static constexpr bool KEEPS_INFINITIES = !COMPLEX || LONE;
    // A band has no use for the upper pair of `p`, and keeps its part of P^T there.
    double g[PAIRS][WIDE][4] = {}, p[PAIRS][WIDE][4] = {};

    using warp_share::warp_share;

    INLINE void add_lone(const staged_samples &samples, int column) {
        operand x;
        load<1>(&x, samples, 0, column);
        mma_fp64(p[0][0], x.left_a(), x.left_b(), x.a);
        mma_fp64(g[0][0], x.left_a(), x.left_b(), x.b);
    }

    template <int CELLS> INLINE void add_triangle(const staged_samples &samples, int column) {
        operand x[2 * PAIRS];
        load<CELLS>(x, samples, staged_row, column);
#pragma unroll
        for (int pair = 0; 2 * pair < CELLS; pair++)
#pragma unroll
            for (int j = 0; j < CELLS; j++) {
                const operand &top = x[2 * pair], &bottom = x[2 * pair + 1];
                if (COMPLEX)
                    mma_fp64(p[pair][j], top.left_b(), bottom.left_b(), x[j].a);
                if (j / 2 <= pair)
                    mma_fp64(g[pair][j], top.left_sum(), bottom.left_sum(), x[j].right_sum());
            }
    }

    INLINE void add_band(const staged_samples &samples, int column) {
        operand left[2], right[WIDE];
        load<2>(left, samples, staged_row, column);
        load<WIDE>(right, samples, corner.column, column);
#pragma unroll
        for (int j = 0; j < WIDE; j++) {
            if (COMPLEX) {
                mma_fp64(p[BAND][j], left[0].left_b(), left[1].left_b(), right[j].a);
                mma_fp64(p[0][j], left[0].left_a(), left[1].left_a(), right[j].b);
            }
            mma_fp64(g[BAND][j], left[0].left_sum(), left[1].left_sum(), right[j].right_sum());
        }
    }

    template <class Add> INLINE void for_each_step(int columns, Add add_step) {
        // A longer group would spill a large share, and go further past the end of a short row. One
        // cell has too few products in a step to hide their latency otherwise.
        constexpr bool TWO_FIT = CROSS ? BLOCKS == 1 : DEPTHS == 1 && TILE_ROWS == SIDE_ROWS;
        constexpr int STEP = COPIES * DEPTHS * MMA_FP64_DEPTH;
        constexpr int STEPS = WIDE == 1 ? 4 : TWO_FIT ? 2 : 1;
        constexpr int GROUP = TILE_COLUMNS < STEPS * STEP ? TILE_COLUMNS : STEPS * STEP;
#pragma unroll 1
        for (int first = DIVIDED ? turn * GROUP : warp * MMA_FP64_DEPTH; first < columns;
             first += turns * GROUP)
#pragma unroll
            for (int offset = 0; offset < GROUP; offset += STEP)
                add_step(first + offset);
    }

    INLINE void add(const staged_samples &samples, int columns) {
        if constexpr (DIVIDED) {
            if (rows <= 0)
                return;
            if (CROSS || !triangle)
                return for_each_step(columns, [&](int column) { add_band(samples, column); });
            if (rows <= MMA_ROWS)
                return for_each_step(columns,
                                     [&](int column) { add_triangle<WIDE / 2>(samples, column); });
        }
        if constexpr (LONE)
            for_each_step(columns, [&](int column) { add_lone(samples, column); });
        else
            for_each_step(columns, [&](int column) { add_triangle<WIDE>(samples, column); });
    }

    INLINE void write(RESULT *copies) const {
        if constexpr (TAKES_TURNS) {
#pragma unroll 1
            for (int each = 0; each < 2; each++) {
                if (each == turn)
                    write_own(copies);
                __syncthreads();
            }
        } else {
            write_own(copies + (DIVIDED ? 0 : warp * COPY_PITCH));
        }
    }

    // In the second turn, it adds to what is there.
    INLINE void write_own(RESULT *slots) const {
#pragma unroll
        for (int i = 0; i < WIDE; i++)
#pragma unroll
            for (int j = 0; j < WIDE; j++) {
                if (!has_cell(i, j))
                    continue;
                RESULT *cell = lane_slots(slots, i, j);
#pragma unroll
                for (int which = 0; which < 2; which++) {
                    int at = i % 2 * 2 + which;
                    double re = lane_sum(g, i, j, at), im = 0;
                    if constexpr (LONE) {
                        re = p[0][0][which] + SIGN * g[0][0][2 + which];
                        im = p[0][0][2 + which] - SIGN * g[0][0][which];
                    } else if constexpr (COMPLEX) {
                        double own = lane_sum(p, i, j, at);
                        double mirror =
                            SIGN *
                            (triangle ? transposed(p[j / 2][i] + j % 2 * 2, which) : p[0][j][at]);
                        re -= own + mirror;
                        im = own - mirror;
                    }
                    RESULT sum = from_parts<RESULT>(re, im);
                    cell[which] = turn ? cell[which] + sum : sum;
                }
            }
    }
};

extern "C" __global__ void __launch_bounds__(THREADS, BLOCKS)
    covariance_tensor(const __grid_constant__ gl_covariance_arguments arguments) {
    await_earlier_kernels();
    sweep<warp_sums>(arguments);
}
