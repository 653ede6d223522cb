// The double-precision product for larger orders. Each warp has one tile of rows, and the block
// makes the coefficients as it goes, for one 4 x 4 block of each K at a time.
#include "quadform/outer_fp64.cuh"

using coefficients = coefficient_tile<wide, PARTS * QUAD>;

// Goes through the lower triangle. A row starts from its diagonal, which brings its part of S.
struct block_index {
    int i = 0, j = 0;

    INLINE block_index next() const {
        return j > 0 ? block_index{i, j - 1} : block_index{i + 1, i + 1};
    }
};

// Two warps take four members at a time.
struct block_entries {
    static constexpr int TEAM = 2 * WARP, AT_ONCE = THREADS / TEAM * QUAD;
    static constexpr int COUNT = (MEMBERS + AT_ONCE - 1) / AT_ONCE;
    const int member = threadIdx.x / TEAM * QUAD + quad_index() % QUAD; // the thread's first
    global_matrix k;
    int members; // from that one on
    mirrored_pair pairs[COUNT] = {};

    INLINE block_entries(const gl_quadform_arguments &arguments)
        : k(member_of_k(arguments, first_member(arguments) + member)),
          members(indices_left(first_member(arguments), arguments.k.count, MEMBERS) - member) {}

    INLINE void load(block_index block) {
        global_matrix next = k;
#pragma unroll
        for (int each = 0; each < COUNT; each++, next.data += AT_ONCE * k.arguments.k.inner_stride)
            pairs[each].load(next, block.i, block.j, each * AT_ONCE < members);
    }

    INLINE void put(coefficients *tiles, block_index block) const {
        tiles += member / TILE_MEMBERS;
#pragma unroll
        for (int each = 0; each < COUNT; each++)
            if (MEMBERS % AT_ONCE == 0 || each * AT_ONCE + member < MEMBERS)
                pairs[each].put(tiles[each * AT_ONCE / TILE_MEMBERS], member % TILE_MEMBERS, 0,
                                block.i == block.j, k.arguments.conj_k);
    }
};

template <bool DIAGONAL>
INLINE void sum_block(warp_sums &sums, const row_items (&left)[QUAD], const row_items &right,
                      const coefficients *tiles, int height) {
    constexpr int EACH = DIAGONAL ? 1 : PARTS;
    double p[QUAD * EACH][LANE_ROWS];
#pragma unroll
    for (int step = 0; step < QUAD * EACH; step++)
#pragma unroll
        for (int r = 0; r < LANE_ROWS; r++)
            p[step][r] = dot(left[step / EACH][r], DIAGONAL      ? nearest(right[r], step)
                                                   : step % EACH ? times_i(right[r])
                                                                 : right[r]);
    keep_order();
#pragma unroll
    for (int step = 0; step < QUAD * EACH; step++) {
        if (ORDER % QUAD != 0 && step == ORDER % QUAD * EACH && height < QUAD)
            break;
        multiply(sums, p[step], tiles, step);
    }
}

extern "C" __global__ void __launch_bounds__(THREADS, MIN_BLOCKS)
    quadform_outer_blocks(const __grid_constant__ gl_quadform_arguments arguments) {
    await_earlier_kernels();
    coefficients *current = dynamic_shared<coefficients>(), *coming = current + TILES;
    int64_t first_row = first_row_of_warp(arguments);
    bool present = first_row < arguments.s.rows, small = false;
    lane_rows rows(arguments.s, first_row);
    block_index block;
    block_entries entries(arguments);
    row_items left[QUAD], ahead;
    warp_sums sums = {};

    entries.load(block);
    load_group(ahead, rows, 0);
    entries.put(current, block);
    entries.load(block.next());
#pragma unroll 1
    while (block.i < GROUPS) {
        block_index next = block.next();
        row_items right = {ahead[0], ahead[1]};
        if (block.i == block.j) {
            small |= may_underflow(right);
#pragma unroll
            for (int each = 0; each < QUAD * LANE_ROWS; each++)
                left[each / LANE_ROWS][each % LANE_ROWS] =
                    shuffle(right[each % LANE_ROWS], each / LANE_ROWS, QUAD);
        }
        __syncthreads();
        // A scheduler's warps prepare at different times, so that one of them always multiplies.
        auto prepare = [&] {
            entries.put(coming, next);
            entries.load(next.next());
        };
        load_group(ahead, rows, min(next.j, GROUPS - 1));
        bool early = threadIdx.x / WARP / 4 % 2 || MIN_BLOCKS > 1;
        if (early)
            prepare();
        if (present && block.i == block.j)
            sum_block<true>(sums, left, right, current, ORDER - block.i * QUAD);
        else if (present)
            sum_block<false>(sums, left, right, current, ORDER - block.i * QUAD);
        if (!early)
            prepare();
        coefficients *spent = current;
        current = coming;
        coming = spent;
        block = next;
    }
    if (present)
        store_forms(arguments, first_row, sums, small);
}
