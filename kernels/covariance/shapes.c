/* The routes, each of which chooses a kernel and the shape of its blocks. */
#include "covariance/covariance.h"
#include "covariance/problem.h"
#include "device/tile.h"
#include "product/problem.h"

enum {
    PANEL = GL_COVARIANCE_PANEL,
    PATCH = GL_COVARIANCE_PATCH,
    BLOCK_THREADS = 128,
    STAGES = 2,
    TENSOR_CELL = 8,
};

static int triangle_size(int side) { return side * (side + 1) / 2; }

/* One piece, which is a triangle of `side` cells. */
static gl_covariance_shape triangle(gl_covariance_kernel kernel, int threads, int side, int cell) {
    return (gl_covariance_shape){.kernel = kernel,
                                 .threads = threads,
                                 .pieces = 1,
                                 .slots = triangle_size(side) * cell * cell,
                                 .copies = 1,
                                 .stages = STAGES,
                                 .tile_rows = side * cell,
                                 .cell = cell,
                                 .side_rows = side * cell};
}

/* A stack of many small matrices gets a warp for each. */
static int block_threads(const gl_covariance_problem *problem) {
    enum { SMALL_BYTES = 16 << 10, MANY = 1024 };
    const gl_stack *x = &problem->arguments.x;
    bool small = x->rows * x->columns * gl_dtype_size(problem->dtype) <= SMALL_BYTES;
    return small && x->count >= MANY ? GL_WARP : BLOCK_THREADS;
}

/* Memory delivers less to a long sum that has more than three blocks' tiles on their way. Narrow or
 * adjusted values take more work, and need all the blocks that fit. */
static int slice_blocks(const gl_covariance_problem *problem) {
    return gl_dtype_size(problem->dtype) >= 8 && !problem->adjusted ? 3 : 0;
}

gl_status gl_covariance_plain(gl_device *device, const void *operands) {
    enum { MAX_CELL = 4 };
    const gl_covariance_problem *problem = operands;
    int order = (int)problem->arguments.x.rows, side = (int)gl_ceil_div(order, MAX_CELL);
    int cells = triangle_size(side);
    int threads = cells <= GL_WARP ? block_threads(problem) : BLOCK_THREADS;
    gl_covariance_shape shape =
        triangle(GL_COVARIANCE_PLAIN, threads, side, (int)gl_ceil_div(order, side));
    shape.copies = threads / cells;
    shape.most_slice_blocks = side == 1 ? slice_blocks(problem) : 0;
    return gl_covariance_launch(device, problem, shape);
}

/* This many warps on a multiprocessor keep it busy, and the registers are shared out to allow them.
 */
static int tensor_blocks(const gl_covariance_problem *problem, gl_covariance_shape shape) {
    int warps = shape.tile_rows <= 2 * TENSOR_CELL     ? 24
                : !gl_dtype_is_complex(problem->dtype) ? 18
                : shape.tile_rows < PANEL              ? 16
                                                       : 12;
    return warps * GL_WARP / shape.threads;
}

static gl_covariance_shape within_panel(const gl_covariance_problem *problem, int order) {
    gl_covariance_shape shape = triangle(GL_COVARIANCE_TENSOR, block_threads(problem),
                                         (int)gl_ceil_div(order, TENSOR_CELL), TENSOR_CELL);
    shape.copies = shape.threads / GL_WARP;
    shape.blocks = tensor_blocks(problem, shape);
    shape.most_slice_blocks = slice_blocks(problem);
    return shape;
}

/* A square of three panels avoids pieces that are nearly empty. See share.cuh for the warps. */
static gl_covariance_shape in_panels(const gl_covariance_problem *problem, int order) {
    int side = gl_ceil_div(order, PANEL) == 3 ? 3 : 2, rows = side * PANEL;
    gl_covariance_shape shape = triangle(GL_COVARIANCE_TENSOR, (side == 3 ? 12 : 4) * GL_WARP,
                                         rows / TENSOR_CELL, TENSOR_CELL);
    shape.pieces = 0;
    for (int left = order; left > 0; left -= rows)
        shape.pieces += (int)gl_max(1, gl_ceil_div(left, rows / 2) - 1);
    if (shape.pieces > 1 && (order - 1) % PANEL < PANEL / 2)
        shape.thin_pieces = (order - 1) / rows + ((order - 1) % rows < PANEL);
    shape.tile_rows = shape.pieces > 1 ? rows + rows / 2 : rows;
    shape.blocks = tensor_blocks(problem, shape);
    return shape;
}

