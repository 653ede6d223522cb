// Tensor-core products and asynchronous copies: the only home of their PTX.
//
// A warp multiplies A (16 rows) by B (8 columns) into C (16 x 8). Its lanes form 8 quads of 4. With
// g = quad_index() and t = quad_lane(), a lane holds C[g][2t], C[g][2t+1], C[g+8][2t],
// C[g+8][2t+1].
#pragma once

#include "device/common.cuh"

constexpr int MMA_ROWS = 16, MMA_COLUMNS = 8, QUAD = 4;

INLINE int quad_index() { return threadIdx.x % WARP / QUAD; }
INLINE int quad_lane() { return threadIdx.x % QUAD; }

INLINE float sum_in_quad(float value) {
    value += shuffle_xor(value, 1);
    return value + shuffle_xor(value, 2);
}

// The tensor cores take a complex number as two real ones.
template <class T> constexpr int parts_of = is_complex<T> ? 2 : 1;

template <class T> INLINE real_of<T> part_of(T value, int part) {
    return part == 0 ? real_part(value) : imag_part(value);
}

// ---- Double precision (GL_FEATURE_FP64_MMA)

constexpr int MMA_FP64_DEPTH = 4;

// C += A B, where the lane holds A[g][t], A[g+8][t] and B[t][g].
INLINE void mma_fp64(double (&c)[4], double a_top, double a_bottom, double b) {
    asm("mma.sync.aligned.m16n8k4.row.col.f64.f64.f64.f64 {%0,%1,%2,%3}, {%4,%5}, {%6}, "
        "{%0,%1,%2,%3};"
        : "+d"(c[0]), "+d"(c[1]), "+d"(c[2]), "+d"(c[3])
        : "d"(a_top), "d"(a_bottom), "d"(b));
}

// It takes one part of two rows from adjacent registers. Reading the parts one by one puts them
// there, and costs less than moving them.
template <class T> INLINE T read_in_parts(const T &value) {
    auto parts = reinterpret_cast<const volatile real_of<T> *>(&value);
    return is_complex<T> ? from_parts<T>(parts[0], parts[1]) : value;
}

// Each change between mma_fp64 and other double-precision arithmetic costs as much as an mma, and
// the compiler would interleave them. It moves nothing past this instruction, which does no work.
INLINE void keep_order() { asm volatile("pmevent 0;"); }

// The same for N steps along the summed index at once, which takes fewer instructions.
template <int N>
INLINE void mma_fp64(double (&c)[4], packet<double, N> a_top, packet<double, N> a_bottom,
                     packet<double, N> b) {
    static_assert(N == 1 || N == 2);
    if constexpr (N == 1)
        mma_fp64(c, a_top.item[0], a_bottom.item[0], b.item[0]);
    else
        asm("mma.sync.aligned.m16n8k8.row.col.f64.f64.f64.f64 {%0,%1,%2,%3}, {%4,%5,%6,%7}, "
            "{%8,%9}, {%0,%1,%2,%3};"
            : "+d"(c[0]), "+d"(c[1]), "+d"(c[2]), "+d"(c[3])
            : "d"(a_top.item[0]), "d"(a_bottom.item[0]), "d"(a_top.item[1]), "d"(a_bottom.item[1]),
              "d"(b.item[0]), "d"(b.item[1]));
}

// ---- Single precision from pairs of halves (GL_FEATURE_MMA)

constexpr int MMA_FP16_DEPTH = 16;

// C += A B, where each word is two halves that are adjacent along the summed index, from
// A[g][2t], A[g+8][2t], A[g][2t+8], A[g+8][2t+8] and from B[2t][g], B[2t+8][g].
// The sum is truncated, not rounded: keep chains short, and add the small terms first.
INLINE void mma_fp16(float (&c)[4], const unsigned (&a)[4], const unsigned (&b)[2]) {
    asm("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, "
        "{%0,%1,%2,%3};"
        : "+f"(c[0]), "+f"(c[1]), "+f"(c[2]), "+f"(c[3])
        : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b[0]), "r"(b[1]));
}

// The same at half the depth: from A[g][2t], A[g+8][2t] and B[2t][g].
INLINE void mma_fp16_short(float (&c)[4], unsigned a_top, unsigned a_bottom, unsigned b) {
    asm("mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 {%0,%1,%2,%3}, {%4,%5}, {%6}, "
        "{%0,%1,%2,%3};"
        : "+f"(c[0]), "+f"(c[1]), "+f"(c[2]), "+f"(c[3])
        : "r"(a_top), "r"(a_bottom), "r"(b));
}

