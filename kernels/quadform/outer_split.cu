// The product of outer.cuh for complex64, on the half-precision tensor cores, which take four steps
// at once. Each value is a high and a low half, in a unit of its row or of its column.
//
// Values far below their unit lose bits. That is harmless while |s| |K| |s| is large in those
// units, of which the form itself and the diagonal's terms are lower bounds. Where both are small,
// or the result is not finite, the form is computed again without tensor cores.
#include "quadform/outer.cuh"

constexpr int WIDTH = GROUPS * QUAD;
constexpr int STEPS = GL_QUADFORM_OUTER_STEPS(WIDTH, PARTS);
// After the coefficients come the sizes of the diagonal's entries, a step for each group.
constexpr int DIAGONAL_STEPS = (GROUPS + QUAD - 1) / QUAD * QUAD;
constexpr float LARGEST_HALF = 0x1p15f;

using coefficients = coefficient_tile<ELEMENT, STEPS + DIAGONAL_STEPS>;
using warp_sums = float[TILES][4];

// A lane's share of four steps of a tile, which replaces them.
struct alignas(16) column_halves {
    unsigned high[2], low[2];
};

INLINE column_halves &halves_at(coefficients &tile, int step) {
    return reinterpret_cast<column_halves *>(tile.steps[step])[threadIdx.x % WARP];
}

// A term loses at most 2^-25 times each of its factors. So for the loss to stay under 2^-24 of
// |s| |K| |s|, that must reach half the sum of all the factors: the row's share and the column's.
struct scaling {
    float unit, least_size;
};

// A warp splits a tile where it lies, and returns the scaling of the lane's column.
INLINE scaling split_tile(coefficients &tile) {
    int lane = threadIdx.x % WARP, first_part = lane - quad_index() % RESULT_PARTS * QUAD;
    float largest[1] = {}, total = 0, diagonal[DIAGONAL_STEPS] = {};
#pragma unroll 16
    for (int step = 0; step < STEPS; step++) {
        largest[0] = fmaxf(largest[0], fabsf(tile.steps[step][lane]));
        total += fabsf(tile.steps[step][lane]);
    }
    float most = largest_in_quad(largest), unit = split_unit(most), scale = split_scale(unit);
#pragma unroll
    for (int group = 0; group < GROUPS; group++) {
        const float *entries = tile.steps[first_step<WIDTH>(group, group) + quad_lane()];
        float size = fmaxf(fabsf(entries[lane]), fabsf(entries[first_part]));
        diagonal[group] = most == 0 ? LARGEST_HALF : fminf(size * scale, LARGEST_HALF);
    }
#pragma unroll
    for (int step = 0; step < DIAGONAL_STEPS; step += QUAD)
        halves_at(tile, STEPS + step) = {{pack_halves(diagonal[step], diagonal[step + 1]),
                                          pack_halves(diagonal[step + 2], diagonal[step + 3])}};
#pragma unroll 1
    for (int first = 0; first < STEPS; first += WIDTH) {
        column_halves halves[GROUPS];
#pragma unroll
        for (int word = 0; word < 2 * GROUPS; word++)
            split_halves(tile.steps[first + 2 * word][lane] * scale,
                         tile.steps[first + 2 * word + 1][lane] * scale,
                         halves[word / 2].high[word % 2], halves[word / 2].low[word % 2]);
        __syncwarp();
#pragma unroll
        for (int each = 0; each < GROUPS; each++)
            halves_at(tile, first + each * QUAD) = halves[each];
    }
    return {unit, sum_in_quad(total) * scale / 2};
}

// A lane's share of four steps of P.
struct row_halves {
    unsigned high[4], low[4];

    INLINE void put(int r, int word, float first, float second) {
        split_halves(first, second, high[2 * word + r], low[2 * word + r]);
    }
};

// The tensor cores truncate, so their sums are short, and have the large terms last. Without
// low x low, a form in which one term dominates could err by 5 eps.
template <int COUNT>
INLINE void multiply(warp_sums &sums, const row_halves (&p)[COUNT], coefficients *tiles, int step) {
#pragma unroll
    for (int tile = 0; tile < TILES; tile++) {
        column_halves c[COUNT];
        float sum[4] = {};
#pragma unroll
        for (int each = 0; each < COUNT; each++) {
            c[each] = halves_at(tiles[tile], step + each * QUAD);
            mma_fp16(sum, p[each].low, c[each].low);
            mma_fp16(sum, p[each].high, c[each].low);
            mma_fp16(sum, p[each].low, c[each].high);
        }
#pragma unroll
        for (int each = 0; each < COUNT; each++)
            mma_fp16(sum, p[each].high, c[each].high);
#pragma unroll
        for (int i = 0; i < 4; i++)
            sums[tile][i] += sum[i];
    }
}

// Rows in units in which no part reaches 2^7, so that P stays below 2^15. A row or a column of
// zeros loses nothing, so it is given a large diagonal.
struct scaled_rows {
    lane_rows rows;
    float units[LANE_ROWS], least_sizes[LANE_ROWS];
    unsigned squares[DIAGONAL_STEPS / QUAD][4];

