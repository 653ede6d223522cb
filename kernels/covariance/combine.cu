// Adds the partial sums of many slices, in a fixed order. A team of threads shares each slot.
#include "covariance/store.cuh"

constexpr int BLOCK = GL_COVARIANCE_COMBINE_THREADS;

// Each rounding of a total that one slice dominates would count in full.
using total = choose<COMPLEX, complex128, double>;

extern "C" __global__ void __launch_bounds__(BLOCK)
    covariance_combine(const __grid_constant__ gl_covariance_arguments arguments) {
    await_earlier_kernels();
    int block_slots = BLOCK / arguments.team;
    int piece_blocks = (piece::SLOTS + block_slots - 1) / block_slots;
    int stacked_piece = blockIdx.x / piece_blocks;
    int slot = blockIdx.x % piece_blocks * block_slots + threadIdx.x % block_slots;
    piece own(stacked_piece % arguments.pieces, arguments.x.rows);

    const RESULT *partials = piece_partials(arguments, stacked_piece) + slot;
    int slices =
        slot < own.slots() && is_summed(arguments.c, own.element(slot)) ? own.slices(arguments) : 0;
    total sum{};
    for (int first = threadIdx.x / block_slots; first < slices;
         first += GL_COVARIANCE_COMBINE_LOADS * arguments.team)
#pragma unroll
        for (int i = 0; i < GL_COVARIANCE_COMBINE_LOADS; i++) {
            int slice = first + i * arguments.team;
            sum =
                sum + converted<total>(slice < slices ? partials[slice * piece::SLOTS] : RESULT{});
        }

    __shared__ total sums[BLOCK];
    for (int half = BLOCK / 2; half >= block_slots; half /= 2) {
        if (threadIdx.x >= half && threadIdx.x < 2 * half)
            sums[threadIdx.x] = sum;
        __syncthreads();
        if (threadIdx.x < half)
            sum = sum + sums[threadIdx.x + half];
    }
    if (threadIdx.x < block_slots && slices > 0)
        store_mirrored(arguments,
                       stack_member<RESULT>(arguments.c, stacked_piece / arguments.pieces),
                       own.element(slot), converted<RESULT>(sum));
}
