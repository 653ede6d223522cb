// X times its transpose, or that of Y, in complex64, on the half-precision tensor cores. The block
// splits each row of a tile into high and low halves, in a power-of-two unit of its own. A real
// product is a chain of all four products of halves over one step of 16 columns, and chains are
// added in plain single precision, so that the tensor cores' truncation does not build up.
//
// In epsilons of its terms' sizes, a chain gains 0 to 2 by the two splits, and loses under 1 as its
// sum is truncated. Each term is also cut off at a quarter of an epsilon of the largest, which
// could lose 4 more if that one were nearly the whole result. So a tile is summed in double
// precision if a value dominates its row, or if one is too far below its row's unit.
#include "covariance/sweep.cuh"

constexpr int PARTS = parts_of<ELEMENT>, STEPS = TILE_COLUMNS / MMA_FP16_DEPTH;
constexpr int TILE_CELLS = (TILE_ROWS + LEFT_ROWS) / CELL;
constexpr int FIRST_LEFT_CELL = CROSS ? TILE_ROWS / CELL : 0;

using split_row = split_vector<ELEMENT, TILE_COLUMNS>;

// The planner reserves the same.
struct split_stage {
    unsigned words[TILE_CELLS][STEPS][PARTS][2][2][WARP]; // ..., half, word of the step
    alignas(8) float units[TILE_CELLS * CELL];
    float energies[TILE_CELLS * CELL]; // of each row, in the tiles so far
    alignas(16) ELEMENT raw[TILE_SIZE + LEFT_SIZE];

    // False if the lane has a value that is much of its row. Noise has one once in a million tiles.
    INLINE bool is_level(const ELEMENT (&items)[TILE_COLUMNS / QUAD], int row) {
        constexpr float LEAST_PEAKS = 1 + 0.75f * STEPS;
        float peak = 0, energy = quad_lane() == 0 ? energies[row] : 0;
#pragma unroll
        for (ELEMENT item : items) {
            peak = fmaxf(peak, max_norm(item));
            energy = mul_add(item.re, item.re, mul_add(item.im, item.im, energy));
        }
        energy = sum_in_quad(energy);
        if (quad_lane() == 0)
            energies[row] = energy;
        return LEAST_PEAKS * peak * peak < energy;
    }

    // Splits a cell's rows, a quad to each. False if bits that count would be lost.
    template <class Tile> INLINE bool split_cell(Tile rows, int cell) {
        // From these sizes on, halves keep all of a value, and a product of units is not zero.
        constexpr float LEAST_UNITS = 0.25f, LEAST_UNIT = 0x1p-74f;
        ELEMENT items[TILE_COLUMNS / QUAD];
        unsigned least = -1u; // one below the bits of the least size, so that zeros wrap round
#pragma unroll
        for (int i = 0; i < TILE_COLUMNS / QUAD; i++) {
            items[i] = rows(quad_index(), i * QUAD + quad_lane());
            least = min(least, __float_as_uint(max_norm(items[i])) - 1);
        }
        bool level = is_level(items, cell * CELL + quad_index());
        split_row row;
        row.split<Ties::OUTWARD>(items);
        if (quad_lane() == 0)
            units[cell * CELL + quad_index()] = row.unit;
#pragma unroll
        for (int word = 0; word < row.WORDS; word++)
#pragma unroll
            for (int each = 0; each < 2 * PARTS; each++)
                words[cell][word / 2][each / 2][each % 2][word % 2][threadIdx.x % WARP] =
                    row.words[each % 2][each / 2][word];
        return least == -1u || (level && row.unit >= LEAST_UNIT &&
                                least >= __float_as_uint(row.unit * LEAST_UNITS));
    }

    // One part and half of a pair of cells, as the left operand.
    INLINE void load_left(unsigned (&a)[4], int cell, int step, int part, int half) const {
        int lane = threadIdx.x % WARP;
        load_matrices(a, words[cell + lane / CELL % 2][step][part][half][lane / MMA_ROWS] +
                             lane % CELL * QUAD);
    }

    // Both halves of one part of a cell, as the right operand.
    INLINE void load_right(unsigned (&b)[4], int cell, int step, int part) const {
        load_matrices(b, words[cell][step][part][0][0] + threadIdx.x % WARP * QUAD);
    }
};

struct split_sums : warp_patches {
    static constexpr int COPIES = 1, COPY_PITCH = 0;
    static constexpr bool KEEPS_INFINITIES = false;
    float sums[WARP_PATCHES][2][PARTS][4] = {};

    using warp_patches::warp_patches;

    // Left x right is made of the products of their parts, the second conjugated if HERMITIAN.
    template <class Real>
    static INLINE Real part_of_product(const Real (&products)[PARTS][PARTS][4], int part, int at) {
        return part == 0 ? products[0][0][at] + SIGN * products[1][1][at]
                         : products[1][0][at] - SIGN * products[0][1][at];
    }

