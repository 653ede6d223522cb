// The sum over two long records of the outer products of their samples, as in a cross-covariance.
// Blocks take turns at the tiles, and fetch one while they add another. A warp holds a band of
// the result, for its slice of each tile's samples.
//
// The double-precision tensor cores take each part of a complex channel as a real one. So a lane's
// four sums are the four products of one entry, and an odd order wastes little.
#include "product/record.cuh"
#include "product/sums.cuh"

constexpr int THREADS = GL_PAIRED_WARPS * WARP;

using T = ELEMENT;
using TileOfA = record_tile<T, SAMPLES, ROWS, A_BY_COLUMNS, A_PITCH, THREADS>;
using TileOfB = record_tile<T, SAMPLES, COLUMNS, B_BY_COLUMNS, B_PITCH, THREADS>;

// One instruction's share of the result.
constexpr int PARTS = parts_of<T>, UNIT_ROWS = MMA_ROWS / PARTS, UNIT_COLUMNS = MMA_COLUMNS / PARTS;
constexpr int DOWN = ((ROWS + UNIT_ROWS - 1) / UNIT_ROWS + BANDS - 1) / BANDS;
constexpr int ACROSS = (COLUMNS + UNIT_COLUMNS - 1) / UNIT_COLUMNS;
constexpr int SLICES = THREADS / WARP / BANDS, HALF = MMA_ROWS / 2;

struct Stage {
    alignas(16) TileOfA::Room a;
    alignas(16) TileOfB::Room b;
};

union Shared {
    Stage stages[2];
    T sums[SLICES][ROWS][COLUMNS];
};
static_assert(sizeof(Shared) == SHARED_BYTES);

struct Sums {
    double units[DOWN][ACROSS][4] = {};
    const int slice = threadIdx.x / WARP / BANDS;
    const int first_row = threadIdx.x / WARP % BANDS * DOWN * UNIT_ROWS + quad_index();

    struct Fragments {
        double tops[DOWN], bottoms[DOWN], rights[ACROSS];
    };

    INLINE Fragments read(TileOfA::View a, TileOfB::View b) const {
        const auto left = [&](int down) { return first_row + down < ROWS ? a(0, down) : T{}; };
        Fragments step;
#pragma unroll
        for (int i = 0; i < DOWN; i++) {
            const T value = left(i * UNIT_ROWS);
            step.tops[i] = real_part(value);
            step.bottoms[i] =
                is_complex<T> ? imag_part(value) : real_part(left(i * UNIT_ROWS + HALF));
        }
#pragma unroll
        for (int j = 0; j < ACROSS; j++) {
            const auto *parts = reinterpret_cast<const real_of<T> *>(&b(0, j * UNIT_COLUMNS));
            const bool inside = j * UNIT_COLUMNS + quad_index() / PARTS < COLUMNS;
            step.rights[j] = inside ? parts[quad_index() % PARTS] : 0;
        }
        return step;
    }

    INLINE void add(const TileOfA &a, const TileOfB &b) {
        const int sample = slice * (SAMPLES / SLICES) + quad_lane();
        const auto left = a.from(sample, first_row);
        const auto right = b.from(sample, quad_index() / PARTS);
#pragma unroll
        for (int next = 0; next < SAMPLES / SLICES; next += MMA_FP64_DEPTH) {
            const Fragments step = read(left.from(next, 0), right.from(next, 0));
#pragma unroll
            for (int j = 0; j < ACROSS; j++)
#pragma unroll
                for (int i = 0; i < DOWN; i++)
                    mma_fp64(units[i][j], step.tops[i], step.bottoms[i], step.rights[j]);
        }
    }

    INLINE void write(const gl_paired_arguments &p, T (&slices)[SLICES][ROWS][COLUMNS]) const {
        const auto put = [&](int row, int column, double re, double im) {
            if (row < ROWS && column < COLUMNS)
                slices[slice][row][column] = from_parts<T>(re, im);
        };
        const double a_sign = p.conj_a ? -1 : 1, b_sign = p.conj_b ? -1 : 1;
#pragma unroll
        for (int each = 0; each < DOWN * ACROSS; each++) {
            const double *sums = units[each / ACROSS][each % ACROSS];
            const int row = first_row + each / ACROSS * UNIT_ROWS;
            const int column = each % ACROSS * UNIT_COLUMNS + 2 * quad_lane() / PARTS;
            if constexpr (is_complex<T>) {
                put(row, column, mul_add(-a_sign * b_sign, sums[3], sums[0]),
                    mul_add(b_sign, sums[1], a_sign * sums[2]));
            } else {
#pragma unroll
                for (int i = 0; i < 4; i++)
                    put(row + i / 2 * HALF, column + i % 2, sums[i], 0);
            }
        }
    }
};

extern "C" __global__ __launch_bounds__(THREADS, GL_PAIRED_BLOCKS) void product_paired(
    const __grid_constant__ gl_paired_arguments p) {
    await_earlier_kernels();
    unsigned member = blockIdx.x;
    const int part = take_digit(member, p.parts);
    Shared &shared = *dynamic_shared<Shared>();
    const T *a = stack_member<T>(p.a_transposed, member), *b = stack_member<T>(p.b, member);

    // Each turn starts to fetch a tile, in the place of the one that the last turn added.
    Sums sums;
    const int64_t gap = int64_t(p.parts) * SAMPLES;
    int stage = 0;
#pragma unroll 1
    for (int64_t first = int64_t(part) * SAMPLES - gap; first < p.b.rows; first += gap) {
        await_copies();
        __syncthreads();
        if (first + gap < p.b.rows) {
            TileOfA{p.a_transposed, a, shared.stages[stage].a}.fetch(first + gap);
            TileOfB{p.b, b, shared.stages[stage].b}.fetch(first + gap);
        }
        commit_copies();
        stage ^= 1;
        if (first >= 0)
            sums.add({p.a_transposed, a, shared.stages[stage].a}, {p.b, b, shared.stages[stage].b});
    }
    __syncthreads();
    sums.write(p, shared.sums);
    __syncthreads();

    const gl_stack &c = p.target.c;
    T *result = stack_member<T>(c, member) + part * c.count * (ROWS * COLUMNS);
#pragma unroll 1
    for (int entry = threadIdx.x; entry < ROWS * COLUMNS; entry += THREADS) {
        const int row = entry / COLUMNS, column = entry % COLUMNS;
        T sum = shared.sums[0][row][column];
#pragma unroll
        for (int slice = 1; slice < SLICES; slice++)
            sum = sum + shared.sums[slice][row][column];
        store_scaled(p.target, result + row * c.row_stride + column * c.column_stride, row, column,
                     sum);
    }
}
