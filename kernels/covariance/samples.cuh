// One member of X (and of Y, if CROSS), in global memory and as a staged tile. If ADJUSTED, a
// centre is taken from each row as it is read, and each column has a weight. Sums are of type
// RESULT, which may be wider.
#pragma once

#include "covariance/arguments.h"
#include "device/tile.cuh"

constexpr bool COMPLEX = is_complex<ELEMENT>;
constexpr int SIGN = HERMITIAN ? 1 : -1;
using real = real_of<RESULT>;
using staged_tile = shared_tile<ELEMENT, BY_COLUMNS, PITCH, PAIRED>;

// Compact columns that are shorter than a cell are staged as they lie, with no padding.
constexpr bool FLAT = BY_COLUMNS && PITCH < TILE_ROWS;
constexpr int TILE_SIZE =
    (BY_COLUMNS ? TILE_COLUMNS : TILE_ROWS) * PITCH + (FLAT && PAIRED ? 2 : 0);

struct global_samples {
    // Slices take tiles in turn, which suits memory. Large tiles would leave their work uneven.
    static constexpr bool ADJACENT = PIECE_PATCHES > 0;
    const gl_covariance_arguments &arguments;
    const ELEMENT *data, *right_data;
    const RESULT *centres;
    const real *weights;
    int64_t first, step, end; // the columns of the slice's tiles

    INLINE global_samples(const gl_covariance_arguments &arguments, int64_t member, unsigned slice,
                          int slices)
        : arguments(arguments), data(stack_member<ELEMENT>(arguments.x, member)),
          right_data(CROSS ? stack_member<ELEMENT>(arguments.y, member) : data),
          centres(optional<RESULT>(arguments.centres, member)),
          weights(optional<real>(arguments.weights, member)),
          first(slice * (ADJACENT ? arguments.slice_columns : TILE_COLUMNS)),
          step(ADJACENT ? TILE_COLUMNS : slices * TILE_COLUMNS),
          end(ADJACENT ? min(first + arguments.slice_columns, arguments.x.columns)
                       : arguments.x.columns) {}

    // X or Y, as far as the slice goes.
    INLINE gl_stack sliced(gl_stack stack) const {
        stack.columns = end;
        return stack;
    }

    template <class T> static INLINE const T *optional(const gl_stack &stack, int64_t member) {
        return ADJUSTED && stack.data ? stack_member<T>(stack, member) : nullptr;
    }

    INLINE RESULT centre(int row) const {
        return centres && row < arguments.x.rows
                   ? conj_if(arguments.conj_centres, centres[row * arguments.centres.row_stride])
                   : RESULT{};
    }

    INLINE RESULT operator()(int row, int64_t column) const {
        const gl_stack &x = arguments.x;
        return converted<RESULT>(data[row * x.row_stride + column * x.column_stride]) - centre(row);
    }

    // The second factor of a term.
    INLINE RESULT right(int row, int64_t column) const {
        const gl_stack &y = arguments.y;
        return CROSS ? converted<RESULT>(right_data[row * y.row_stride + column * y.column_stride])
                     : (*this)(row, column);
    }

    INLINE real weight(int64_t column) const {
        return weights ? weights[column * arguments.weights.column_stride] : 1;
    }

    // Columns beyond the end weigh nothing.
    INLINE void fetch_weights(real *staged, int64_t first) const {
        int columns = indices_left(first, end, TILE_COLUMNS);
        for (int i = threadIdx.x; i < TILE_COLUMNS; i += THREADS)
            if (weights)
                copy_async(staged + i, weights + (first + i) * arguments.weights.column_stride,
                           i < columns);
            else
                staged[i] = i < columns;
    }
};

struct staged_samples {
    staged_tile tile;
    const RESULT *centres;
    const real *weights;

    INLINE RESULT operator()(int row, int column) const {
        RESULT value = converted<RESULT>(tile(FLAT ? min(row, PITCH - 1) : row, column));
        return ADJUSTED ? value - centres[row] : value;
    }

    INLINE real weight(int column) const { return ADJUSTED ? weights[column] : 1; }
};

template <class T> INLINE T weighted(T value, real_of<T> weight) {
    return ADJUSTED ? value * weight : value;
}
