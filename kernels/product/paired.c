/* Plans the paired kernel, which serves a small result with a long sum. */
#include "product/problem.h"
#include "product/record.h"

static const gl_kernel PAIRED = {"product_paired", "product/paired.cu",
                                 "ELEMENT:dtype ROWS COLUMNS BANDS SAMPLES "
                                 "A_BY_COLUMNS A_PITCH B_BY_COLUMNS B_PITCH SHARED_BYTES",
                                 NULL};

enum { UNIT_ROWS = 16, UNIT_COLUMNS = 8, STAGES = 2, PACKET = 16 };

typedef struct {
    int dtype, rows, columns, bands, samples;
    int a_by_columns, a_pitch, b_by_columns, b_pitch, shared_bytes;
} paired_options;

int64_t gl_product_paired_order(const gl_product *product) {
    enum { LEAST_SIDE = 5, LEAST_LENGTH = 2048 };
    const gl_stack *c = &product->c;
    int64_t length = product->a.columns;
    bool in_rows = gl_stack_runs_along_rows(&product->b);
    /* The staged kernel is faster if it has nothing to pad, and its lines are aligned. */
    if (c->rows % UNIT_ROWS == 0 && c->columns % UNIT_ROWS == 0 && (in_rows || length % 2 == 0))
        return 0;
    /* The direct kernel reads a few channels as fast, if each is compact. */
    bool suits =
        gl_min(c->rows, c->columns) >= (in_rows ? 2 : LEAST_SIDE) && length >= LEAST_LENGTH;
    return suits ? gl_max(c->rows, c->columns) : 0;
}

static void lay_out(const gl_product *product, paired_options *options) {
    gl_stack a_transposed = product->a;
    gl_stack_transpose(&a_transposed);
    gl_tile a = gl_record_tile_plan(&a_transposed, product->dtype, options->samples);
    gl_tile b = gl_record_tile_plan(&product->b, product->dtype, options->samples);
    options->a_by_columns = a.by_columns;
    options->a_pitch = a.pitch;
    options->b_by_columns = b.by_columns;
    options->b_pitch = b.pitch;
    int slices = GL_PAIRED_WARPS / options->bands;
    int sum_bytes = slices * options->rows * options->columns * gl_dtype_size(product->dtype);
    options->shared_bytes =
        (int)gl_round_up(gl_max(STAGES * (a.bytes + b.bytes), sum_bytes), PACKET);
}

/* The bands are as few as the registers allow. Heavy arithmetic gets longer tiles, if they fit,
 * since it stops while a tile's copies are started. */
static paired_options choose_options(const gl_product *product, int shared_bytes) {
    enum { MOST_UNITS = 18, LEAST_LINE = 512, TILE_BYTES = 32 << 10 };
    int parts = gl_dtype_is_complex(product->dtype) ? 2 : 1;
    paired_options options = {product->dtype, (int)product->c.rows, (int)product->c.columns,
                              .bands = 1};
    int64_t down = gl_ceil_div((int64_t)options.rows * parts, UNIT_ROWS);
    int64_t across = gl_ceil_div((int64_t)options.columns * parts, UNIT_COLUMNS);
    while (gl_ceil_div(down, options.bands) * across > MOST_UNITS)
        options.bands *= 2;
    int line = LEAST_LINE;
    while (2 * line * (options.rows + options.columns) <= TILE_BYTES)
        line *= 2;
    options.samples = line / gl_dtype_size(product->dtype);
    paired_options longer = options;
    longer.samples *= 2;
    lay_out(product, &options);
    lay_out(product, &longer);
    bool fits = GL_PAIRED_BLOCKS * (longer.shared_bytes + GL_RESERVED_SHARED_BYTES) <= shared_bytes;
    return options.bands > 1 && fits ? longer : options;
}

static gl_status run_parts(gl_device *device, const void *context, const gl_product *product,
                           int parts) {
    const paired_options *options = context;
    gl_launch launch = {&PAIRED,
                        options,
                        sizeof *options,
                        .blocks = product->c.count * parts,
                        .threads = GL_PAIRED_WARPS * GL_WARP,
                        .shared_bytes = options->shared_bytes};
    gl_paired_arguments arguments = {product->a, product->b,      gl_product_target_of(product),
                                     parts,      product->conj_a, product->conj_b};
    gl_stack_transpose(&arguments.a_transposed);
    return gl_run(device, &launch, &arguments);
}

/* A few members share one wave of blocks. More take several, so that the last leaves little of the
 * card idle. */
static int64_t parts_to_fill(const gl_device_info *card, int64_t count) {
    enum { FEW = 32, WAVES = 4 };
    int64_t resident = (int64_t)GL_PAIRED_BLOCKS * card->multiprocessors;
    return count <= FEW ? resident / count : gl_ceil_div(WAVES * resident, count);
}

gl_status gl_product_paired(gl_device *device, const void *problem) {
    enum { LEAST_TILES = 2 }; /* of a part */
    gl_product product = *(const gl_product *)problem;
    if (product.c.rows < product.c.columns)
        gl_product_transpose(&product);
    const gl_device_info *card = gl_device_describe(device);
    paired_options options = choose_options(&product, card->shared_bytes);
    if (options.shared_bytes > card->shared_bytes)
        return gl_product_in_stages(device, problem);
    int64_t parts = gl_min(product.a.columns / options.samples / LEAST_TILES,
                           parts_to_fill(card, product.c.count));
    return gl_product_in_parts(device, &product, (int)gl_max(parts, 1), run_parts, &options);
}
