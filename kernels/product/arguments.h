/* What the product's planners pass to its kernels. */
#pragma once

#include "device/arguments.h"

/* The entry (i, j) of a result is wanted if (j - i) * triangle >= 0. */
enum { GL_PRODUCT_LOWER = -1, GL_PRODUCT_FULL = 0, GL_PRODUCT_UPPER = 1 };

/* Where the sums go: c = alpha sum + beta c. */
typedef struct {
    gl_stack c;
    double alpha_re, alpha_im, beta_re, beta_im;
    int triangle;
} gl_product_target;

/* Some adjacent bits of a thread's index in its block. */
typedef struct {
    int shift, bits;
} gl_thread_field;

/* A patch is the part of one result that 2^patch_bits threads compute together. They differ in
 * their first row, their first column, or their slice of the summed index. */
typedef struct {
    gl_thread_field row, column, slice;
    int patch_bits;
    int rows_first; /* consecutive patches go down a column of the result, not along a row */
    int64_t row_patches, column_patches, patch_count;
} gl_patch_layout;

/* The summed index is dealt out among `parts` sets of blocks, each with a result of its own. */
typedef struct {
    gl_stack a, b;
    gl_product_target target;
    gl_patch_layout layout;
    int conj_a, conj_b;
    int parts;
    unsigned blocks_per_part;
    int64_t part_stride;
} gl_direct_arguments;

/* A block takes one of the `parts` shares of the summed index, for one tile of one member's result.
 */
typedef struct {
    gl_stack a, b_transposed;
    gl_product_target target;
    unsigned parts, row_tiles, column_tiles;
    int64_t part_stride;
} gl_staged_arguments;

enum { GL_TILED_SIDE = 64, GL_TILED_DEPTH = 16, GL_TILED_STAGES = 2 };
enum { GL_TILED_THREADS = 128, GL_TILED_RESIDENT_BLOCKS = 2 };

/* The first `whole_tiles` have a block each. Each later one has `parts` blocks, which divide the
 * summed index, a counter, and room in `partial_sums` for a tile from each block. */
typedef struct {
    gl_stack a, b_transposed;
    gl_product_target target;
    unsigned row_tiles, column_tiles, whole_tiles, parts;
    unsigned *counters;
    void *partial_sums;
} gl_tiled_arguments;

enum { GL_STREAMED_WARPS = 8 }; /* that multiply */
enum { GL_PAIRED_WARPS = 4, GL_PAIRED_BLOCKS = 2 /* on one multiprocessor */ };

/* `parts` blocks share the `tiles` of each member, and if more than one, a counter. The stacks have
 * one leading axis. */
typedef struct {
    gl_stack a, b;
    gl_product_target target;
    unsigned *counters;
    unsigned parts, tiles;
    int conj_b;
} gl_streamed_arguments;

/* Both records have a sample in each row. `parts` blocks share a member's samples, and if more than
 * one, each has a dense result of its own. */
typedef struct {
    gl_stack a_transposed, b;
    gl_product_target target;
    unsigned parts;
    int conj_a, conj_b;
} gl_paired_arguments;

/* Members lie end to end, except that all may share one `b`. */
typedef struct {
    const void *a, *b;
    void *c;
    int64_t count;
} gl_packed_arguments;

enum { GL_TINY_THREADS = 256 };

/* The stacks have one leading axis. */
typedef struct {
    gl_stack a, b;
    gl_product_target target;
    int members_per_block;
} gl_tiny_arguments;

enum { GL_FINISH_THREADS = 256 };

/* `sums` is [parts, count, rows, columns] in C order. 2^lane_bits threads share an entry. */
typedef struct {
    const void *sums;
    gl_product_target target;
    int parts, lane_bits;
} gl_finish_arguments;
