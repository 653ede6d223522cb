// Types and small tools for all device code. Types have NumPy's names.
// Kernels are compiled with --fmad=false: write mul_add where a fused multiply-add is wanted.
#pragma once

#include "device/arguments.h"

#define INLINE __device__ __forceinline__

constexpr int WARP = 32;
constexpr unsigned ALL_LANES = 0xffffffffu;

template <class R> struct alignas(2 * sizeof(R)) complex {
    R re, im;
};

// The 16-bit floats only hold bits: arithmetic widens them.
struct float16 {
    uint16_t bits;
};
struct bfloat16 {
    uint16_t bits;
};

using int8 = int8_t;
using int16 = int16_t;
using int32 = int32_t;
using int64 = int64_t;
using uint8 = uint8_t;
using uint16 = uint16_t;
using uint32 = uint32_t;
using uint64 = uint64_t;
using float32 = float;
using float64 = double;
using complex64 = complex<float>;
using complex128 = complex<double>;

template <class A, class B> constexpr bool is_same = false;
template <class A> constexpr bool is_same<A, A> = true;
template <class T> constexpr bool is_complex = false;
template <class R> constexpr bool is_complex<complex<R>> = true;

template <class T> struct real_type {
    using type = T;
};
template <class R> struct real_type<complex<R>> {
    using type = R;
};
template <class T> using real_of = typename real_type<T>::type;

template <bool CONDITION, class A, class B> struct choice {
    using type = A;
};
template <class A, class B> struct choice<false, A, B> {
    using type = B;
};
template <bool CONDITION, class A, class B> using choose = typename choice<CONDITION, A, B>::type;

// To NumPy, any byte but zero is true. C++ would take it for granted that a bool holds 0 or 1.
template <class T> using in_memory = choose<is_same<T, bool>, uint8, T>;

