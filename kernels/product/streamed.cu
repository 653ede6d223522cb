// A long record of samples, the rows of a, times a small matrix b. A block lays b out once, as
// strips of columns in shared memory. A warp takes UNITS x 8 samples of a tile into registers,
// and keeps them there for all the strips, while the next tile arrives in their place.
#include "product/streamed_tiles.cuh"

// The instruction's upper and lower rows are a unit's real and imaginary parts, or two real units.
constexpr int PARTS = parts_of<T>, PAIRS = UNITS * PARTS / 2;
template <class R> using Products = R[PAIRS][PARTS][4];

// A lane has the sums of every fourth column of a strip.
constexpr int OWN_COLUMNS = STRIP / QUAD;
using Sums = T[UNITS][OWN_COLUMNS];

// One of a lane's two sums in a unit, from the products with each part of b.
template <class R> INLINE auto join_parts(const Products<R> &products, int unit, int which) {
    if constexpr (is_complex<T>) {
        const auto by = [&](int part) {
            const R *sums = products[unit][part] + which;
            return conj_if(CONJ_A, complex<R>{sums[0], sums[2]});
        };
        return complex<R>{by(0).re - by(1).im, by(0).im + by(1).re};
    } else {
        return products[unit / 2][0][unit % 2 * 2 + which];
    }
}

// Each defines Matrix, which is filled 8 columns at a time, and Samples.
#if !SPLIT
#include "product/streamed_fp64.cuh"
#elif STRIP == 8
#include "product/streamed_warps.cuh"
#else
#include "product/streamed_groups.cuh"
#endif

struct alignas(16) Shared {
    Matrix b;
    Incoming::Room a;
    T c[Outgoing::LINES * C_PITCH];
    unsigned ticket;
};
static_assert(sizeof(Shared) == SHARED_BYTES);

INLINE T *member_of(const gl_stack &stack, unsigned index) {
    return static_cast<T *>(stack.data) + index * stack.inner_stride;
}

// The steps of a block's work on one member.
struct Steps {
    const gl_streamed_arguments &p;
    const unsigned member;
    Shared &shared = *dynamic_shared<Shared>();
    const Incoming incoming = {p.a, member_of(p.a, member), shared.a};
    const int own_sample = multiplying_warp() * UNITS * UNIT + quad_index();
    unsigned ticket;

    // Blocks take tiles as they come free, which keeps the whole card in one stretch of memory. A
    // ticket is drawn well before it is read, and one for each tile, so the counter ends at zero.
    INLINE void fetch(unsigned tile) {
        if (tile >= p.tiles)
            return;
        ticket =
            p.parts > 1 && threadIdx.x == 0 ? atomicInc(p.counters + member, p.tiles - 1) : tile;
        incoming.fetch(int64_t(tile) * SAMPLES);
        commit_copies();
    }

    INLINE void finish_fetch() const {
        if (threadIdx.x == 0)
            shared.ticket = ticket;
        await_copies();
    }

    INLINE unsigned next_tile() const { return p.parts + shared.ticket; }

    // The instruction gives a lane the sums of columns 2t and 2t + 1. This order makes those the
    // columns t and t + 4.
    INLINE void lay_out_b() const {
        const int first = multiplying_warp() * MMA_COLUMNS;
        if (first >= STRIPS * STRIP)
            return;
        const int column = min(first + quad_index() / 2 + quad_index() % 2 * QUAD, COLUMNS - 1);
        const T *next =
            member_of(p.b, member) + column * p.b.column_stride + quad_lane() * p.b.row_stride;
        T items[DEPTH / QUAD];
#pragma unroll
        for (int i = 0; i < DEPTH / QUAD; i++, next += QUAD * p.b.row_stride)
            items[i] = i * QUAD + quad_lane() < TERMS ? conj_if(p.conj_b, *next) : T{};
        shared.b.fill(multiplying_warp(), items);
    }

    INLINE void read(T (&items)[UNITS][DEPTH / QUAD]) const {
        const auto own = incoming.from(own_sample, quad_lane());
#pragma unroll
        for (int term = 0; term < DEPTH; term += QUAD)
#pragma unroll
            for (int unit = 0; unit < UNITS; unit++)
                items[unit][term / QUAD] =
                    term + quad_lane() < TERMS ? own(unit * UNIT, term) : T{};
    }

    INLINE T plain_sum(int64_t sample, int column) const {
        const T *a = member_of(p.a, member) + sample * p.a.row_stride;
        const T *b = member_of(p.b, member) + column * p.b.column_stride;
        T sum = {};
#pragma unroll 8
        for (int i = 0; i < TERMS; i++, a += p.a.column_stride, b += p.b.row_stride)
            sum = mul_add(conj_if(CONJ_A, *a), conj_if(p.conj_b, *b), sum);
        return sum;
    }