constexpr unsigned HALVES_SIGNS = 0x80008000u;

INLINE unsigned pack_halves(float first, float second) {
    unsigned word;
    asm("cvt.rn.f16x2.f32 %0, %1, %2;" : "=r"(word) : "f"(second), "f"(first));
    return word;
}

INLINE float2 unpack_halves(unsigned word) {
    float2 values;
    asm("{ .reg .b16 first, second; mov.b32 {first, second}, %2;"
        "  cvt.f32.f16 %0, first; cvt.f32.f16 %1, second; }"
        : "=f"(values.x), "=f"(values.y)
        : "r"(word));
    return values;
}

// A low half is inexact only by a tie, which costs its value an epsilon. Omitting low x low costs a
// product up to 2 more, and the tensor cores truncate it by up to 1. Ties that go outward, to the
// larger size, work against the truncation, which takes the worst total from 5 to 4.2.
enum class Ties { EVEN, OUTWARD };

template <Ties TIES> INLINE float remainder_of(float value, float high) {
    float rest = value - high;
    return TIES == Ties::EVEN ? rest : mul_add(fabsf(rest), copysignf(0x1p-20f, value), rest);
}

// Two values below 2^15, each as high + low, to within 2^-23 of its size or 2^-25, if that is more.
template <Ties TIES = Ties::EVEN>
INLINE void split_halves(float first, float second, unsigned &high, unsigned &low) {
    high = pack_halves(first, second);
    float2 rounded = unpack_halves(high);
    low = pack_halves(remainder_of<TIES>(first, rounded.x), remainder_of<TIES>(second, rounded.y));
}

// The power of two in whose units `largest` is from 2^14 to 2^15, or else the least normal number.
INLINE float split_unit(float largest) {
    constexpr int EXPONENT = 0x7f800000, BINADE = 1 << 23;
    return __int_as_float(max((__float_as_int(largest) & EXPONENT) - 14 * BINADE, BINADE));
}

// 1 / unit, for a result of split_unit.
INLINE float split_scale(float unit) {
    return __int_as_float(2 * __float_as_int(1.0f) - __float_as_int(unit));
}

template <class T> INLINE float max_norm(T item) {
    float size = fabsf(real_part(item));
    return is_complex<T> ? fmaxf(size, fabsf(imag_part(item))) : size;
}

template <class T, int COUNT> INLINE float largest_in_quad(const T (&items)[COUNT]) {
    float largest = 0;
#pragma unroll
    for (T item : items)
        largest = fmaxf(largest, max_norm(item));
    largest = fmaxf(largest, shuffle_xor(largest, 1));
    return fmaxf(largest, shuffle_xor(largest, 2));
}

constexpr int HIGH_HALF = 0, LOW_HALF = 1;

// A lane's share of LENGTH elements that a quad splits in one unit: the elements t, t + 4, ...
template <class T, int LENGTH> struct split_vector {
    // A word holds one part of two of the lane's elements.
    static constexpr int WORDS = LENGTH / (2 * QUAD);
    unsigned words[2][parts_of<T>][WORDS]; // high and low
    float unit;

    template <Ties TIES = Ties::EVEN> INLINE void split(const T (&items)[LENGTH / QUAD]) {
        unit = split_unit(largest_in_quad(items));
        float scale = split_scale(unit);
#pragma unroll
        for (int part = 0; part < parts_of<T>; part++)
#pragma unroll
            for (int i = 0; i < WORDS; i++)
                split_halves<TIES>(part_of(items[2 * i], part) * scale,
                                   part_of(items[2 * i + 1], part) * scale,
                                   words[HIGH_HALF][part][i], words[LOW_HALF][part][i]);
    }
};

// Reads four matrices of 8 rows by 8 halves from shared memory. Lane l names row l % 8 of matrix
// l / 8, and receives word t of row g of each.
INLINE void load_matrices(unsigned (&words)[4], const unsigned *row) {
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0,%1,%2,%3}, [%4];"
                 : "=r"(words[0]), "=r"(words[1]), "=r"(words[2]), "=r"(words[3])
                 : "r"(unsigned(__cvta_generic_to_shared(row)))
                 : "memory");
}

// ---- Copies from global to shared memory. Before sm_80 they finish at once.

