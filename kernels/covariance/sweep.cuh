// What the covariance kernels share: a block's sweep along X, and the way of its sums to the
// result.
//
// A `Sums` holds a thread's sums. An overload of add_tiles fills it, and its write(copies) leaves
// the block's total in shared memory as COPIES arrays of slots, COPY_PITCH apart, to be added.
// Unless it KEEPS_INFINITIES, a sum that is not finite is done again.
#pragma once

#include "covariance/store.cuh"

// A slice's sum for one element, term by term. Products that are built from sums and differences
// turn an infinity into NaN, and this finds it again.
INLINE RESULT plain_sum(const global_samples &samples, position at) {
    RESULT sum{};
    if (!is_summed(samples.arguments.c, at))
        return sum;
    for (int64_t first = samples.first;
         first < samples.end && !(isnan(real_part(sum)) && isnan(part_of(sum, COMPLEX)));
         first += samples.step)
#pragma unroll 1
        for (int64_t column = first; column < min(first + TILE_COLUMNS, samples.end); column++)
            sum = mul_add(weighted(samples(at.row, column), samples.weight(column)),
                          conj_if(HERMITIAN, samples.right(at.column, column)), sum);
    return sum;
}

// Adds a few slices' partial sums in order, so that the bits do not depend on timing.
INLINE void add_slices(const RESULT *partials, int slices, int slots, RESULT *total) {
    constexpr int OWN_SLOTS = (piece::SLOTS + THREADS - 1) / THREADS;
    constexpr int LOADS_IN_FLIGHT = 128 / sizeof(RESULT);
    constexpr int AT_ONCE = OWN_SLOTS < LOADS_IN_FLIGHT ? LOADS_IN_FLIGHT / OWN_SLOTS : 1;
    RESULT sums[OWN_SLOTS] = {};
#pragma unroll 1
    for (int done = 0; done < slices; done += AT_ONCE)
#pragma unroll
        for (int slice = done; slice < done + AT_ONCE; slice++)
#pragma unroll
            for (int i = 0; i < OWN_SLOTS; i++) {
                int slot = i * THREADS + threadIdx.x;
                const RESULT *term = partials + slice * piece::SLOTS + slot;
                sums[i] = sums[i] + (slice < slices && slot < slots ? load_fresh(term) : RESULT{});
            }
#pragma unroll
    for (int i = 0; i < OWN_SLOTS; i++)
        if (i * THREADS + threadIdx.x < slots)
            total[i * THREADS + threadIdx.x] = sums[i];
}

template <class Sums> INLINE void sweep(const gl_covariance_arguments &arguments) {
    // Neighbouring blocks take the pieces of one slice, so that they share its columns in L2.
    unsigned piece_index = blockIdx.x % arguments.pieces, rest = blockIdx.x / arguments.pieces;
    unsigned slice = rest % arguments.slices, member = rest / arguments.slices;
    unsigned stacked_piece = member * arguments.pieces + piece_index;
    piece own(piece_index, arguments.x.rows);
    int slices = own.slices(arguments);
    if (TILE_ROWS > SIDE_ROWS && slice >= slices)
        return;
    global_samples samples(arguments, member, slice, slices);

    Sums sums(own, arguments.x.rows);
    add_tiles(sums, own, samples);
    RESULT *shared = dynamic_shared<RESULT>();
    if (ADJUSTED) // An empty sweep has met no barrier since it stored the centres.
        __syncthreads();
    sums.write(shared);
    __syncthreads();

    RESULT *partials = piece_partials(arguments, stacked_piece);
    for (int slot = threadIdx.x; slot < own.slots(); slot += THREADS) {
        RESULT sum = shared[slot];
#pragma unroll 16
        for (int copy = 1; copy < Sums::COPIES; copy++)
            sum = sum + shared[copy * Sums::COPY_PITCH + slot];
        if (!Sums::KEEPS_INFINITIES && !isfinite(real_part(sum) + imag_part(sum)))
            sum = plain_sum(samples, own.element(slot));
        shared[slot] = sum;
        if (arguments.slices > 1)
            partials[slice * piece::SLOTS + slot] = sum;
    }
    if (arguments.slices > 1) {
        constexpr bool ALWAYS_MANY = 2 * piece::SLOTS * sizeof(RESULT) > GL_COVARIANCE_FEW_BYTES;
        if (ALWAYS_MANY || !arguments.counters ||
            !last_block_to_arrive(arguments.counters + stacked_piece, slices))
            return;
        add_slices(partials, slices, own.slots(), shared);
    }
    RESULT *result = stack_member<RESULT>(arguments.c, member);
    for (int slot = threadIdx.x; slot < own.slots(); slot += THREADS)
        store_mirrored(arguments, result, own.element(slot), shared[slot]);
}