    // Adds one step to half a patch.
    static INLINE void add_half(float (&half)[PARTS][4], const split_stage &stage,
                                const unsigned (&left)[PARTS][2][4], const float (&left_units)[2],
                                int cell, int step) {
        unsigned right[PARTS][4];
#pragma unroll
        for (int part = 0; part < PARTS; part++)
            stage.load_right(right[part], cell, step, part);
        const float *right_units = stage.units + cell * CELL + 2 * quad_lane();
        float chains[PARTS][PARTS][4] = {};
#pragma unroll
        for (int halves = 3; halves >= 0; halves--) // the low ones first
#pragma unroll
            for (int parts = 0; parts < PARTS * PARTS; parts++) {
                const unsigned *b = right[parts % PARTS] + halves % 2 * 2;
                mma_fp16(chains[parts / PARTS][parts % PARTS], left[parts / PARTS][halves / 2],
                         {b[0], b[1]});
            }
#pragma unroll
        for (int each = 0; each < 4 * PARTS; each++) {
            int part = each / 4, at = each % 4;
            half[part][at] = mul_add(part_of_product(chains, part, at),
                                     left_units[at / 2] * right_units[at % 2], half[part][at]);
        }
    }

    INLINE void add(const split_stage &stage, int steps) {
#pragma unroll 1
        for (int step = 0; step < steps; step++) {
            unsigned left[PARTS][2][4];
            float left_units[2];
            position at = start;
#pragma unroll
            for (int i = 0; i < WARP_PATCHES; i++, at = piece::after(at)) {
                // This branch also keeps the compiler from mixing patches until it spills. A reload
                // would wait for the copies of the next tile.
                if (i >= count)
                    break;
                if (i == 0 || at.column == 0) {
                    int cell = FIRST_LEFT_CELL + 2 * at.row;
#pragma unroll
                    for (int each = 0; each < 2 * PARTS; each++)
                        stage.load_left(left[each / 2][each % 2], cell, step, each / 2, each % 2);
                    left_units[0] = stage.units[cell * CELL + quad_index()];
                    left_units[1] = stage.units[(cell + 1) * CELL + quad_index()];
                }
                add_half(sums[i][0], stage, left, left_units, 2 * at.column, step);
                add_half(sums[i][1], stage, left, left_units, 2 * at.column + 1, step);
            }
        }
    }

    INLINE void add_widened(raw_tiles raw) {
        position at = start;
#pragma unroll 1
        for (int each = 0; each < 2 * count; at = each++ % 2 ? piece::after(at) : at) {
            auto left = raw.left.from(at.row * PATCH + quad_index(), quad_lane());
            auto right =
                raw.right.from(at.column * PATCH + each % 2 * CELL + quad_index(), quad_lane());
            double products[PARTS][PARTS][4] = {};
#pragma unroll 1
            for (int column = 0; column < TILE_COLUMNS; column += MMA_FP64_DEPTH)
#pragma unroll
                for (int parts = 0; parts < PARTS * PARTS; parts++) {
                    int p = parts / PARTS, q = parts % PARTS;
                    mma_fp64(products[p][q], part_of(left(0, column), p),
                             part_of(left(CELL, column), p), part_of(right(0, column), q));
                }
#pragma unroll
            for (int half = 0; half < 2 * WARP_PATCHES; half++)
#pragma unroll
                for (int i = 0; i < 4 * PARTS; i++)
                    sums[half / 2][half % 2][i / 4][i % 4] +=
                        half == each ? float(part_of_product(products, i / 4, i % 4)) : 0;
        }
    }

    INLINE void write(RESULT *slots) const {
#pragma unroll
        for (int each = 0; each < 8 * WARP_PATCHES; each++) {
            int i = each / 8, half = each / 4 % 2, at = each % 4;
            if (i < count)
                slots[slot(i, half, at)] = {sums[i][half][0][at], sums[i][half][1][at]};
        }
    }
};

// The next tile arrives while the halves of this one are multiplied.
INLINE void add_tiles(split_sums &sums, const piece &own, const global_samples &samples) {
    split_stage &stage = *dynamic_shared<split_stage>();
    raw_tiles raw(stage.raw, samples);
    int cells = FIRST_LEFT_CELL + 2 * (own.patch(own.count - 1).row + 1);
    for (int row = threadIdx.x; row < TILE_CELLS * CELL; row += THREADS)
        stage.energies[row] = 0;
    bool carried = false;
    // In steps of 16 columns, a slice of any array that fits in memory can be counted in 32 bits.
    int steps = (samples.end - samples.first + MMA_FP16_DEPTH - 1) / MMA_FP16_DEPTH;
    for (int next = 0;; next += STEPS) {
        if (next < steps)
            own.fetch(raw, samples, samples.first + int64_t(next) * MMA_FP16_DEPTH);
        commit_copies();
        if (carried)
            sums.add(stage, min(STEPS, steps - next + STEPS));
        await_copies();
        __syncthreads();
        if (next >= steps)
            break;
        carried = true;
        int cell = sums.warp;
#pragma unroll 1
        for (; CROSS && cell < FIRST_LEFT_CELL; cell += WARPS)
            carried &= stage.split_cell(raw.right.from(cell * CELL, 0), cell);
#pragma unroll 1
        for (; cell < cells; cell += WARPS)
            carried &= stage.split_cell(raw.left.from((cell - FIRST_LEFT_CELL) * CELL, 0), cell);
        carried = __syncthreads_and(carried);
        if (!carried) {
            sums.add_widened(raw);
            __syncthreads();
        }
    }
}

extern "C" __global__ void __launch_bounds__(THREADS, BLOCKS)
    covariance_split(const __grid_constant__ gl_covariance_arguments arguments) {
    await_earlier_kernels();
    sweep<split_sums>(arguments);
}