// Copies 4, 8 or 16 bytes. If not `present`, it writes zeros and leaves `source` unread.
template <class T> INLINE void copy_async(T *target, const T *source, bool present = true) {
#if __CUDA_ARCH__ >= 800
    unsigned address = __cvta_generic_to_shared(target);
    int bytes = present ? sizeof(T) : 0;
    if constexpr (sizeof(T) == 16)
        asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(address), "l"(source),
                     "r"(bytes)
                     : "memory");
    else
        asm volatile("cp.async.ca.shared.global [%0], [%1], %2, %3;" ::"r"(address), "l"(source),
                     "n"(int(sizeof(T))), "r"(bytes)
                     : "memory");
#else
    *target = present ? *source : T{};
#endif
}

// Closes a group of this thread's copies.
INLINE void commit_copies() {
#if __CUDA_ARCH__ >= 800
    asm volatile("cp.async.commit_group;" ::: "memory");
#endif
}

// Waits for all but this thread's latest PENDING groups. Other threads then need a barrier.
template <int PENDING = 0> INLINE void await_copies() {
#if __CUDA_ARCH__ >= 800
    asm volatile("cp.async.wait_group %0;" ::"n"(PENDING) : "memory");
#endif
}

// ---- Lines of 64 halves for warpgroups, in aligned sets of eight (see group_mma_fp16)

constexpr int SWIZZLE_BYTES = 1024;

// Where a line keeps each of its eight 16-byte pieces, so that a column lies in different banks.
INLINE int swizzled_piece(int line, int piece) { return piece ^ line % 8; }

// ---- Products by warpgroups, and the bulk copies that feed them (GL_FEATURE_GROUP_MMA)
#ifdef __CUDA_ARCH_FEAT_SM90_ALL

// Four warps multiply 64 rows by 128 columns. Each holds 16 of the C above, side by side.
constexpr int WARPGROUP = 4 * WARP, GROUP_ROWS = 4 * MMA_ROWS, GROUP_SUMS = 64;

INLINE unsigned shared_address(const void *pointer) { return __cvta_generic_to_shared(pointer); }

// A warpgroup hands registers to its block, or waits to take them.
template <int KEPT> INLINE void lower_registers() {
    asm volatile("setmaxnreg.dec.sync.aligned.u32 %0;" ::"n"(KEPT));
}
template <int KEPT> INLINE void raise_registers() {
    asm volatile("setmaxnreg.inc.sync.aligned.u32 %0;" ::"n"(KEPT));
}

// Lets group products read what this thread wrote to shared memory. A barrier must follow.
INLINE void publish_to_groups() { asm volatile("fence.proxy.async.shared::cta;" ::: "memory"); }

// Keeps the compiler from moving a use of the sums across this point.
template <int SUMS> INLINE void pin_sums(float (&c)[SUMS]) {
#pragma unroll
    for (float &sum : c)
        asm volatile("" : "+f"(sum)::"memory");
}

// Keeps it from computing an operand between products, which would serialise them.
INLINE void pin_word(unsigned &word) { asm volatile("" : "+r"(word)); }

template <class... Sums> INLINE void begin_group_products(Sums &...c) {
    (pin_sums(c), ...);
    asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
}

#define FOUR_SUMS(i) "+f"(c[i]), "+f"(c[i + 1]), "+f"(c[i + 2]), "+f"(c[i + 3])
#define SIXTEEN_SUMS(i) FOUR_SUMS(i), FOUR_SUMS(i + 4), FOUR_SUMS(i + 8), FOUR_SUMS(i + 12)

INLINE uint64_t describe_lines(const uint16_t *first, int pitch) {
    const uint64_t swizzled = 1ull << 62;
    return swizzled | uint64_t(pitch / 16) << 32 | shared_address(first) / 16;
}

// Starts C = A B, plus C if `adding`. A is held as for mma_fp16. B's columns are swizzled lines in
// shared memory, in sets that lie `pitch` bytes apart.
INLINE void group_mma_fp16(float (&c)[GROUP_SUMS], const unsigned (&a)[4], const uint16_t *b,
                           int pitch, bool adding) {
    asm volatile("{ .reg .pred adding; setp.ne.b32 adding, %69, 0;"
                 "wgmma.mma_async.sync.aligned.m64n128k16.f32.f16.f16 {"
                 "%0,%1,%2,%3,%4,%5,%6,%7,%8,%9,%10,%11,%12,%13,%14,%15,"
                 "%16,%17,%18,%19,%20,%21,%22,%23,%24,%25,%26,%27,%28,%29,%30,%31,"
                 "%32,%33,%34,%35,%36,%37,%38,%39,%40,%41,%42,%43,%44,%45,%46,%47,"
                 "%48,%49,%50,%51,%52,%53,%54,%55,%56,%57,%58,%59,%60,%61,%62,%63"
                 "}, {%64,%65,%66,%67}, %68, adding, 1, 1, 0; }"
                 : SIXTEEN_SUMS(0), SIXTEEN_SUMS(16), SIXTEEN_SUMS(32), SIXTEEN_SUMS(48)
                 : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "l"(describe_lines(b, pitch)),
                   "r"(int(adding)));
}

