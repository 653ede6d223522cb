// A piece that is a run of patches, counted row by row through the lower triangle or, if CROSS,
// through the whole result. Runs of any length share the work evenly, whatever the order.
#pragma once

constexpr int PATCH_ROWS = GL_COVARIANCE_PATCH_ROWS, PATCH_COLUMNS = 2 * PATCH_ROWS;
constexpr int PATCH_SLOTS = PATCH_ROWS * PATCH_COLUMNS, PATCH_CELLS = PATCH_ROWS / CELL;

// The rows that make the result's columns are all staged. If CROSS, they are those of Y, and a
// piece is LEFT_ROWS whole rows of the result, for which those of X are staged too.
using left_tile =
    choose<CROSS, shared_tile<ELEMENT, LEFT_BY_COLUMNS, LEFT_PITCH, LEFT_PAIRED>, staged_tile>;
constexpr int LEFT_SIZE = (LEFT_BY_COLUMNS ? TILE_COLUMNS : LEFT_ROWS) * LEFT_PITCH;

struct raw_tiles {
    staged_tile right;
    left_tile left;

    INLINE raw_tiles(ELEMENT *storage, const global_samples &samples)
        : right(staged_tile::within(storage, samples.right_data)),
          left(left_tile::within(storage + CROSS * TILE_SIZE, samples.data)) {}
};

struct piece {
    static constexpr int SIDE = TILE_ROWS / PATCH_COLUMNS, SLOTS = PIECE_PATCHES * PATCH_SLOTS;
    int first, count, first_row;
    int rows; // of X that it needs, from first_row on

    INLINE piece(int index, int order)
        : first(index * PIECE_PATCHES), first_row(index * LEFT_ROWS) {
        int high = (order + PATCH_ROWS - 1) / PATCH_ROWS;
        count = min(PIECE_PATCHES, (CROSS ? high * SIDE : (high + 1) * (high + 1) / 4) - first);
        rows = min(order - first_row, (patch(count - 1).row + 1) * PATCH_ROWS);
    }

    INLINE int slots() const { return count * PATCH_SLOTS; }

    INLINE int slices(const gl_covariance_arguments &arguments) const { return arguments.slices; }

    // Where a patch lies, in patches of the staged rows. The first r rows of a triangle have
    // (r + 1)^2 / 4 patches.
    INLINE position patch(unsigned index) const {
        if (CROSS)
            return {int(index / SIDE), int(index % SIDE)};
        int root = sqrtf(4 * (first + index) + 3);
        return {root - 1, int(first + index) - root * root / 4};
    }

    // A patch's cells, and a cell's elements, are counted down each column.
    INLINE position element(unsigned slot) const {
        position at = patch(slot / PATCH_SLOTS);
        int cell = slot % PATCH_SLOTS / (CELL * CELL);
        return {first_row + at.row * PATCH_ROWS + cell % PATCH_CELLS * CELL + int(slot % CELL),
                at.column * PATCH_COLUMNS + cell / PATCH_CELLS * CELL + int(slot / CELL % CELL)};
    }

    template <int BLOCK>
    INLINE void fetch(raw_tiles tiles, const global_samples &samples, int64_t column) const {
        gl_stack x = samples.sliced(samples.arguments.x);
        x.rows = first_row + rows;
        tiles.right.fetch<TILE_ROWS, TILE_COLUMNS, BLOCK>(
            CROSS ? samples.sliced(samples.arguments.y) : x, samples.right_data, 0, column);
#if CROSS
        tiles.left.fetch<LEFT_ROWS, TILE_COLUMNS, BLOCK>(x, samples.data, first_row, column);
#endif
    }
};
