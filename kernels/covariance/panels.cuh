// A piece that is a square on the diagonal or a rectangle below it, in cells of CELL x CELL
// elements. If CROSS, the whole result is one rectangle.
#pragma once

constexpr int PANEL = GL_COVARIANCE_PANEL;

// The rows of X that make the piece's columns are staged first, then those of a rectangle's rows.
struct piece {
    static constexpr int RECTANGLE_ROWS = CROSS ? TILE_ROWS - SIDE_ROWS : SIDE_ROWS / 2;
    static constexpr int SIDE = SIDE_ROWS / CELL, CELL_SLOTS = CELL * CELL;
    static constexpr int SLOTS =
        CROSS ? RECTANGLE_ROWS * SIDE_ROWS : triangle_size(SIDE) * CELL_SLOTS;
    position corner{0, 0};
    bool thin = false; // no more than half as high as a rectangle

    // Pieces are counted down each column of pieces, whose square is as high as two rectangles.
    INLINE piece(int index, int order) {
        if constexpr (TILE_ROWS > SIDE_ROWS && !CROSS) {
            for (int count = (order - 1) / RECTANGLE_ROWS; index >= count && count > 0;
                 count -= 2) {
                index -= count;
                corner.column += SIDE_ROWS;
            }
            corner.row = corner.column + (index == 0 ? 0 : (index + 1) * RECTANGLE_ROWS);
            thin = order - corner.row <= RECTANGLE_ROWS / 2;
        }
    }

    INLINE bool on_diagonal() const { return !CROSS && corner.row == corner.column; }

    INLINE int slots() const {
        return thin            ? RECTANGLE_ROWS / 2 * SIDE_ROWS
               : on_diagonal() ? SLOTS
                               : RECTANGLE_ROWS * SIDE_ROWS;
    }

    INLINE int slices(const gl_covariance_arguments &arguments) const {
        return thin ? arguments.thin_slices : arguments.slices;
    }

    INLINE int first_slot(position cell) const {
        return ((on_diagonal() ? triangle_size(cell.row) : cell.row * SIDE) + cell.column) *
               CELL_SLOTS;
    }

    // The element of the result that a slot holds.
    INLINE position element(int slot) const {
        int index = slot / CELL_SLOTS, within = slot % CELL_SLOTS;
        position cell =
            on_diagonal() ? triangle_position(index) : position{index / SIDE, index % SIDE};
        return {corner.row + cell.row * CELL + within / CELL,
                corner.column + cell.column * CELL + within % CELL};
    }

    // The row of X that is staged at `row`.
    INLINE int source_row(int row) const {
        return row < SIDE_ROWS ? corner.column + row : corner.row + row - SIDE_ROWS;
    }

    INLINE void fetch(staged_tile tile, const global_samples &samples, int64_t column) const {
        const gl_stack &x = samples.arguments.x, &right = CROSS ? samples.arguments.y : x;
        if constexpr (FLAT) {
            constexpr int LENGTH = TILE_COLUMNS * PITCH;
            gl_stack line{};
            line.rows = line.column_stride = 1;
            line.columns = x.columns * PITCH;
            shared_tile<ELEMENT, false, LENGTH, PAIRED>{tile.data}.fetch<1, LENGTH, THREADS>(
                line, samples.data, 0, column * PITCH);
        } else
            tile.fetch<SIDE_ROWS, TILE_COLUMNS, THREADS>(right, samples.right_data, corner.column,
                                                         column);
        if constexpr (TILE_ROWS > SIDE_ROWS)
            if (!on_diagonal())
                tile.from(SIDE_ROWS, 0)
                    .fetch<RECTANGLE_ROWS, TILE_COLUMNS, THREADS>(x, samples.data, corner.row,
                                                                  column);
    }
};
