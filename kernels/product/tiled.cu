// Large complex128 products on the tensor cores. A block holds one tile of the result in registers,
// and fetches the next part of the factors while it multiplies the last. Tiles this large need
// little from L2, so the speed hardly depends on how the factors are aligned.
#include "device/tile.cuh"
#include "product/sums.cuh"

using T = complex128;
using TileOfA = shared_tile<T, A_BY_COLUMNS, A_PITCH>;
using TileOfB = shared_tile<T, B_BY_COLUMNS, B_PITCH>; // transposed, so that both sum along rows

constexpr int THREADS = GL_TILED_THREADS, SIDE = GL_TILED_SIDE, DEPTH = GL_TILED_DEPTH;
constexpr int STAGES = GL_TILED_STAGES, HALF = MMA_ROWS / 2, ROW_WARPS = 2;
constexpr int TILES_DOWN = SIDE / ROW_WARPS / MMA_ROWS;
constexpr int TILES_ACROSS = SIDE / (THREADS / WARP / ROW_WARPS) / MMA_COLUMNS;
constexpr int A_SIZE = (A_BY_COLUMNS ? DEPTH : SIDE) * A_PITCH;
constexpr int STAGE_SIZE = A_SIZE + (B_BY_COLUMNS ? DEPTH : SIDE) * B_PITCH;

// A warp's share: TILES_DOWN x TILES_ACROSS tiles of the tensor cores.
struct Sums {
    double re[TILES_DOWN][TILES_ACROSS][4] = {}, im[TILES_DOWN][TILES_ACROSS][4] = {};
    const int first_row = threadIdx.x / WARP % ROW_WARPS * TILES_DOWN * MMA_ROWS;
    const int first_column = threadIdx.x / WARP / ROW_WARPS * TILES_ACROSS * MMA_COLUMNS;

    INLINE void add(TileOfA a, TileOfB b, int step) {
        a = a.from(first_row + quad_index(), step + quad_lane());
        b = b.from(first_column + quad_index(), step + quad_lane());
        T right[TILES_ACROSS];
#pragma unroll
        for (int j = 0; j < TILES_ACROSS; j++)
            right[j] = conj_if(CONJ_B, b(j * MMA_COLUMNS, 0));
#pragma unroll
        for (int i = 0; i < TILES_DOWN; i++) {
            const T top = conj_if(CONJ_A, read_in_parts(a(i * MMA_ROWS, 0)));
            const T bottom = conj_if(CONJ_A, read_in_parts(a(i * MMA_ROWS + HALF, 0)));
#pragma unroll
            for (int j = 0; j < TILES_ACROSS; j++) {
                mma_fp64(re[i][j], real_part(top), real_part(bottom), real_part(right[j]));
                mma_fp64(im[i][j], real_part(top), real_part(bottom), imag_part(right[j]));
            }
#pragma unroll
            for (int j = 0; j < TILES_ACROSS; j++) {
                mma_fp64(re[i][j], imag_part(top), imag_part(bottom), -imag_part(right[j]));
                mma_fp64(im[i][j], imag_part(top), imag_part(bottom), real_part(right[j]));
            }
        }
    }

    // Calls visit(re, im, place) for each sum, with its place in a tile of partial sums.
    template <class Visit> INLINE void for_each(Visit visit) {
#pragma unroll
        for (int each = 0; each < TILES_DOWN * TILES_ACROSS * 4; each++) {
            const int i = each / 4 / TILES_ACROSS, j = each / 4 % TILES_ACROSS;
            visit(re[i][j][each % 4], im[i][j][each % 4], each * THREADS + threadIdx.x);
        }
    }

    // True in the last block to finish its part, which then has the total. It adds the parts in
    // their own order, so the bits do not depend on which block that is.
    INLINE bool gather(const gl_tiled_arguments &p, unsigned divided, unsigned part) {
        T *partial = static_cast<T *>(p.partial_sums) + size_t(divided) * p.parts * SIDE * SIDE;
        for_each([&](double &re, double &im, int place) {
            store_whole(partial + part * SIDE * SIDE + place, T{re, im});
            re = im = 0;
        });
        if (!last_block_to_arrive(p.counters + divided, p.parts))
            return false;
#pragma unroll 1
        for (unsigned each = 0; each < p.parts; each++, partial += SIDE * SIDE)
            for_each([&](double &re, double &im, int place) {
                const T sum = load_fresh(partial + place);
                re += sum.re;
                im += sum.im;
            });
        return true;
    }