#define SUMS_OF_8 "%0,%1,%2,%3"
#define SUMS_OF_16 SUMS_OF_8 ",%4,%5,%6,%7"
#define SUMS_OF_24 SUMS_OF_16 ",%8,%9,%10,%11"
#define SUMS_OF_32 SUMS_OF_24 ",%12,%13,%14,%15"
#define SUMS_OF_40 SUMS_OF_32 ",%16,%17,%18,%19"
#define SUMS_OF_48 SUMS_OF_40 ",%20,%21,%22,%23"
#define SUMS_OF_56 SUMS_OF_48 ",%24,%25,%26,%27"
#define SUMS_OF_64 SUMS_OF_56 ",%28,%29,%30,%31"
#define GROUP_MMA_OF(n)                                                                            \
    if constexpr (BREADTH == n)                                                                    \
    asm volatile("{ .reg .pred adding; setp.ne.b32 adding, %37, 0;"                                \
                 "wgmma.mma_async.sync.aligned.m64n" #n "k16.f32.f16.f16 {" SUMS_OF_##n            \
                 "}, {%32,%33,%34,%35}, %36, adding, 1, 1, 0; }"                                   \
                 : SIXTEEN_SUMS(0), SIXTEEN_SUMS(16)                                               \
                 : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "l"(describe_lines(b, pitch)),      \
                   "r"(int(adding)))

// The same for up to 64 columns, which use the first of the sums.
template <int BREADTH = 64>
INLINE void group_mma_fp16(float (&c)[GROUP_SUMS / 2], const unsigned (&a)[4], const uint16_t *b,
                           int pitch, bool adding) {
    static_assert(BREADTH % MMA_COLUMNS == 0 && BREADTH <= 64);
    GROUP_MMA_OF(8);
    GROUP_MMA_OF(16);
    GROUP_MMA_OF(24);
    GROUP_MMA_OF(32);
    GROUP_MMA_OF(40);
    GROUP_MMA_OF(48);
    GROUP_MMA_OF(56);
    GROUP_MMA_OF(64);
}

INLINE void commit_group_products() {
    asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory");
}

// Waits for all but the latest PENDING committed groups.
template <int PENDING = 0, class... Sums> INLINE void await_group_products(Sums &...c) {
    asm volatile("wgmma.wait_group.sync.aligned %0;" ::"n"(PENDING) : "memory");
    (pin_sums(c), ...);
}

// In shared memory. A round ends once its threads have arrived and its expected bytes are copied.
struct copy_barrier {
    uint64_t state;

    // A __syncthreads must follow.
    INLINE void start(int threads) {
        asm volatile("mbarrier.init.shared.b64 [%0], %1; fence.proxy.async.shared::cta;" ::"r"(
                         shared_address(this)),
                     "r"(threads)
                     : "memory");
    }

    INLINE void arrive_after_reading() {
        asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
        asm volatile("mbarrier.arrive.shared.b64 _, [%0];" ::"r"(shared_address(this)) : "memory");
    }

    INLINE void arrive_expecting(unsigned bytes) {
        asm volatile(
            "mbarrier.arrive.expect_tx.shared.b64 _, [%0], %1;" ::"r"(shared_address(this)),
            "r"(bytes)
            : "memory");
    }

    // From global to shared memory, both aligned to 16 bytes.
    template <class T, int COUNT> INLINE void copy(T (&target)[COUNT], const T *source) {
        asm volatile("cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes "
                     "[%0], [%1], %2, [%3];" ::"r"(shared_address(&target)),
                     "l"(source), "n"(int(sizeof target)), "r"(shared_address(this))
                     : "memory");
    }

    // For the end of the current round, or of the one before.
    INLINE void await(unsigned round) {
        asm volatile("{ .reg .pred over; again: mbarrier.try_wait.parity.shared.b64 over, [%0], %1;"
                     "  @!over bra again; }" ::"r"(shared_address(this)),
                     "r"(round % 2)
                     : "memory");
    }
};
#endif
