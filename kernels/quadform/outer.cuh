// The quadratic forms of one S with a stack of K, in half the work of S K.
//
// The outer product P[i][j] = s[i] conj(s[j]) of a row is Hermitian, so the form is the sum over
// j < i of Re P[i][j] (K[i][j] + K[j][i]) + Im P[i][j] i (K[i][j] - K[j][i]), and the diagonal.
// That is one real product on the tensor cores. A block keeps the coefficients of a few members in
// shared memory. Its warps then go down the rows each by itself, and make P as they go.
//
// The indices come in groups of four, and a step of the product takes one part of P for one i and
// one group of j, a j to each lane of a quad. In the group of i itself one step serves both parts:
// the lanes with j > i take the imaginary ones.
#pragma once

#include "device/tile.cuh"
#include "quadform/form.cuh"

constexpr int WARP_ROWS = GL_QUADFORM_OUTER_WARP_ROWS;
constexpr int THREADS = WARPS * WARP, ROW_GAP = 8, LANE_ROWS = WARP_ROWS / ROW_GAP;
constexpr int GROUPS = (ORDER + QUAD - 1) / QUAD, PARTS = parts_of<ELEMENT>;

// The columns of a tensor-core tile are the parts of the results of this many members.
constexpr int RESULT_PARTS = parts_of<results::type>, TILE_MEMBERS = MMA_COLUMNS / RESULT_PARTS;
constexpr int MEMBERS = TILES * TILE_MEMBERS;

// The first step of a group of i with a group of j, where i runs up to HEIGHT.
template <int HEIGHT> INLINE int first_step(int i_group, int j_group) {
    return GL_QUADFORM_OUTER_STEPS(i_group * QUAD, PARTS) +
           min(HEIGHT - i_group * QUAD, QUAD) * PARTS * j_group;
}

INLINE int64_t first_member(const gl_quadform_arguments &arguments) {
    return int64_t(blockIdx.x / arguments.team) * MEMBERS;
}

// The members lie at equal distances. The last stands in for those beyond it.
INLINE global_matrix member_of_k(const gl_quadform_arguments &arguments, int64_t member) {
    global_matrix k(arguments, 0);
    k.data += min(member, arguments.k.count - 1) * arguments.k.inner_stride;
    return k;
}

template <class Value> INLINE Value times_i(Value value) {
    return from_parts<Value>(-imag_part(value), real_part(value));
}

// Re(a conj(b))
template <class Value> INLINE real_of<Value> dot(Value a, Value b) {
    real_of<Value> product = real_part(a) * real_part(b);
    return is_complex<Value> ? mul_add(imag_part(a), imag_part(b), product) : product;
}

// The coefficients of a tile. Each step is indexed by column and j.
template <class Value, int STEPS> struct alignas(16) coefficient_tile {
    real_of<Value> steps[STEPS][WARP];

    INLINE void put(int step, int member, Value coefficient) {
#pragma unroll
        for (int part = 0; part < RESULT_PARTS; part++)
            steps[step][(member * RESULT_PARTS + part) * QUAD + quad_lane()] =
                part_of(coefficient, part);
    }
};

// A thread takes one place in a 4 x 4 block of a lower triangle: this entry, and its mirror image.
struct mirrored_pair {
    ELEMENT entry, mirror;

    static INLINE int place() { return threadIdx.x / (QUAD * QUAD) % QUAD; }

    INLINE void load(const global_matrix &k, int i_group, int j_group, bool wanted = true) {
        int i = i_group * QUAD + place(), j = j_group * QUAD + quad_lane();
        const ELEMENT *below = k.find(i, j), *above = k.find(j, i);
        bool present = wanted && i < ORDER && j < ORDER;
        entry = present ? *below : ELEMENT{};
        mirror = present && i != j ? *above : ELEMENT{};
    }

    // `step` is the block's first.
    template <class Value, int STEPS>
    INLINE void put(coefficient_tile<Value, STEPS> &tile, int member, int step, bool diagonal,
                    bool conj_k) const {
        Value below = converted<Value>(conj_if(conj_k, entry));
        Value above = converted<Value>(conj_if(conj_k, mirror));
        Value of_imaginary = PARTS > 1 ? times_i(below - above) : Value{};
        if (diagonal) {
            tile.put(step + place(), member, quad_lane() > place() ? of_imaginary : below + above);
        } else {
            tile.put(step + PARTS * place(), member, below + above);
            if (PARTS > 1)
                tile.put(step + PARTS * place() + 1, member, of_imaginary);
        }
    }
};

// A thread's pairs in a row of blocks.
struct block_row {
    mirrored_pair pairs[GROUPS];

    INLINE void load(const global_matrix &k, int i_group) {
#pragma unroll
        for (int j_group = 0; j_group <= i_group; j_group++)
            pairs[j_group].load(k, i_group, j_group);
    }

    template <int HEIGHT, class Tile>
    INLINE void put(Tile &tile, int member, int i_group, bool conj_k) const {
        if (i_group * QUAD + mirrored_pair::place() >= HEIGHT)
            return;
#pragma unroll
        for (int j_group = 0; j_group <= i_group; j_group++)
            pairs[j_group].put(tile, member, first_step<HEIGHT>(i_group, j_group),
                               j_group == i_group, conj_k);
    }
};

