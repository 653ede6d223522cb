// X times its transpose, or that of Y, in complex64, on Hopper's half-precision tensor cores. A
// warpgroup holds one or two patches of the result. A real product is a chain of all four products
// of halves over one step of 16 columns, and chains are added in plain single precision, so that
// the tensor cores' truncation does not build up.
//
// In epsilons of its terms' sizes, a chain gains 0 to 2 by the two splits, and loses under 1 as its
// sum is truncated. Each term is also cut off at a quarter of an epsilon of the largest, which
// could lose 4 more if that one were nearly the whole result. So a tile is summed in double
// precision if a value dominates its row, or if one is too far below its row's unit.
#include "covariance/halves.cuh"
#include "covariance/sweep.cuh"

constexpr int WARPS = THREADS / WARP, GROUPS = THREADS / WARPGROUP;
constexpr int GROUP_PATCHES = (PIECE_PATCHES + GROUPS - 1) / GROUPS;

// One part of left x right, the second conjugated if HERMITIAN, from the products of the left's
// parts with the right's real part and with its imaginary part.
template <class Real>
INLINE Real part_of_product(const Real *by_re, const Real *by_im, int part, int at) {
    return part == 0 ? by_re[at] + SIGN * by_im[4 + at] : by_re[4 + at] - SIGN * by_im[at];
}

// The tensor cores form each patch transposed: a warp has two cells of its columns.
struct split_sums {
    static constexpr int COPIES = 1, COPY_PITCH = 0;
    static constexpr bool KEEPS_INFINITIES = false;
    using patch_sums = float[PATCH_CELLS][PARTS][4];

    int warp = shuffle(int(threadIdx.x / WARP), 0), first, count;
    position cells[GROUP_PATCHES]; // where the warp's share of each patch starts
    patch_sums sums[GROUP_PATCHES] = {};

    // The first warpgroup, which also fetches, has the fewest patches.
    INLINE split_sums(const piece &own, int) {
        int group = warp / (WARPGROUP / WARP);
        first = group * own.count / GROUPS;
        count = (group + 1) * own.count / GROUPS - first;
#pragma unroll
        for (int i = 0; i < GROUP_PATCHES; i++) {
            position at = own.patch(first + i);
            cells[i] = {shuffle(at.row * PATCH_CELLS, 0),
                        shuffle(at.column * PATCH_COLUMNS / CELL + warp_column(), 0)};
        }
    }

    INLINE int warp_column() const { return warp % (WARPGROUP / WARP) * 2; }

    static INLINE void add_step(patch_sums &sums, const split_tile &tile, position cell, int step) {
        int left = FIRST_LEFT_CELL + cell.row;
        unsigned right[PARTS][2][4];
#pragma unroll
        for (int each = 0; each < 2 * PARTS; each++)
            tile.load(right[each / 2][each % 2], cell.column, step, each / 2, each % 2);
        float chains[PARTS][PATCH_CELLS * PARTS * 4];
        begin_group_products(chains[0], chains[1]);
#pragma unroll
        for (int halves = 3; halves >= 0; halves--) // the low ones first
#pragma unroll
            for (int part = 0; part < PARTS; part++)
                group_mma_fp16<PATCH_ROWS * PARTS>(chains[part], right[part][halves / 2],
                                                   tile.lines(left, step, halves % 2),
                                                   SWIZZLE_BYTES, halves < 3);
        commit_group_products();
        const float *right_unit = tile.units + cell.column * CELL + quad_index();
        float right_units[] = {right_unit[0], right_unit[CELL]};
        float2 left_units[PATCH_CELLS];
#pragma unroll
        for (int i = 0; i < PATCH_CELLS; i++)
            left_units[i] =
                reinterpret_cast<const float2 *>(tile.units + (left + i) * CELL)[quad_lane()];
        await_group_products(chains[0], chains[1]);
#pragma unroll
        for (int each = 0; each < PATCH_CELLS * PARTS * 4; each++) {
            int i = each / 8, part = each / 4 % 2, at = each % 4;
            sums[i][part][at] =
                mul_add(part_of_product(chains[0] + 8 * i, chains[1] + 8 * i, part, at),
                        right_units[at / 2] * (at % 2 ? left_units[i].y : left_units[i].x),
                        sums[i][part][at]);
        }
    }