    // Puts a strip's sums in the tile of c, with plain ones in place of the doubtful.
    INLINE void write(const Sums &sums, unsigned doubtful, unsigned tile, int strip,
                      int staged) const {
        const TileOfC results = TileOfC{shared.c}.from(own_sample, staged * STRIP + quad_lane());
#pragma unroll
        for (int unit = 0; unit < UNITS; unit++)
#pragma unroll
            for (int i = 0; i < OWN_COLUMNS; i++)
                results(unit * UNIT, i * QUAD) = sums[unit][i];
#pragma unroll 1
        for (; doubtful; doubtful &= doubtful - 1) {
            const int each = __ffs(doubtful) - 1;
            const int down = each / OWN_COLUMNS * UNIT, across = each % OWN_COLUMNS * QUAD;
            const int64_t sample = int64_t(tile) * SAMPLES + own_sample + down;
            const int column = strip * STRIP + quad_lane() + across;
            if (sample < p.a.rows && column < COLUMNS)
                results(down, across) = plain_sum(sample, column);
        }
    }

    INLINE Outgoing outgoing(unsigned tile) const {
        return {p.target, member_of(p.target.c, member), int64_t(tile) * SAMPLES, shared.c};
    }
};

// The same warps do everything, and store CHUNK strips at a time.
INLINE void move_and_multiply(Steps &steps, unsigned tile) {
    steps.fetch(tile);
    steps.lay_out_b();
#pragma unroll 1
    for (unsigned next; tile < steps.p.tiles; tile = next) {
        steps.finish_fetch();
        __syncthreads();
        next = steps.next_tile();
        T items[UNITS][DEPTH / QUAD];
        steps.read(items);
        __syncthreads();
        steps.fetch(next);
        const Samples samples(items);
        const Outgoing outgoing = steps.outgoing(tile);
#pragma unroll 1
        for (int strip = 0; strip < STRIPS; strip++) {
            Sums sums;
            const unsigned doubtful = samples.multiply(steps.shared.b, strip, sums);
            const int staged = CHUNK == STRIPS ? strip : strip % CHUNK;
            if (staged == 0 && strip > 0)
                __syncthreads();
            steps.write(sums, doubtful, tile, strip, staged);
            if (staged == CHUNK - 1 || strip == STRIPS - 1) {
                __syncthreads();
                outgoing.store<0, CHUNK>(strip - staged);
            }
        }
    }
}

// Where the arithmetic takes nearly as long as the memory, helpers do the moving. The two teams
// meet when a tile has arrived and the one before is multiplied, when the tile is in registers, and
// when its first CHUNK strips are multiplied. Unlike __syncthreads, they may do so in two places.
INLINE void meet() { asm volatile("barrier.sync 1, %0;" ::"n"(THREADS) : "memory"); }

INLINE void only_move(Steps &steps, unsigned tile) {
    const auto hand_over = [&] {
        steps.finish_fetch();
        meet();
        const unsigned next = steps.next_tile();
        meet();
        steps.fetch(next);
        return next;
    };
    steps.fetch(tile);
#pragma unroll 1
    for (unsigned next = hand_over(); tile < steps.p.tiles;) {
        const Outgoing outgoing = steps.outgoing(tile);
        meet();
        outgoing.store<0, CHUNK>(0);
        tile = next;
        next = hand_over();
        outgoing.store<CHUNK, STRIPS>(0);
    }
}

INLINE void only_multiply(const Steps &steps, unsigned tile) {
    steps.lay_out_b();
#pragma unroll 1
    for (unsigned next; tile < steps.p.tiles; tile = next) {
        meet();
        next = steps.next_tile();
        T items[UNITS][DEPTH / QUAD];
        steps.read(items);
        meet();
        if (SPLIT)
            keep_order(); // or the helpers would wait for the splitting too
        const Samples samples(items);
#pragma unroll
        for (int strip = 0; strip < STRIPS; strip++) {
            Sums sums;
            const unsigned doubtful = samples.multiply(steps.shared.b, strip, sums);
            steps.write(sums, doubtful, tile, strip, strip);
            if (strip == CHUNK - 1)
                meet();
        }
    }
    meet();
    meet();
}

extern "C" __global__
__launch_bounds__(THREADS,
                  BLOCKS) void product_streamed(const __grid_constant__ gl_streamed_arguments p) {
    await_earlier_kernels();
    unsigned member = blockIdx.x;
    const unsigned tile = take_digit(member, p.parts);
    Steps steps = {p, member};
    if constexpr (HELPERS == 0)
        move_and_multiply(steps, tile);
    else if (threadIdx.x < MOVERS)
        only_move(steps, tile);
    else
        only_multiply(steps, tile);
}