// Two warps take a tile, and load as much of it at once as they have registers for.
template <int HEIGHT, class Tile>
INLINE void make_coefficients(Tile *tiles, const gl_quadform_arguments &arguments) {
    constexpr int BYTES_IN_FLIGHT = 256, TEAM = 2 * WARP, ROWS = GROUPS * TILE_MEMBERS / QUAD;
    constexpr int BATCH = BYTES_IN_FLIGHT / (sizeof(ELEMENT) * GROUPS);
#pragma unroll 1
    for (int tile = threadIdx.x / TEAM; tile < TILES; tile += THREADS / TEAM)
#pragma unroll
        for (int first = 0; first < ROWS; first += BATCH) {
            auto member = [](int row) { return row / GROUPS * QUAD + quad_index() % QUAD; };
            block_row rows[BATCH];
#pragma unroll
            for (int row = first; row < first + BATCH && row < ROWS; row++)
                rows[row - first].load(
                    member_of_k(arguments,
                                first_member(arguments) + tile * TILE_MEMBERS + member(row)),
                    row % GROUPS);
            keep_order();
#pragma unroll
            for (int row = first; row < first + BATCH && row < ROWS; row++)
                rows[row - first].put<HEIGHT>(tiles[tile], member(row), row % GROUPS,
                                              arguments.conj_k);
        }
}

// The rows g and g + 8 of a warp's tile of S. The last row stands in for those beyond it.
struct lane_rows {
    const ELEMENT *starts[LANE_ROWS];
    int64_t stride;

    INLINE lane_rows(const gl_stack &s, int64_t first_row) : stride(s.column_stride) {
#pragma unroll
        for (int r = 0; r < LANE_ROWS; r++)
            starts[r] = static_cast<const ELEMENT *>(s.data) +
                        min(first_row + r * ROW_GAP + quad_index(), s.rows - 1) * s.row_stride;
    }

    // The lane's element of a group.
    INLINE ELEMENT operator()(int r, int group) const {
        int j = group * QUAD + quad_lane();
        return ORDER % QUAD == 0 || j < ORDER ? starts[r][j * stride] : ELEMENT{};
    }
};

INLINE int64_t first_row_of_warp(const gl_quadform_arguments &arguments) {
    return (shuffle(threadIdx.x / WARP, 0) * int64_t(arguments.team) +
            blockIdx.x % arguments.team) *
           WARP_ROWS;
}

// Calls visit(first_row) for each of the warp's tiles of S.
template <class Visit>
INLINE void for_each_tile(const gl_quadform_arguments &arguments, Visit visit) {
#pragma unroll 1
    for (int64_t first_row = first_row_of_warp(arguments); first_row < arguments.s.rows;
         first_row += arguments.team * WARPS * WARP_ROWS)
        visit(first_row);
}

// Results in complex128 are many enough to drive the operands out of L2.
template <class T> INLINE void store_result(T *target, T form) { *target = form; }
INLINE void store_result(complex128 *target, complex128 form) {
    __stcs(reinterpret_cast<double2 *>(target), make_double2(form.re, form.im));
}

// Where a lane's sums go, tile after tile. It has two columns of each.
struct lane_results {
    static constexpr int LANE_MEMBERS = TILE_MEMBERS / QUAD;
    const gl_stack &q;
    int64_t member, row;
    int members, rows;
    results::type *next;

    INLINE lane_results(const gl_quadform_arguments &arguments, int64_t first_row)
        : q(arguments.q), member(first_member(arguments) + quad_lane() * LANE_MEMBERS),
          row(first_row + quad_index()), members(indices_left(member, q.count, MEMBERS)),
          rows(indices_left(row, q.rows, WARP_ROWS)), next(find(member, row)) {}

    INLINE results::type *find(int64_t member, int64_t row) const {
        return static_cast<results::type *>(q.data) + member * q.inner_stride + row * q.row_stride;
    }

    template <class Real> INLINE void store(int tile, const Real (&sums)[2 * LANE_ROWS]) {
#pragma unroll
        for (int m = 0; m < LANE_MEMBERS; m++)
#pragma unroll
            for (int r = 0; r < LANE_ROWS; r++) {
                auto *target = next + m * q.inner_stride + r * ROW_GAP * q.row_stride;
                auto form = from_parts<results::type>(sums[2 * r + m], sums[2 * r + 1]);
                if (tile * TILE_MEMBERS + m < members && r * ROW_GAP < rows)
                    store_result(target, form);
            }
        next += TILE_MEMBERS * q.inner_stride;
    }
};

// Computes some of the lane's columns again, without tensor cores: those whose bits are set.
INLINE void store_plain(const gl_quadform_arguments &arguments, const lane_results &out,
                        unsigned columns) {
    const gl_stack &s = arguments.s;
    for (; columns; columns &= columns - 1) {
        int column = __ffs(columns) - 1, part = column % RESULT_PARTS;
        int offset = column / 2 * TILE_MEMBERS + column % 2 / RESULT_PARTS;
        global_matrix k = member_of_k(arguments, out.member + offset);
#pragma unroll 1
        for (int r = 0; r < out.rows && offset < out.members; r += ROW_GAP) {
            const ELEMENT *row = static_cast<ELEMENT *>(s.data) + (out.row + r) * s.row_stride;
            reinterpret_cast<real_of<ELEMENT> *>(out.find(out.member + offset, out.row + r))[part] =
                part_of(plain_form(row, s.column_stride, k), part);
        }
    }
    __syncwarp();
}