    INLINE scaled_rows(const gl_stack &s, int64_t first_row) : rows(s, first_row) {
        ELEMENT loaded[LANE_ROWS][DIAGONAL_STEPS] = {};
#pragma unroll
        for (int each = 0; each < LANE_ROWS * GROUPS; each++)
            loaded[each / GROUPS][each % GROUPS] = rows(each / GROUPS, each % GROUPS);
#pragma unroll
        for (int r = 0; r < LANE_ROWS; r++) {
            const auto &items = loaded[r];
            float largest = largest_in_quad(items);
            units[r] = split_unit(largest) * 0x1p8f;
            float sizes[DIAGONAL_STEPS] = {}, total = 0;
#pragma unroll
            for (int group = 0; group < GROUPS; group++) {
                float square = dot(scaled(r, items[group]), scaled(r, items[group]));
                sizes[group] = largest == 0 ? LARGEST_HALF : square;
                total += square;
            }
            least_sizes[r] = sum_in_quad(total) * ORDER / 2;
#pragma unroll
            for (int word = 0; word < DIAGONAL_STEPS / 2; word++)
                squares[word / 2][word % 2 * 2 + r] =
                    pack_halves(sizes[2 * word], sizes[2 * word + 1]);
        }
    }

    INLINE ELEMENT scaled(int r, ELEMENT value) const { return value * split_scale(units[r]); }
};

INLINE void sum_rows(warp_sums &sums, const scaled_rows &s, coefficients *tiles) {
    ELEMENT ahead[LANE_ROWS], right[LANE_ROWS];
    auto advance = [&](int next_group) {
#pragma unroll
        for (int r = 0; r < LANE_ROWS; r++) {
            right[r] = s.scaled(r, ahead[r]);
            ahead[r] = s.rows(r, next_group);
        }
    };
#pragma unroll
    for (int r = 0; r < LANE_ROWS; r++)
        ahead[r] = s.rows(r, 0);
#pragma unroll 1
    for (int group = 0; group < GROUPS; group++) {
        int following = min(group + 1, GROUPS - 1);
        advance(group > 0 ? 0 : following);
        ELEMENT left[LANE_ROWS][QUAD];
        row_halves nearest[1];
#pragma unroll
        for (int r = 0; r < LANE_ROWS; r++) {
            float p[QUAD];
#pragma unroll
            for (int place = 0; place < QUAD; place++) {
                left[r][place] = shuffle(right[r], place, QUAD);
                p[place] = dot(left[r][place], quad_lane() > place ? times_i(right[r]) : right[r]);
            }
            nearest[0].put(r, 0, p[0], p[1]);
            nearest[0].put(r, 1, p[2], p[3]);
        }
        multiply(sums, nearest, tiles, first_step<WIDTH>(group, group));
#pragma unroll 1
        for (int j_group = 0; j_group < group; j_group++) {
            advance(j_group + 1 < group ? j_group + 1 : following);
            row_halves p[2];
#pragma unroll
            for (int r = 0; r < LANE_ROWS; r++)
#pragma unroll
                for (int place = 0; place < QUAD; place++)
                    p[place / 2].put(r, place % 2, dot(left[r][place], right[r]),
                                     dot(left[r][place], times_i(right[r])));
            multiply(sums, p, tiles, first_step<WIDTH>(group, j_group));
        }
    }
}

extern "C" __global__ void __launch_bounds__(THREADS, MIN_BLOCKS)
    quadform_outer_split(const __grid_constant__ gl_quadform_arguments arguments) {
    await_earlier_kernels();
    coefficients *tiles = dynamic_shared<coefficients>();
    __shared__ packet<scaling, 2> scalings[TILES][QUAD];
    make_coefficients<WIDTH>(tiles, arguments);
    __syncthreads();
    for (int tile = threadIdx.x / WARP; tile < TILES; tile += WARPS) {
        scaling column = split_tile(tiles[tile]);
        if (quad_lane() == 0)
            scalings[tile][quad_index() / 2].item[quad_index() % 2] = column;
    }
    __syncthreads();

    for_each_tile(arguments, [&](int64_t first_row) {
        scaled_rows s(arguments.s, first_row);
        warp_sums sums = {};
        sum_rows(sums, s, tiles);
        lane_results out(arguments, first_row);
        unsigned unsafe = 0; // a bit for each of the lane's columns
#pragma unroll
        for (int tile = 0; tile < TILES; tile++) {
            float sizes[4] = {}, forms[4];
#pragma unroll
            for (int each = 0; each < DIAGONAL_STEPS / QUAD; each++)
                mma_fp16(sizes, s.squares[each], halves_at(tiles[tile], STEPS + each * QUAD).high);
            packet<scaling, 2> columns = scalings[tile][quad_lane()];
            bool safe[2] = {true, true};
#pragma unroll
            for (int i = 0; i < 4; i++) {
                float sum = sums[tile][i], unit = s.units[i / 2];
                forms[i] = sum * columns.item[i % 2].unit * unit * unit;
                safe[i % 2] &=
                    isfinite(forms[i]) & (fmaxf(fabsf(sum), sizes[i]) >=
                                          s.least_sizes[i / 2] + columns.item[i % 2].least_size);
            }
            unsafe |= (!safe[0] | !safe[1] << 1) << 2 * tile;
            out.store(tile, forms);
        }
        store_plain(arguments, out, unsafe);
    });
}