// Plain complex arithmetic. The functions also take real numbers, so that one kernel serves both.
template <class R> INLINE complex<R> operator+(complex<R> a, complex<R> b) {
    return {a.re + b.re, a.im + b.im};
}
template <class R> INLINE complex<R> operator-(complex<R> a, complex<R> b) {
    return {a.re - b.re, a.im - b.im};
}
template <class R> INLINE complex<R> operator-(complex<R> a) { return {-a.re, -a.im}; }
template <class R> INLINE complex<R> operator*(complex<R> a, complex<R> b) {
    return {a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
}
template <class R> INLINE complex<R> operator*(complex<R> a, R b) { return {a.re * b, a.im * b}; }

template <class T> INLINE T real_part(T a) { return a; }
template <class R> INLINE R real_part(complex<R> a) { return a.re; }
template <class T> INLINE T imag_part(T) { return T{}; }
template <class R> INLINE R imag_part(complex<R> a) { return a.im; }

template <class T> INLINE T from_parts(real_of<T> re, real_of<T> im) {
    if constexpr (is_complex<T>)
        return {re, im};
    else
        return re;
}

template <class To, class From> INLINE To converted(From value) {
    return from_parts<To>(real_part(value), imag_part(value));
}

template <class T> INLINE T conj(T a) { return a; }
template <class R> INLINE complex<R> conj(complex<R> a) { return {a.re, -a.im}; }
template <class T> INLINE T conj_if(bool wanted, T a) { return wanted ? conj(a) : a; }

// a * b + c
INLINE float mul_add(float a, float b, float c) { return fmaf(a, b, c); }
INLINE double mul_add(double a, double b, double c) { return fma(a, b, c); }
template <class R> INLINE complex<R> mul_add(complex<R> a, complex<R> b, complex<R> c) {
    return {mul_add(-a.im, b.im, mul_add(a.re, b.re, c.re)),
            mul_add(a.im, b.re, mul_add(a.re, b.im, c.im))};
}

// N adjacent elements that move in one load or store.
template <class T, int N> struct alignas(sizeof(T) * N < 16 ? sizeof(T) * N : 16) packet {
    T item[N];
};

template <class T, class Move> INLINE T shuffle_words(T value, Move move) {
    unsigned words[(sizeof(T) + 3) / 4] = {};
    memcpy(words, &value, sizeof(T));
#pragma unroll
    for (unsigned &word : words)
        word = move(word);
    memcpy(&value, words, sizeof(T));
    return value;
}

// Shuffles of any type. The whole warp takes part.
template <class T> INLINE T shuffle(T value, int lane, int width = WARP) {
    return shuffle_words(value, [=](unsigned w) { return __shfl_sync(ALL_LANES, w, lane, width); });
}
template <class T> INLINE T shuffle_xor(T value, int mask) {
    return shuffle_words(value, [=](unsigned w) { return __shfl_xor_sync(ALL_LANES, w, mask); });
}

template <class T> INLINE T *stack_member(const gl_stack &stack, int64_t index) {
    T *data = static_cast<T *>(stack.data);
    if (stack.inner_count == stack.count)
        return data + index * stack.inner_stride;
    int64_t outer = index / stack.inner_count;
    return data + outer * stack.outer_stride +
           (index - outer * stack.inner_count) * stack.inner_stride;
}

// Each kernel's first statement: see launch.c. The compiler may move a load through __ldg or a
// __restrict__ pointer above it, so use neither on global memory.
INLINE void await_earlier_kernels() {
#if __CUDA_ARCH__ >= 900
    asm volatile("griddepcontrol.wait;" ::: "memory");
#endif
}

// Ends the host's wait. One thread calls it, once all that the host will read is written.
INLINE void mailbox_post(gl_mailbox *mailbox) {
    __threadfence_system();
    *static_cast<volatile uint32_t *>(&mailbox->posted) = 1;
}

// Likewise, if these two words are all that the host will read. It saves the fence's 0.7 us: the
// words may arrive after `posted`, which therefore tells the host which of them to wait for.
INLINE void mailbox_post_value(volatile gl_mailbox *mailbox, uint64_t first, uint64_t second = 0) {
    if (first)
        mailbox->value[0] = first;
    if (second)
        mailbox->value[1] = second;
    mailbox->posted = 1 | (first ? GL_MAILBOX_AWAITS : 0) | (second ? GL_MAILBOX_AWAITS << 1 : 0);
}

// True in the last of `blocks` blocks to call it on `counter`, which then sees the others' earlier
// writes if it reads them past L1 (load_fresh). The counter returns to zero by itself.
INLINE bool last_block_to_arrive(unsigned *counter, unsigned blocks) {
    __threadfence();
    __syncthreads();
    bool last = threadIdx.x == 0 && atomicInc(counter, blocks - 1) == blocks - 1;
    last = __syncthreads_or(last);
    if (last)
        __threadfence();
    return last;
}

template <class T>
using aligned_word =
    choose<alignof(T) % 16 == 0, uint4,
           choose<alignof(T) % 8 == 0, uint64_t, choose<alignof(T) % 4 == 0, uint32_t, uint8_t>>>;

// Reads what another block of this launch wrote.
template <class T> INLINE T load_fresh(const T *address) {
    aligned_word<T> words[sizeof(T) / sizeof(aligned_word<T>)];
#pragma unroll
    for (int i = 0; i < sizeof(T) / sizeof(words[0]); i++)
        words[i] = __ldcg(reinterpret_cast<const aligned_word<T> *>(address) + i);
    T value;
    memcpy(&value, words, sizeof(T));
    return value;
}

// Writes a struct's padding too, which load_fresh reads and an assignment may leave uninitialised.
template <class T> INLINE void store_whole(T *address, const T &value) {
    aligned_word<T> words[sizeof(T) / sizeof(aligned_word<T>)];
    memcpy(words, &value, sizeof(T));
#pragma unroll
    for (int i = 0; i < sizeof(T) / sizeof(words[0]); i++)
        __stcg(reinterpret_cast<aligned_word<T> *>(address) + i, words[i]);
}
