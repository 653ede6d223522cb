/* Plans the streamed kernel, which serves a small matrix times a long record. */
#include "product/problem.h"
#include "product/record.h"

static const gl_kernel STREAMED = {
    "product_streamed", "product/streamed.cu",
    "ELEMENT:dtype SPLIT SCALED CONJ_A TERMS DEPTH COLUMNS STRIP UNITS HELPERS BLOCKS "
    "CHUNK A_BY_COLUMNS A_PITCH C_BY_COLUMNS C_PITCH SHARED_BYTES",
    NULL};

enum { UNIT = 8, STRIP = 8, QUAD = 4, THREADS = GL_STREAMED_WARPS * GL_WARP };
enum { GROUP_STRIP = 32, GROUP_DEPTH = 64 }; /* for warpgroups */

typedef struct {
    int dtype, split, scaled, conj_a, terms, depth, columns;
    int strip; /* columns that are multiplied together */
    int units, helpers;
    int blocks; /* on one multiprocessor */
    int chunk;  /* strips that are stored together */
    int a_by_columns, a_pitch, c_by_columns, c_pitch, shared_bytes;
} streamed_options;

/* Makes the record `a`, with a sample in each row. */
static gl_product by_samples(const gl_product *given) {
    gl_product product = *given;
    if (product.c.columns > product.c.rows)
        gl_product_transpose(&product);
    return product;
}

int64_t gl_product_streamed_order(const gl_product *given) {
    /* A record must repay the laying out of its matrix, and all of them must fill the card. */
    enum { LEAST_SIDE = 5, DEEP = 12, LEAST_ELEMENTS = 1 << 17, LEAST_SAMPLES = 1 << 14 };
    gl_product product = by_samples(given);
    const gl_stack *c = &product.c;
    int64_t terms = product.a.columns, order = gl_max(terms, c->columns);
    bool suits = (gl_stack_runs_along_rows(c) ? c->column_stride : c->row_stride) == 1 &&
                 product.triangle == GL_PRODUCT_FULL &&
                 gl_min(terms, c->columns) >= (terms >= DEEP ? 2 : LEAST_SIDE) &&
                 c->rows * order >= LEAST_ELEMENTS && c->count * c->rows >= LEAST_SAMPLES;
    return suits ? order : 0;
}

static int samples_of(const streamed_options *options) {
    return GL_STREAMED_WARPS * options->units * UNIT;
}

static int strips_of(const streamed_options *options) {
    return (int)gl_ceil_div(options->columns, options->strip);
}

/* The bytes of a column of b in shared memory. */
static int column_bytes(const streamed_options *options) {
    enum { SPLIT_STEP = 16, SCALES = sizeof(float) * 2 };
    int size = gl_dtype_size(options->dtype);
    return options->split ? (int)gl_round_up(options->depth, SPLIT_STEP) * size + SCALES
                          : options->depth * size;
}

static void lay_out(const gl_product *product, streamed_options *options) {
    enum { TICKET = 16 };
    int samples = samples_of(options), padded = strips_of(options) * options->strip;
    int staged = options->helpers ? padded : options->chunk * options->strip;
    gl_tile a = gl_record_tile_plan(&product->a, product->dtype, samples);
    gl_tile c = gl_tile_plan(&product->c, product->dtype, samples, staged, true);
    options->a_by_columns = a.by_columns;
    options->a_pitch = a.pitch;
    options->c_by_columns = c.by_columns;
    options->c_pitch = c.pitch;
    options->shared_bytes = padded * column_bytes(options) + a.bytes + c.bytes + TICKET;
}

/* A spill costs more than a block gains, since shared memory leaves L1 little room for it. */
static int blocks_without_spills(const streamed_options *options) {
    enum { REGISTER_FILE = 65536, MOST_BLOCKS = 4, OTHERS = 44, FRAGMENTS_AHEAD = 4 };
    int words = gl_dtype_size(options->dtype) / (int)sizeof(float);
    int items = options->depth / QUAD + (gl_dtype_is_complex(options->dtype) ? 4 : 2);
    int registers =
        (options->units * items + (options->split ? 0 : FRAGMENTS_AHEAD)) * words + OTHERS;
    return (int)gl_min(REGISTER_FILE / THREADS / registers, MOST_BLOCKS);
}

/* Finds the most blocks that fit, perhaps none, and then the largest chunk. A tile of rows is
 * stored whole. */
