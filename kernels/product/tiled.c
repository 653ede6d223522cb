/* Plans the kernel for the large complex128 products at which cuBLAS is slow. */
#include "device/tile.h"
#include "product/problem.h"

static const gl_kernel TILED = {"product_tiled", "product/tiled.cu",
                                "SCALED CONJ_A CONJ_B A_BY_COLUMNS A_PITCH B_BY_COLUMNS B_PITCH",
                                NULL};

/* Tiles that would leave the last wave part empty are divided along the summed index. Returns the
 * time of all the waves, in steps of that index. */
static double divide_last_wave(gl_tiled_arguments *p, int64_t tiles, int64_t places) {
    enum { MOST_PARTS = 8, MOST_WAVES = 4, BLOCK_COST = 24, PART_COST = 4 };
    int64_t length = p->a.columns, left = tiles % places, least = left ? length + BLOCK_COST : 0;
    p->parts = 1;
    for (int parts = 2; parts <= MOST_PARTS && p->target.triangle == GL_PRODUCT_FULL; parts++) {
        int64_t waves = gl_ceil_div(left * parts, places);
        int64_t time =
            waves * (length / parts + BLOCK_COST + PART_COST) + (int64_t)parts * PART_COST;
        if (waves <= MOST_WAVES && time < least) {
            least = time;
            p->parts = parts;
        }
    }
    p->whole_tiles = p->parts > 1 ? tiles - left : tiles;
    int64_t full_waves = tiles / places;
    return (double)(full_waves * (length + BLOCK_COST) + least);
}

static bool has_odd_lines(const gl_stack *stack) {
    return (gl_stack_runs_along_rows(stack) ? stack->row_stride : stack->column_stride) % 2 != 0;
}

/* Except at round sizes, cuBLAS takes small tiles. They lose a quarter of the speed on lines that
 * are not aligned to 32 bytes, and an eighth in a product that lasts until the card's power limit
 * acts. `capacity` is the work that the kernel's waves have room for. */
static bool repays(const gl_product *product, double capacity) {
    enum { ROUND = 512 };
    const double least_filled = 0.7, lasting_work = 1.5e10;
    double work = gl_product_work(product);
    if (work < least_filled * capacity)
        return false;
    bool is_round = product->c.rows % ROUND == 0 && product->c.columns % ROUND == 0;
    return has_odd_lines(&product->a) || has_odd_lines(&product->b) ||
           product->triangle != GL_PRODUCT_FULL || (work > lasting_work && !is_round);
}

gl_status gl_product_in_tiles(gl_device *device, const void *problem) {
    const gl_product *product = problem;
    gl_tiled_arguments p = {.a = product->a,
                            .b_transposed = product->b,
                            .target = gl_product_target_of(product),
                            .row_tiles = gl_ceil_div(product->c.rows, GL_TILED_SIDE),
                            .column_tiles = gl_ceil_div(product->c.columns, GL_TILED_SIDE)};
    int64_t tiles = product->c.count * p.row_tiles * p.column_tiles;
    int64_t places =
        (int64_t)GL_TILED_RESIDENT_BLOCKS * gl_device_describe(device)->multiprocessors;
    double time = divide_last_wave(&p, tiles, places);
    if (!repays(product, time * (double)places * GL_TILED_SIDE * GL_TILED_SIDE))
        return gl_product_on_cublas(device, problem);
    int64_t divided_blocks = (tiles - p.whole_tiles) * p.parts;
    p.counters = gl_device_counters(device);
    gl_stack_transpose(&p.b_transposed);
    gl_tile a = gl_tile_plan(&p.a, GL_COMPLEX128, GL_TILED_SIDE, GL_TILED_DEPTH, true);
    gl_tile b = gl_tile_plan(&p.b_transposed, GL_COMPLEX128, GL_TILED_SIDE, GL_TILED_DEPTH, true);
    gl_launch launch = {&TILED,
                        GL_OPTIONS(gl_product_is_scaled(product), product->conj_a, product->conj_b,
                                   a.by_columns, a.pitch, b.by_columns, b.pitch),
                        .blocks = p.whole_tiles + divided_blocks, .threads = GL_TILED_THREADS,
                        .shared_bytes = GL_TILED_STAGES * (a.bytes + b.bytes)};
    gl_scratch scratch = {.device = device};
    gl_status status = gl_scratch_bytes(
        &scratch, divided_blocks * GL_TILED_SIDE * GL_TILED_SIDE * sizeof(gl_complex),
        &p.partial_sums);
    if (status == GL_OK)
        status = gl_run(device, &launch, &p);
    gl_scratch_release(&scratch);
    return status == GL_ERROR_MEMORY ? gl_product_on_cublas(device, problem) : status;
}
