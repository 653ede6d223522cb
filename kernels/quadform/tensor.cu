// The quadratic form on tensor cores. A block stages whole rows of S in shared memory, so S is read
// once. Each warp multiplies some of the rows by a part of K, and closes with its dot product while
// the sums are still in registers. Other blocks compute while this one waits for its tile.
constexpr bool DENSE = false, PAIRED = false;
constexpr int QUAD_GAP = 1;

#include "quadform/fp64.cuh"
#include "quadform/split.cuh"

constexpr int WARPS = TEAMS * TEAM_WARPS, THREADS = WARPS * WARP, TILE_ROWS = TEAMS * WARP_ROWS;

extern "C" __global__ void __launch_bounds__(THREADS, MIN_BLOCKS)
    quadform_tensor(const __grid_constant__ gl_quadform_arguments arguments) {
    await_earlier_kernels();
    const gl_stack &s = arguments.s;
    unsigned member = blockIdx.x / arguments.team;
    int warp = threadIdx.x / WARP, rank = warp % TEAM_WARPS,
        first_row = warp / TEAM_WARPS * WARP_ROWS;
    const ELEMENT *rows = stack_member<ELEMENT>(s, member);
    global_matrix k(arguments, member);
    results out(arguments.q, member);

    __shared__ ELEMENT shares[TEAM_WARPS][TILE_ROWS];
    packed_strip *shared = dynamic_shared<packed_strip>();
    packed_strip *strips =
        RESIDENT ? shared : static_cast<packed_strip *>(arguments.packed) + member * STRIPS;
    auto tile =
        staged_rows::within(reinterpret_cast<ELEMENT *>(shared + (RESIDENT ? STRIPS : 0)), rows);

    auto fetch = [&](int64_t first) {
        tile.fetch<TILE_ROWS, WIDTH, THREADS>(s, rows, first, 0);
        commit_copies();
    };
    int64_t first = int64_t(blockIdx.x % arguments.team) * TILE_ROWS;
    fetch(first);
    if (RESIDENT)
        for (int strip = warp; strip < STRIPS; strip += WARPS)
            strips[strip].pack({k, strip});

    // Only a block that packs K for itself goes on to further tiles.
    while (true) {
        await_copies();
        __syncthreads();
        int present = indices_left(first, s.rows, TILE_ROWS);
        if (first_row < present)
            sum_share({tile.from(first_row, 0), rank, k, shares[rank] + first_row}, strips);
        __syncthreads();

        int64_t next = first + int64_t(arguments.team) * TILE_ROWS;
        bool more = RESIDENT && next < s.rows;
        if (more)
            fetch(next);
#pragma unroll
        for (int skipped = 0; skipped < TILE_ROWS; skipped += THREADS)
            if (int row = skipped + threadIdx.x; row < present) {
                ELEMENT form = shares[0][row];
#pragma unroll
                for (int other = 1; other < TEAM_WARPS; other++)
                    form = form + shares[other][row];
                out.store(first + row, mended(form, arguments, member, first + row));
            }
        if (!more)
            break;
        first = next;
    }
}