static void fit(const gl_product *product, int shared_bytes, streamed_options *options) {
    int strips = strips_of(options);
    int most_chunks = gl_stack_runs_along_rows(&product->c) ? 1 : strips;
    for (options->blocks = blocks_without_spills(options); options->blocks > 0; options->blocks--)
        for (int chunks = 1; chunks <= most_chunks; chunks++) {
            options->chunk = (int)gl_ceil_div(strips, chunks);
            lay_out(product, options);
            if (options->blocks * (options->shared_bytes + GL_RESERVED_SHARED_BYTES) <=
                shared_bytes + GL_RESERVED_SHARED_BYTES)
                return;
        }
}

/* Changes to one block with helpers, if the arithmetic is heavy and a whole tile of c has room. */
static bool fit_with_helpers(const gl_product *product, const gl_device_info *card,
                             streamed_options *options) {
    enum { HELPERS = 4, LEAST_SPLIT_SIDE = 49, LEAST_DOUBLE_SIDE = 41 };
    bool split = options->split;
    if (!gl_dtype_is_complex(product->dtype) || gl_stack_runs_along_rows(&product->c) ||
        gl_min(options->terms, options->columns) < (split ? LEAST_SPLIT_SIDE : LEAST_DOUBLE_SIDE) ||
        (split && !(card->features & GL_FEATURE_GROUP_MMA)))
        return false;
    streamed_options helped = *options;
    helped.depth = split ? GROUP_DEPTH : options->depth;
    helped.strip = split ? GROUP_STRIP : STRIP;
    helped.units = split ? 2 : 1;
    helped.helpers = HELPERS;
    helped.blocks = 1;
    helped.chunk = (strips_of(&helped) + 1) / 2;
    lay_out(product, &helped);
    if (helped.shared_bytes > card->shared_bytes)
        return false;
    *options = helped;
    return true;
}

/* Memory is fastest in lines of a kilobyte or two. Split arithmetic needs a second block to hide
 * its barriers, even at the price of half the samples. */
static streamed_options choose_options(const gl_product *product, const gl_device_info *card) {
    enum { SMALL_ORDER = 16 };
    bool split = GL_DTYPE_BIT(product->dtype) & GL_SINGLE_DTYPES;
    int terms = (int)product->a.columns, columns = (int)product->c.columns;
    bool light = product->dtype == GL_FLOAT32 || (split && gl_max(terms, columns) <= SMALL_ORDER);
    streamed_options options = {
        product->dtype,  split, gl_product_is_scaled(product),
        product->conj_a, terms, (int)gl_round_up(terms, split ? 2 * QUAD : QUAD),
        columns,         STRIP, .units = light ? 4 : 2};
    if (fit_with_helpers(product, card, &options))
        return options;
    fit(product, card->shared_bytes, &options);
    if (options.blocks >= (split ? 2 : 1))
        return options;
    streamed_options halved = options;
    halved.units /= 2;
    fit(product, card->shared_bytes, &halved);
    return halved.blocks > options.blocks ? halved : options;
}

gl_status gl_product_streamed(gl_device *device, const void *problem) {
    enum {
        WAVES = 4
    }; /* of a stack's blocks, so that the last one leaves little of the card idle */
    gl_product product = by_samples(problem);
    streamed_options options = choose_options(&product, gl_device_describe(device));
    if (options.blocks == 0)
        return gl_product_on_cublas(device, problem);
    gl_launch launch = {&STREAMED, &options, sizeof options,
                        .threads = THREADS + options.helpers * GL_WARP,
                        .shared_bytes = options.shared_bytes};
    int resident;
    GL_TRY(gl_resident_blocks(device, &launch, &resident));
    int64_t count = product.c.count, tiles = gl_ceil_div(product.c.rows, samples_of(&options));
    int64_t parts = gl_min(gl_min(tiles, resident), gl_ceil_div((int64_t)WAVES * resident, count));
    gl_streamed_arguments arguments = {.a = product.a,
                                       .b = product.b,
                                       .target = gl_product_target_of(&product),
                                       .counters = gl_device_counters(device),
                                       .parts = count <= GL_COUNTERS ? parts : 1,
                                       .tiles = tiles,
                                       .conj_b = product.conj_b};
    launch.blocks = arguments.parts * count;
    return gl_run(device, &launch, &arguments);
}
