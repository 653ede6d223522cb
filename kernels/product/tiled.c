/* Plans the kernel for the large complex128 products at which cuBLAS is slow. */
#include "device/tile.h"
#include "product/problem.h"

static const gl_kernel TILED = {"product_tiled", "product/tiled.cu",
                                "SCALED CONJ_A CONJ_B A_BY_COLUMNS A_PITCH B_BY_COLUMNS B_PITCH",
                                NULL};

static bool has_odd_lines(const gl_stack *stack) {
    return (gl_stack_runs_along_rows(stack) ? stack->row_stride : stack->column_stride) % 2 != 0;
}

/* cuBLAS takes small tiles for most sizes. They lose a quarter of the speed on lines that are not
 * aligned to 32 bytes, and an eighth in a product that lasts until the card's power limit acts. */
static bool repays(const gl_device *device, const gl_product *product, int64_t tiles) {
    const double least_filled = 0.72, lasting_work = 1e11;
    int64_t places =
        (int64_t)GL_TILED_RESIDENT_BLOCKS * gl_device_describe(device)->multiprocessors;
    double entries = (double)(product->c.count * product->c.rows * product->c.columns);
    if (entries < least_filled * (double)gl_round_up(tiles, places) * GL_TILED_SIDE * GL_TILED_SIDE)
        return false;
    return has_odd_lines(&product->a) || has_odd_lines(&product->b) ||
           product->triangle != GL_PRODUCT_FULL || gl_product_work(product) > lasting_work;
}

gl_status gl_product_in_tiles(gl_device *device, const void *problem) {
    const gl_product *product = problem;
    gl_tiled_arguments p = {.a = product->a,
                            .b_transposed = product->b,
                            .target = gl_product_target_of(product),
                            .row_tiles = gl_ceil_div(product->c.rows, GL_TILED_SIDE),
                            .column_tiles = gl_ceil_div(product->c.columns, GL_TILED_SIDE)};
    int64_t tiles = product->c.count * p.row_tiles * p.column_tiles;
    if (!repays(device, product, tiles))
        return gl_product_on_cublas(device, problem);
    gl_stack_transpose(&p.b_transposed);
    gl_tile a = gl_tile_plan(&p.a, GL_COMPLEX128, GL_TILED_SIDE, GL_TILED_DEPTH, true);
    gl_tile b = gl_tile_plan(&p.b_transposed, GL_COMPLEX128, GL_TILED_SIDE, GL_TILED_DEPTH, true);
    gl_launch launch = {&TILED,
                        GL_OPTIONS(gl_product_is_scaled(product), product->conj_a, product->conj_b,
                                   a.by_columns, a.pitch, b.by_columns, b.pitch),
                        .blocks = tiles, .threads = GL_TILED_THREADS,
                        .shared_bytes = GL_TILED_STAGES * (a.bytes + b.bytes)};
    return gl_run(device, &launch, &p);
}
