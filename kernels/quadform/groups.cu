// The split product of split.cuh on warpgroups, whose products leave the warps free for other work.
// A block stages tiles of 64 rows of S. Its TEAM warpgroups divide the panels of K.
constexpr int WARP_ROWS = 16;
// A DENSE tile has no padding. This spreads the quads over the banks whatever the pitch.
constexpr int QUAD_GAP = PITCH % 2 ? 4 : PITCH % 4 ? 2 : 1;

#include "quadform/panel_source.cuh"
#include "quadform/split.cuh"

constexpr int THREADS = TEAM * WARPGROUP, GROUP_WARPS = WARPGROUP / WARP;

// The last group of strips may be short.
constexpr int LAST_STRIPS = TILE_WIDTH / MMA_COLUMNS - (GROUPS - 1) * WARP_STRIPS;

using panel_sums = float[PANEL_SETS * 4];

// A slice of the warp's rows, with its words in the order that the products take.
template <int LENGTH> struct group_rows : split_rows<ELEMENT, LENGTH> {
    static constexpr int STEPS = (LENGTH + MMA_FP16_DEPTH - 1) / MMA_FP16_DEPTH;
    unsigned steps[2][PARTS][STEPS][4];

    INLINE group_rows(const warp_share &share, int slice)
        : split_rows<ELEMENT, LENGTH>(share, slice) {
#pragma unroll
        for (int each = 0; each < 2 * PARTS * STEPS * 4; each++) {
            int i = each % 4, step = each / 4 % STEPS;
            int part = each / (4 * STEPS) % PARTS, half = each / (4 * STEPS * PARTS);
            const auto &row = this->rows[i % 2];
            const unsigned *words = row.words[half][part] + 2 * step;
            // K is zero where a last step overhangs, so any finite halves will do. A constant would
            // make the compiler copy the step for each product, and run out of registers.
            unsigned &word = steps[half][part][step][i];
            word = 2 * step + i / 2 < row.WORDS ? words[i / 2] : words[0] ^ HALVES_SIGNS;
            pin_word(word);
        }
    }

    template <int STRIPS>
    INLINE void start_products(panel_sums (&sums)[PARTS], const panel &k) const {
        constexpr int TERMS[4][2] = {{LOW_HALF, LOW_HALF},
                                     {HIGH_HALF, LOW_HALF},
                                     {LOW_HALF, HIGH_HALF},
                                     {HIGH_HALF, HIGH_HALF}};
        begin_group_products(sums[0], sums[PARTS - 1]);
#pragma unroll
        for (int term = 0; term < 4; term++)
#pragma unroll
            for (int each = 0; each < STEPS * PARTS; each++) {
                int step = each / PARTS, part = each % PARTS;
                group_mma_fp16<STRIPS * PARTS * MMA_COLUMNS>(
                    sums[part], steps[TERMS[term][0]][part][step], k.step(TERMS[term][1], step),
                    SWIZZLE_BYTES, term + step > 0);
            }
        commit_group_products();
    }
};

template <int STRIPS, int LENGTH>
INLINE void add_panel(split_forms<ELEMENT, LENGTH> &totals, const warp_share &share,
                      const group_rows<LENGTH> &s, panel_source &panels, int group) {
    const panel &k = panels.take(group);
    panel_sums sums[PARTS] = {};
    s.template start_products<STRIPS>(sums, k);
    panels.refill();
    await_group_products(sums[0], sums[PARTS - 1]);
#pragma unroll
    for (int strip = 0; strip < STRIPS; strip++) {
        split_rows<ELEMENT>::sums products;
#pragma unroll
        for (int each = 0; each < PARTS * PARTS * 4; each++) {
            int part = each / (PARTS * 4), i = each % (PARTS * 4);
            products[0][part][i / 4][i % 4] = sums[part][strip * PARTS * 4 + i];
        }
        totals.close(share, s, group * GROUP_COLUMNS + strip * MMA_COLUMNS,
                     k.units[strip][quad_lane()], products);
    }
    panels.release();
}