/* Twelve warps fill a multiprocessor's registers. They form three blocks if the pieces are small,
 * so that one block splits its tile while another multiplies. */
static gl_covariance_shape in_patches(const gl_covariance_problem *problem) {
    enum { WARPS = 12, MOST_PATCHES = 6 * WARPS, FEW_PATCHES = 16, FEW_ROWS = 128 };
    const gl_stack *c = &problem->arguments.c;
    int wide = (int)gl_ceil_div(c->columns, PATCH), high = (int)gl_ceil_div(c->rows, PATCH);
    gl_covariance_shape shape = {.kernel = GL_COVARIANCE_SPLIT,
                                 .copies = 1,
                                 .stages = 1,
                                 .tile_rows = wide * PATCH,
                                 .cell = TENSOR_CELL};
    if (problem->cross) {
        shape.pieces = (int)gl_ceil_div(high, MOST_PATCHES / wide);
        shape.left_rows = (int)gl_ceil_div(high, shape.pieces) * PATCH;
        shape.patches = shape.left_rows / PATCH * wide;
    } else {
        shape.pieces = (int)gl_ceil_div(triangle_size(wide), MOST_PATCHES);
        shape.patches = (int)gl_ceil_div(triangle_size(wide), shape.pieces);
    }
    shape.slots = shape.patches * PATCH * PATCH;
    shape.blocks = shape.patches <= FEW_PATCHES ? 3 : 1;
    shape.threads = WARPS / shape.blocks * GL_WARP;
    int staged_rows = shape.tile_rows + shape.left_rows;
    shape.tile_columns = staged_rows <= (shape.blocks > 1 ? FEW_ROWS / 2 : FEW_ROWS) ? 64 : 32;
    return shape;
}

gl_status gl_covariance_tensor(gl_device *device, const void *operands) {
    /* Over a few terms, the split's error is not yet hidden by the rounding of the sum. */
    enum { MIN_SPLIT_COLUMNS = 128 };
    const gl_covariance_problem *problem = operands;
    int order = (int)problem->arguments.x.rows;
    bool split = problem->result == GL_COMPLEX64 && !problem->adjusted &&
                 problem->arguments.x.columns >= MIN_SPLIT_COLUMNS;
    return gl_covariance_launch(device, problem,
                                order <= PANEL ? within_panel(problem, order)
                                : split        ? in_patches(problem)
                                               : in_panels(problem, order));
}

/* ---- X Y^T, which is a rectangle of the covariance of X and Y together */

static gl_covariance_problem cross_problem(const gl_product *product) {
    gl_covariance_problem problem = {.dtype = product->dtype,
                                     .result = product->dtype,
                                     .hermitian = product->conj_a != product->conj_b,
                                     .cross = true,
                                     .arguments = {.x = product->a,
                                                   .y = product->b,
                                                   .c = product->c,
                                                   .alpha_re = product->alpha.re,
                                                   .alpha_im = product->alpha.im,
                                                   .beta_re = product->beta.re,
                                                   .beta_im = product->beta.im,
                                                   .conj = product->conj_a,
                                                   .store_lower = true}};
    gl_stack_transpose(&problem.arguments.y);
    return problem;
}

gl_status gl_cross_covariance_split(gl_device *device, const void *product) {
    gl_covariance_problem problem = cross_problem(product);
    return gl_covariance_launch(device, &problem, in_patches(&problem));
}

/* X and Y share one tile, and so must lie alike. */
gl_status gl_cross_covariance_tensor(gl_device *device, const void *product) {
    gl_covariance_problem problem = cross_problem(product);
    const gl_stack *x = &problem.arguments.x;
    if (gl_stack_runs_along_rows(x) != gl_stack_runs_along_rows(&problem.arguments.y))
        return gl_product_in_stages(device, product);
    int bands = (int)gl_ceil_div(x->rows, PATCH), blocks = bands <= 3 ? 2 : 1;
    int side_rows = (int)gl_round_up(problem.arguments.y.rows, PATCH);
    return gl_covariance_launch(device, &problem,
                                (gl_covariance_shape){.kernel = GL_COVARIANCE_TENSOR,
                                                      .threads = 2 * bands * GL_WARP,
                                                      .blocks = blocks,
                                                      .pieces = 1,
                                                      .slots = bands * PATCH * side_rows,
                                                      .copies = 1,
                                                      .stages = blocks == 1 ? 3 : STAGES,
                                                      .tile_rows = side_rows + bands * PATCH,
                                                      .tile_columns = 32,
                                                      .cell = TENSOR_CELL,
                                                      .side_rows = side_rows});
}
