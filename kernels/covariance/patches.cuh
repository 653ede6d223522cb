// A piece that is a run of square patches, counted row by row through the lower triangle or, if
// CROSS, through the whole result. Runs of any length share the work evenly, whatever the order.
#pragma once

constexpr int PATCH = GL_COVARIANCE_PATCH, PATCH_SLOTS = PATCH * PATCH;
constexpr int WARPS = THREADS / WARP, WARP_PATCHES = (PIECE_PATCHES + WARPS - 1) / WARPS;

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
    static constexpr int SIDE = TILE_ROWS / PATCH, SLOTS = PIECE_PATCHES * PATCH_SLOTS;
    int first, count, first_row;

    INLINE piece(int index, int order)
        : first(index * PIECE_PATCHES), first_row(index * LEFT_ROWS) {
        int high = (order + PATCH - 1) / PATCH;
        count = min(PIECE_PATCHES, (CROSS ? high * SIDE : triangle_size(high)) - first);
    }

    INLINE int slots() const { return count * PATCH_SLOTS; }

    INLINE int slices(const gl_covariance_arguments &arguments) const { return arguments.slices; }

    // Where a patch lies, in patches of the staged rows.
    INLINE position patch(unsigned index) const {
        return CROSS ? position{int(index / SIDE), int(index % SIDE)}
                     : triangle_position(first + index);
    }

    static INLINE position after(position at) {
        bool last = at.column == (CROSS ? SIDE - 1 : at.row);
        return {at.row + last, last ? 0 : at.column + 1};
    }

    INLINE position element(int slot) const {
        position at = patch(slot / PATCH_SLOTS);
        return {first_row + at.row * PATCH + slot / PATCH % PATCH,
                at.column * PATCH + slot % PATCH};
    }

    INLINE void fetch(raw_tiles tiles, const global_samples &samples, int64_t column) const {
        const gl_covariance_arguments &arguments = samples.arguments;
        tiles.right.fetch<TILE_ROWS, TILE_COLUMNS, THREADS>(
            samples.sliced(CROSS ? arguments.y : arguments.x), samples.right_data, 0, column);
#if CROSS
        tiles.left.fetch<LEFT_ROWS, TILE_COLUMNS, THREADS>(samples.sliced(arguments.x),
                                                           samples.data, first_row, column);
#endif
    }
};

// A warp's part of the run. The longer parts come first, and so go to different schedulers.
struct warp_patches {
    int warp = shuffle(int(threadIdx.x / WARP), 0), first, count;
    position start;

    INLINE warp_patches(const piece &own, int) {
        int each = own.count / WARPS, longer = own.count % WARPS;
        first = warp * each + min(warp, longer);
        count = each + (warp < longer);
        start = own.patch(first);
    }

    // The slot of the lane's sum `at`, in the left or right `half` of one of these patches.
    INLINE int slot(int index, int half, int at) const {
        return (first + index) * PATCH_SLOTS + (at / 2 * CELL + quad_index()) * PATCH +
               half * CELL + 2 * quad_lane() + at % 2;
    }
};