// What the warpgroup's panels in one slice add to the form of own_row().
template <int LENGTH>
INLINE ELEMENT sum_slice(const warp_share &share, panel_source &panels, int slice) {
    constexpr int WHOLE_GROUPS = TILE_WIDTH / GROUP_COLUMNS;
    int first = max(first_group(slice), panels.begin - panel_index(slice, 0));
    int end = min(GROUPS, panels.end - panel_index(slice, 0));
    if (first >= end)
        return {};
    group_rows<LENGTH> s(share, slice);
    split_forms<ELEMENT, LENGTH> totals;
#pragma unroll 1
    for (int group = first; group < min(end, WHOLE_GROUPS); group++)
        add_panel<WARP_STRIPS>(totals, share, s, panels, group);
    if (end > WHOLE_GROUPS)
        add_panel<LAST_STRIPS>(totals, share, s, panels, WHOLE_GROUPS);
    return totals.total(share, s, {slice, first * GROUP_COLUMNS, end * GROUP_COLUMNS});
}

INLINE ELEMENT sum_panels(const warp_share &share, panel_source &panels) {
    ELEMENT form{};
#pragma unroll 1
    for (int slice = 0; slice < TILE_WIDTH / DEPTH; slice++)
        form = form + sum_slice<DEPTH>(share, panels, slice);
    if constexpr (LAST_DEPTH < DEPTH)
        form = form + sum_slice<LAST_DEPTH>(share, panels, SLICES - 1);
    return form;
}

extern "C" __global__ void __launch_bounds__(THREADS, MIN_BLOCKS)
    quadform_groups(const __grid_constant__ gl_quadform_arguments arguments) {
    await_earlier_kernels();
    const gl_stack &s = arguments.s;
    unsigned member = blockIdx.x / arguments.team;
    // The shuffle shows the compiler that a warp agrees on it.
    int warp = shuffle(threadIdx.x / WARP, 0), rank = TEAM > 1 ? warp / GROUP_WARPS : 0;
    int first_row = warp % GROUP_WARPS / QUAD_GAP * QUAD_GAP * WARP_ROWS + warp % QUAD_GAP;
    const ELEMENT *rows = stack_member<ELEMENT>(s, member);
    global_matrix k(arguments, member);
    results out(arguments.q, member);

    __shared__ ELEMENT shares[TEAM][GROUP_ROWS];
    extern __shared__ panel stages[];
    auto tile = [&](int buffer) {
        char *buffers = reinterpret_cast<char *>(stages + TEAM * STAGES);
        return staged_rows::within(reinterpret_cast<ELEMENT *>(buffers + buffer * TILE_BYTES),
                                   rows);
    };
    auto fetch = [&](int buffer, int64_t first) {
        if (first < s.rows && DENSE)
            fetch_as_line<TILE_BYTES / sizeof(ELEMENT), THREADS>(tile(buffer).data, s, rows, first);
        else if (first < s.rows)
            tile(buffer).fetch<GROUP_ROWS, TILE_WIDTH, THREADS>(s, rows, first, 0);
        commit_copies();
    };
    int64_t first = int64_t(blockIdx.x % arguments.team) * GROUP_ROWS;
    int64_t step = int64_t(arguments.team) * GROUP_ROWS;
#pragma unroll 1
    for (int buffer = 0; buffer < BUFFERS; buffer++)
        fetch(buffer, first + buffer * step);
    int tiles = unsigned((s.rows - 1 - first) / GROUP_ROWS) / arguments.team + 1;
    panel_source panels(stages, k, static_cast<panel *>(arguments.packed) + member * PANELS, rank,
                        tiles);

    for (int buffer = 0; first < s.rows; first += step, buffer = (buffer + 1) % BUFFERS) {
        await_copies<BUFFERS - 1>();
        __syncthreads();
        ELEMENT form = sum_panels({tile(buffer).from(first_row, 0), rank, k}, panels);
        int row = first_row + own_row();
        if (rank > 0 && quad_lane() < LANE_ROWS)
            shares[rank][row] = form;
        __syncthreads();
        fetch(buffer, first + BUFFERS * step);
        if (rank == 0 && quad_lane() < LANE_ROWS && first + row < s.rows) {
#pragma unroll
            for (int other = 1; other < TEAM; other++)
                form = form + shares[other][row];
            out.store(first + row, mended(form, arguments, member, first + row));
        }
    }
}