    INLINE void store(const gl_product_target &target, T *result, int64_t row,
                      int64_t column) const {
        const gl_stack &c = target.c;
        row += first_row + quad_index();
        column += first_column + 2 * quad_lane();
        result += row * c.row_stride + column * c.column_stride;
        const int rows = indices_left(row, c.rows, SIDE),
                  columns = indices_left(column, c.columns, SIDE);
#pragma unroll
        for (int each = 0; each < TILES_DOWN * TILES_ACROSS * 4; each++) {
            const int i = each / 4 / TILES_ACROSS, j = each / 4 % TILES_ACROSS, place = each % 4;
            const int down = i * MMA_ROWS + place / 2 * HALF, across = j * MMA_COLUMNS + place % 2;
            const T sum = {re[i][j][place], im[i][j][place]};
            T *entry = result + down * c.row_stride + across * c.column_stride;
            if (down >= rows || across >= columns)
                continue;
            if (SCALED)
                store_scaled(target, entry, row + down, column + across, sum);
            else
                *entry = sum * T{1, 0}; // as in BLAS, and so NumPy, where it turns Inf into NaN
        }
    }
};

extern "C" __global__ __launch_bounds__(THREADS, GL_TILED_RESIDENT_BLOCKS) void product_tiled(
    const __grid_constant__ gl_tiled_arguments p) {
    await_earlier_kernels();
    // Blocks go along a band of rows, so that those which run together share their factors in L2.
    constexpr unsigned BAND = 1024 / SIDE;
    const bool whole = blockIdx.x < p.whole_tiles;
    unsigned divided = blockIdx.x - p.whole_tiles;
    const unsigned part = whole ? 0 : take_digit(divided, p.parts), parts = whole ? 1 : p.parts;
    const int64_t turns = (p.a.columns + DEPTH - 1) / DEPTH;
    const int64_t begin = turns * part / parts * DEPTH, end = turns * (part + 1) / parts * DEPTH;
    unsigned member = whole ? blockIdx.x : p.whole_tiles + divided,
             tile = take_digit(member, p.row_tiles * p.column_tiles);
    const unsigned band = tile / (BAND * p.column_tiles) * BAND;
    tile -= band * p.column_tiles;
    const int64_t row = int64_t(band + take_digit(tile, min(BAND, p.row_tiles - band))) * SIDE;
    const int64_t column = int64_t(tile) * SIDE;
    if (SCALED && (column - row) * p.target.triangle < 0)
        return;
    const T *a = stack_member<T>(p.a, member), *b = stack_member<T>(p.b_transposed, member);

    const auto a_tile = [&](int stage) {
        return TileOfA{dynamic_shared<T>() + stage * STAGE_SIZE};
    };
    const auto b_tile = [&](int stage) {
        return TileOfB{dynamic_shared<T>() + stage * STAGE_SIZE + A_SIZE};
    };
    const auto fetch = [&](int stage, int64_t first) {
        if (first < end) {
            a_tile(stage).fetch<SIDE, DEPTH, THREADS>(p.a, a, row, first);
            b_tile(stage).fetch<SIDE, DEPTH, THREADS>(p.b_transposed, b, column, first);
        }
        commit_copies();
    };
#pragma unroll 1
    for (int stage = 0; stage < STAGES - 1; stage++)
        fetch(stage, begin + stage * DEPTH);
    Sums sums;
    int stage = 0, spent = STAGES - 1;
#pragma unroll 1
    for (int64_t first = begin; first < end; first += DEPTH) {
        await_copies<STAGES - 2>();
        __syncthreads();
#pragma unroll
        for (int step = 0; step < DEPTH; step += MMA_FP64_DEPTH) {
            sums.add(a_tile(stage), b_tile(stage), step);
            if (step == 0)
                fetch(spent, first + (STAGES - 1) * DEPTH);
        }
        spent = stage;
        stage = stage + 1 < STAGES ? stage + 1 : 0;
    }
    if (whole || sums.gather(p, divided, part))
        sums.store(p.target, stack_member<T>(p.target.c, member), row, column);
}