    INLINE void add(const split_tile &tile, int lines) {
#pragma unroll 1
        for (int step = 0; step < lines * LINE_STEPS; step++)
#pragma unroll
            for (int i = 0; i < GROUP_PATCHES; i++)
                if (i < count)
                    add_step(sums[i], tile, cells[i], step);
    }

    INLINE void add_widened(raw_tiles raw) {
#pragma unroll 1
        for (int each = 0; each < count * PATCH_CELLS; each++) {
            position cell = each < PATCH_CELLS ? cells[0] : cells[GROUP_PATCHES - 1];
            auto left =
                raw.left.from((cell.row + each % PATCH_CELLS) * CELL + quad_index(), quad_lane());
            auto right = raw.right.from(cell.column * CELL + quad_index(), quad_lane());
            double products[PARTS * PARTS][4] = {};
#pragma unroll 1
            for (int column = 0; column < TILE_COLUMNS; column += MMA_FP64_DEPTH)
#pragma unroll
                for (int parts = 0; parts < PARTS * PARTS; parts++)
                    mma_fp64(products[parts], part_of(right(0, column), parts / PARTS),
                             part_of(right(CELL, column), parts / PARTS),
                             part_of(left(0, column), parts % PARTS));
#pragma unroll
            for (int i = 0; i < GROUP_PATCHES * PATCH_CELLS * 8; i++) {
                int part = i / 4 % 2, at = i % 4;
                float term = part_of_product(products[0], products[PARTS], part, at);
                sums[i / 8 / PATCH_CELLS][i / 8 % PATCH_CELLS][part][at] +=
                    i / 8 == each ? term : 0;
            }
        }
    }

    INLINE void write(RESULT *slots) const {
        slots += first * PATCH_SLOTS + warp_column() * PATCH_ROWS * CELL + 2 * (threadIdx.x % WARP);
#pragma unroll
        for (int each = 0; each < GROUP_PATCHES * PATCH_CELLS * 4; each++) {
            int patch = each / 4 / PATCH_CELLS, i = each / 4 % PATCH_CELLS, at = each % 4;
            if (patch < count)
                slots[patch * PATCH_SLOTS + (at / 2 * PATCH_CELLS + i) * CELL * CELL + at % 2] = {
                    sums[patch][i][0][at], sums[patch][i][1][at]};
        }
    }
};

// The next tile arrives while the halves of this one are multiplied.
INLINE void add_tiles(split_sums &sums, const piece &own, const global_samples &samples) {
    extern __shared__ __align__(SWIZZLE_BYTES) char memory[];
    split_tile &tile = *reinterpret_cast<split_tile *>(memory);
    raw_tiles raw(reinterpret_cast<ELEMENT *>(&tile + 1), samples);
    tile.clear();
    int right_cells = CROSS ? (int(samples.arguments.y.rows) + CELL - 1) / CELL : 0;
    int cells = right_cells + (own.rows + CELL - 1) / CELL;
    // A slice of any array that fits in memory has few enough lines for 32 bits.
    int lines = (samples.end - samples.first + LINE_COLUMNS - 1) / LINE_COLUMNS;
    bool carried = false;
    for (int next = 0;; next += LINES) {
        // Copies hold up the warps that start them, so the others go on.
        if (next < lines && sums.warp < WARPGROUP / WARP)
            own.fetch<WARPGROUP>(raw, samples, samples.first + int64_t(next) * LINE_COLUMNS);
        commit_copies();
        if (carried)
            sums.add(tile, min(LINES, lines - next + LINES));
        await_copies();
        __syncthreads();
        if (next >= lines)
            break;
        carried = true;
        int cell = sums.warp;
#pragma unroll 1
        for (; CROSS && cell < right_cells; cell += WARPS)
            carried &= tile.split_cell(raw.right.from(cell * CELL, 0), cell);
#pragma unroll 1
        for (; cell < cells; cell += WARPS)
            carried &= tile.split_cell(raw.left.from((cell - right_cells) * CELL, 0),
                                       FIRST_LEFT_CELL + cell - right_cells);
        publish_to_groups();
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
