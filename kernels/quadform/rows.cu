// The quadratic form of a small order. A block stages a tile of S, so that its reads are coalesced
// in either memory order. A thread then holds THREAD_ROWS rows in registers, and K is broadcast to
// it from shared memory.
#include "device/tile.cuh"
#include "quadform/form.cuh"

constexpr int TILE_ROWS = THREADS * THREAD_ROWS;
constexpr bool UNROLLED = FOLDED || (ORDER <= 12 && !NORMS);
constexpr int UNROLLED_COLUMNS = UNROLLED ? ORDER : 2;
// A thread reads this many elements of its row at once: the most that 16 bytes and alignment allow.
constexpr int ALIGNMENTS = BY_COLUMNS ? 1 : ORDER | PITCH | 16 / sizeof(ELEMENT);
constexpr int PACKET = ALIGNMENTS & -ALIGNMENTS;

extern "C" __global__ void __launch_bounds__(THREADS)
    quadform_rows(const __grid_constant__ gl_quadform_arguments arguments) {
    await_earlier_kernels();
    const gl_stack &s = arguments.s;
    unsigned member = blockIdx.x / arguments.team;
    int64_t first = int64_t(blockIdx.x % arguments.team) * TILE_ROWS;

    alignas(16) __shared__ ELEMENT columns[ORDER][ORDER];
    shared_tile<ELEMENT, BY_COLUMNS, PITCH> tile{dynamic_shared<ELEMENT>()};
    const ELEMENT *source = stack_member<ELEMENT>(s, member);
    if (PACKETS && PITCH == ORDER && s.row_stride == ORDER && s.column_stride == 1) {
        fetch_as_line<TILE_ROWS * ORDER, THREADS>(tile.data, s, source, first);
    } else {
        tile.fetch<TILE_ROWS, ORDER, THREADS>(s, source, first, 0);
    }
    commit_copies();
    global_matrix k(arguments, member);
#pragma unroll 4
    for (int item = threadIdx.x; item < ORDER * ORDER; item += THREADS) {
        int i = item / ORDER, j = item % ORDER;
        columns[j][i] = FOLDED && i < j ? k(i, j) + k(j, i) : k.or_zero(i, j);
    }
    await_copies();
    __syncthreads();

    int rows = indices_left(first, s.rows, TILE_ROWS);
    if (threadIdx.x >= rows)
        return;
    ELEMENT own[THREAD_ROWS][ORDER], forms[THREAD_ROWS] = {};
#pragma unroll
    for (int r = 0; r < THREAD_ROWS; r++)
#pragma unroll
        for (int i = 0; i < ORDER; i += PACKET) {
            auto items =
                reinterpret_cast<packet<ELEMENT, PACKET> &>(tile(r * THREADS + threadIdx.x, i));
#pragma unroll
            for (int each = 0; each < PACKET; each++)
                own[r][i + each] = items.item[each];
        }

#pragma unroll UNROLLED_COLUMNS
    for (int j = 0; j < (NORMS ? k.columns() : ORDER); j++)
#pragma unroll
        for (int r = 0; r < THREAD_ROWS; r++) {
            ELEMENT sum{};
#pragma unroll
            for (int i = 0; i < (FOLDED ? j + 1 : ORDER); i++)
                sum = mul_add(own[r][i], columns[j][i], sum);
            forms[r] =
                add_term(forms[r], sum, UNROLLED ? own[r][j] : tile(r * THREADS + threadIdx.x, j));
        }

    results out(arguments.q, member);
#pragma unroll
    for (int r = 0; r < THREAD_ROWS; r++)
        if (int row = r * THREADS + threadIdx.x; row < rows)
            out.store(first + row, mended(forms[r], arguments, member, first + row));
}
