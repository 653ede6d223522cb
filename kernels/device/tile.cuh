// A piece of a strided matrix, staged in shared memory.
#pragma once

#include "device/mma.cuh"

template <class T> INLINE T *dynamic_shared() {
    extern __shared__ uint4 dynamic_shared_words[];
    return reinterpret_cast<T *>(dynamic_shared_words);
}

// How many of `wanted` indices from `first` are below `length`.
INLINE int indices_left(int64_t first, int64_t length, int wanted) {
    return length - first < wanted ? int(length - first) : wanted;
}

// A thread keeps its place in the line and steps down the lines, so a copy costs one addition.
template <int LINES, int SPAN, int BLOCK, int LINE_PITCH, class T>
INLINE void copy_lines(T *target, const T *source, int64_t line_stride, int64_t stride, int lines,
                       int span) {
    constexpr int ACROSS = SPAN < BLOCK ? SPAN : BLOCK, DOWN = BLOCK / ACROSS;
    int line = ACROSS == BLOCK ? 0 : threadIdx.x / ACROSS, place = threadIdx.x - line * ACROSS;
    if (BLOCK % ACROSS != 0 && line >= DOWN)
        return;
    source += line * line_stride + place * stride;
    target += line * LINE_PITCH + place;
#pragma unroll
    for (int across = 0; across < SPAN; across += ACROSS) {
        if (across + ACROSS > SPAN && across + place >= SPAN)
            break;
        const T *next = source + across * stride;
        int present = across + place < span ? lines - line : 0;
#pragma unroll
        for (int down = 0; down < LINES; down += DOWN, next += DOWN * line_stride)
            if (down + DOWN <= LINES || down + line < LINES)
                copy_async(target + down * LINE_PITCH + across, next, down < present);
    }
}

// Likewise for compact lines of 8-byte elements, which move in pairs, but for an odd one at either
// end. Each line is aligned in the target as it is in the source, and has room for one more.
template <int LINES, int SPAN, int BLOCK, int LINE_PITCH, class T>
INLINE void copy_lines_in_pairs(T *target, const T *source, int64_t line_stride, int lines,
                                int span) {
    using pair = packet<T, 2>;
    // A thread's lines are all aligned alike.
    constexpr int PERIOD = 1 + LINE_PITCH % 2;
    constexpr int ACROSS = SPAN / 2 < BLOCK / PERIOD ? SPAN / 2 : BLOCK / PERIOD;
    constexpr int DOWN = BLOCK / ACROSS / PERIOD * PERIOD;
    unsigned origin = unsigned(__cvta_generic_to_shared(target)) / sizeof(T);

    bool odd_first = (origin + threadIdx.x * LINE_PITCH) % 2, odd_last = (span + odd_first) % 2;
#pragma unroll 1
    for (int line = threadIdx.x; line < LINES && (odd_first || odd_last); line += BLOCK) {
        T *to = target + line * LINE_PITCH;
        const T *from = source + line * line_stride;
        if (odd_first)
            copy_async(to, from, line < lines);
        if (odd_last) {
            copy_async(to + span - 1, from + span - 1, line < lines);
            to[span] = {};
        }
    }

    int line = threadIdx.x / ACROSS, even = threadIdx.x % ACROSS * 2;
    int place = even + (origin + line * LINE_PITCH) % 2;
    if (BLOCK != ACROSS * DOWN && line >= DOWN)
        return;
    source += line * line_stride + place;
    target += line * LINE_PITCH + place;
#pragma unroll
    for (int across = 0; across < SPAN; across += 2 * ACROSS) {
        if (across + place == span - 1 || (across + 2 * ACROSS > SPAN && across + even >= SPAN))
            continue;
        const T *next = source + across;
        int present = across + place < span ? lines - line : 0;
#pragma unroll
        for (int down = 0; down < LINES; down += DOWN, next += DOWN * line_stride)
            if (down + DOWN <= LINES || down + line < LINES)
                copy_async(reinterpret_cast<pair *>(target + down * LINE_PITCH + across),
                           reinterpret_cast<const pair *>(next), down < present);
    }
}

// The tile lies in lines LINE_PITCH elements apart. They are its rows, or its columns if
// COLUMN_LINES: whichever are compact in the source, so that a warp reads adjacent addresses.
// IN_PAIRS is as gl_tile_plan_in_pairs says. Such a tile is made by `within`, and its windows start
// at even rows and columns.
template <class T, bool COLUMN_LINES, int LINE_PITCH, bool IN_PAIRS = false> struct shared_tile {
    T *data;

    // The tile for windows of `member`, in storage that is aligned to 16 bytes.
    static INLINE shared_tile within(T *storage, const T *member) {
        return {storage + (IN_PAIRS ? unsigned(uint64_t(member)) / 8 % 2 : 0)};
    }

    INLINE T &operator()(int row, int column) const {
        return data[COLUMN_LINES ? column * LINE_PITCH + row : row * LINE_PITCH + column];
    }

    INLINE shared_tile from(int row, int column) const { return {&(*this)(row, column)}; }

    // A block of BLOCK threads starts to copy the HEIGHT x BREADTH window at (row, column) of a
    // member of `stack`. What lies outside the matrix becomes zero.
    template <int HEIGHT, int BREADTH, int BLOCK>
    INLINE void fetch(const gl_stack &stack, const T *member, int64_t row, int64_t column) const {
        const T *source = member + row * stack.row_stride + column * stack.column_stride;
        int rows = indices_left(row, stack.rows, HEIGHT);
        int columns = indices_left(column, stack.columns, BREADTH);
        if constexpr (COLUMN_LINES)
            fetch_lines<BREADTH, HEIGHT, BLOCK>(source, stack.column_stride, stack.row_stride,
                                                columns, rows);
        else
            fetch_lines<HEIGHT, BREADTH, BLOCK>(source, stack.row_stride, stack.column_stride, rows,
                                                columns);
    }

  private:
    // Compact lines that start and end on 16 bytes move in packets.
    template <int LINES, int SPAN, int BLOCK>
    INLINE void fetch_lines(const T *source, int64_t line_stride, int64_t stride, int lines,
                            int span) const {
        constexpr int N = 16 / sizeof(T);
        using wide = packet<T, N>;
        if constexpr (IN_PAIRS)
            return copy_lines_in_pairs<LINES, SPAN, BLOCK, LINE_PITCH>(data, source, line_stride,
                                                                       lines, span);
        else if constexpr (N > 1 && SPAN % N == 0 && LINE_PITCH % N == 0)
            if (stride == 1 && (line_stride | span) % N == 0 &&
                (uint64_t(source) | __cvta_generic_to_shared(data)) % 16 == 0)
                return copy_lines<LINES, SPAN / N, BLOCK, LINE_PITCH / N>(
                    reinterpret_cast<wide *>(data), reinterpret_cast<const wide *>(source),
                    line_stride / N, 1, lines, span / N);
        copy_lines<LINES, SPAN, BLOCK, LINE_PITCH>(data, source, line_stride, stride, lines, span);
    }
};

// Starts to copy LENGTH elements from `row` of a member whose rows lie end to end. As one long
// line, rows of any length can move in packets.
template <int LENGTH, int BLOCK, class T>
INLINE void fetch_as_line(T *target, const gl_stack &stack, const T *member, int64_t row) {
    gl_stack line = {nullptr, 1, 1, stack.rows * stack.columns, 0, 1};
    shared_tile<T, false, LENGTH>{target}.template fetch<1, LENGTH, BLOCK>(line, member, 0,
                                                                           row * stack.columns);
}
