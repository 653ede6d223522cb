// A tile of complex64 values, each split into high and low halves in a power-of-two unit that its
// row has to itself.
#pragma once

#include "covariance/piece.cuh"

constexpr int PARTS = parts_of<ELEMENT>, LINE_COLUMNS = GL_COVARIANCE_LINE_COLUMNS;
constexpr int LINES = TILE_COLUMNS / LINE_COLUMNS, LINE_STEPS = LINE_COLUMNS / MMA_FP16_DEPTH;
constexpr int TILE_CELLS = (TILE_ROWS + LEFT_ROWS) / CELL;
constexpr int FIRST_LEFT_CELL = CROSS ? TILE_ROWS / CELL : 0;

// The planner reserves the same.
struct split_tile {
    // A swizzled line holds one part of 32 columns of a row: for each step, the high halves and
    // then the low ones, in two words of 16 bytes each. All rows shuffle those columns alike.
    uint4 words[LINES][TILE_CELLS][PARTS][CELL][2 * 2 * LINE_STEPS];
    float units[TILE_CELLS * CELL];
    float energies[TILE_CELLS * CELL]; // of each row, in the tiles so far

    // Rows beyond the end are never split.
    INLINE void clear() {
        for (int i = threadIdx.x; i < sizeof(*this) / sizeof(uint4); i += THREADS)
            reinterpret_cast<uint4 *>(this)[i] = {};
    }

    static INLINE int word_at(int row, int step, int half, int which) {
        return swizzled_piece(row, step * 4 + half * 2 + which);
    }

    // False if the lane has a value that is much of its row. Noise has, once in a million tiles.
    INLINE bool is_level(const ELEMENT (&items)[TILE_COLUMNS / QUAD], int row) {
        constexpr float LEAST_PEAKS = 1 + 1.5f * LINES;
        float peak = 0, energy = quad_lane() == 0 ? energies[row] : 0;
#pragma unroll
        for (ELEMENT item : items) {
            peak = fmaxf(peak, max_norm(item));
            energy = mul_add(item.re, item.re, mul_add(item.im, item.im, energy));
        }
        energy = sum_in_quad(energy);
        if (quad_lane() == 0)
            energies[row] = energy;
        return LEAST_PEAKS * peak * peak < energy;
    }

    // Splits a cell's rows, a quad to each. False if bits that count would be lost.
    template <class Tile> INLINE bool split_cell(Tile rows, int cell) {
        // From these sizes on, halves keep all of a value, and a product of units is not zero.
        constexpr float LEAST_UNITS = 0.25f, LEAST_UNIT = 0x1p-74f;
        // Neighbouring quads take rows two apart, whose words lie in different banks.
        int row = (quad_index() & 4) + quad_index() % 2 * 2 + quad_index() / 2 % 2;
        ELEMENT items[TILE_COLUMNS / QUAD];
        unsigned least = -1u; // one below the bits of the least size, so that zeros wrap round
#pragma unroll
        for (int i = 0; i < TILE_COLUMNS / QUAD; i++) {
            items[i] = rows(row, i * QUAD + quad_lane());
            least = min(least, __float_as_uint(max_norm(items[i])) - 1);
        }
        bool level = is_level(items, cell * CELL + row);
        split_vector<ELEMENT, TILE_COLUMNS> halves;
        halves.split<Ties::OUTWARD>(items);
        if (quad_lane() == 0)
            units[cell * CELL + row] = halves.unit;
#pragma unroll
        for (int each = 0; each < LINES * PARTS * 2; each++) {
            int line = each / (PARTS * 2), part = each / 2 % PARTS, half = each % 2;
            const unsigned *own = halves.words[half][part] + 4 * line;
            words[line][cell][part][row][word_at(row, quad_lane() / 2, half, quad_lane() % 2)] = {
                own[0], own[1], own[2], own[3]};
        }
        return least == -1u || (level && halves.unit >= LEAST_UNIT &&
                                least >= __float_as_uint(halves.unit * LEAST_UNITS));
    }

    // One part and half of a pair of cells, as a warp's share of the first operand.
    INLINE void load(unsigned (&a)[4], int cell, int step, int part, int half) const {
        int lane = threadIdx.x % WARP, row = lane % CELL;
        load_matrices(a, &words[step / LINE_STEPS][cell + lane / CELL % 2][part][row]
                               [word_at(row, step % LINE_STEPS, half, lane / MMA_ROWS)]
                                   .x);
    }

    // One half of the cells from `cell` on, as the second operand: each cell's parts in turn.
    INLINE const uint16_t *lines(int cell, int step, int half) const {
        return reinterpret_cast<const uint16_t *>(
            &words[step / LINE_STEPS][cell][0][0][word_at(0, step % LINE_STEPS, half, 0)]);
    }
};
