/* Shapes the direct kernel's tiles and patches so that neighbouring lanes touch neighbouring
 * memory, and so that the card has enough threads. */
#include "product/problem.h"

enum {
    WARP_BITS = 5,
    BLOCK_BITS = 7,
    SMALL_PRODUCT_BLOCK_BITS = 8, /* room for more slices, which shorten the wait */
    THREADS_PER_MULTIPROCESSOR = 2048,
    /* A round is one batch of loads, so it takes one trip to memory. */
    ROUNDS_PER_PART = 4,
    ROUNDS_WORTH_A_SECOND_LAUNCH = 12,
    /* The tensor cores multiply units of 8 x 4 by 4 x 8. */
    UNIT_SIDE = 8,
    UNIT_DEPTH = 4,
    MOST_UNITS = 4,
};

typedef enum { AXIS_ROWS, AXIS_COLUMNS, AXIS_SUMMED } product_axis;

/* The fewest bits that count `length` things, but at most `limit`. */
static int bits_for(int64_t length, int limit) {
    int bits = 0;
    while (bits < limit && (int64_t)1 << bits < length)
        bits++;
    return bits;
}

static int power_of_two_for(int64_t length, int limit) {
    return (int)gl_min(1 << bits_for(length, WARP_BITS), limit);
}

/* The axis along which most of the product's bytes are adjacent. */
static product_axis contiguous_axis(const gl_product *product) {
    enum { SUMMED_LENGTH_PER_SIDE = 4 }; /* any shorter, and adding the lanes up costs too much */
    int64_t m = product->c.rows, n = product->c.columns, k = product->a.columns;
    product_axis of_c = gl_stack_runs_along_rows(&product->c) ? AXIS_COLUMNS : AXIS_ROWS;
    if (k <= gl_min(m, n))
        return of_c;
    if (m >= n && !gl_stack_runs_along_rows(&product->a))
        return AXIS_ROWS;
    if (n >= m && n > 1 && gl_stack_runs_along_rows(&product->b))
        return AXIS_COLUMNS;
    return k >= SUMMED_LENGTH_PER_SIDE * gl_min(m, n) ? AXIS_SUMMED : of_c;
}

/* Counts the patches, then slices the summed index further while the card wants more threads.
 * `summed_lanes` lanes of one slice share each step of that index. */
static void fill_card(gl_direct_plan *plan, int multiprocessors, int block_bits, int summed_lanes) {
    gl_patch_layout *layout = &plan->layout;
    const gl_stack *c = &plan->product.c;
    int64_t k = plan->product.a.columns;
    layout->row_patches = gl_ceil_div(c->rows, (int64_t)plan->rows << layout->row.bits);
    layout->column_patches = gl_ceil_div(c->columns, (int64_t)plan->columns << layout->column.bits);
    layout->patch_count = c->count * layout->row_patches * layout->column_patches;
    /* Patches that read the same part of the larger input run together. */
    layout->rows_first = c->rows <= c->columns && c->rows <= 64 * k;

    int64_t wanted = (int64_t)multiprocessors * THREADS_PER_MULTIPROCESSOR;
    int64_t rounds = gl_ceil_div(k, (int64_t)plan->depth * summed_lanes << layout->slice.bits);
    layout->patch_bits = layout->row.bits + layout->column.bits + layout->slice.bits;
    while (layout->patch_bits < block_bits && rounds > 1 &&
           layout->patch_count << layout->patch_bits < wanted) {
        layout->slice.bits++;
        layout->patch_bits++;
        rounds = gl_ceil_div(rounds, 2);
    }
    plan->threads = 1 << block_bits;
    plan->blocks = gl_ceil_div(layout->patch_count << layout->patch_bits, plan->threads);
    bool has_room = plan->blocks * plan->threads < wanted;
    plan->most_parts = has_room && rounds >= ROUNDS_WORTH_A_SECOND_LAUNCH
                           ? (int)gl_min(rounds / ROUNDS_PER_PART, wanted)
                           : 1;
}

/* Whether it is a large matrix times a vector. */
static bool is_by_vector(const gl_direct_plan *plan) {
    return plan->columns == 1 && plan->rows > 1;
}

/* Few lanes keep many loads in flight for each, but they should read whole sectors together. */
static int64_t lanes_for_row(int64_t length) {
    enum { MOST_STEPS = 6, SECTOR_LANES = 8 };
    return gl_max(gl_ceil_div(length, MOST_STEPS), gl_min(length / 2, SECTOR_LANES));
}

/* Lanes lie along the summed index, and each holds sums of the same entries. */
static void plan_along_sum(gl_direct_plan *plan, int most_rows, int most_columns) {
    const gl_product *product = &plan->product;
    gl_patch_layout *layout = &plan->layout;
    plan->rows = power_of_two_for(product->c.rows, most_rows);
    plan->columns = power_of_two_for(product->c.columns, most_columns);
    int64_t steps_per_lane = 2 * plan->columns;
    layout->slice.bits = bits_for(product->a.columns / steps_per_lane, WARP_BITS);
    if (is_by_vector(plan))
        layout->slice.bits = bits_for(lanes_for_row(product->a.columns), WARP_BITS);
    layout->row.bits =
        bits_for(gl_ceil_div(product->c.rows, plan->rows), WARP_BITS - layout->slice.bits);
}

/* Lanes lie along a row of the result, and then down its columns. */
static void plan_along_rows(gl_direct_plan *plan, int most_rows, int most_columns, bool small) {
    enum { SECTOR_LANE_BITS = 3, NARROW = 8, WIDE = 64 };
    const gl_stack *c = &plan->product.c;
    gl_patch_layout *layout = &plan->layout;
    bool wide = c->columns >= WIDE;
    plan->columns = power_of_two_for(gl_ceil_div(c->columns, NARROW), most_columns);
    plan->rows = power_of_two_for(wide ? c->rows : gl_ceil_div(c->rows, 2), most_rows);
    layout->column.bits =
        bits_for(gl_ceil_div(c->columns, plan->columns), small ? SECTOR_LANE_BITS : WARP_BITS);
    if (!small || plan->product.a.columns <= WIDE)
        layout->row.bits =
            bits_for(gl_ceil_div(c->rows, plan->rows), WARP_BITS - layout->column.bits);
}

void gl_plan_on_threads(const gl_product *product, int multiprocessors, gl_direct_plan *plan) {
    enum { LOADED_BYTES = 256, MOST_DEPTH = 8 }; /* of one thread in one round */
    *plan = (gl_direct_plan){.product = *product};
    product_axis axis = contiguous_axis(product);
    if (axis == AXIS_ROWS || (axis == AXIS_SUMMED && product->c.rows < product->c.columns))
        gl_product_transpose(&plan->product);

    /* All small products of one dtype share one kernel, with a sum a thread. */
    bool small = gl_product_work(product) <= GL_SMALL_PRODUCT;
    int size = (int)gl_max(gl_dtype_size(product->sum_dtype), sizeof(float));
    int most_rows = small ? 1 : size == 4 && axis != AXIS_SUMMED ? 8 : 4;
    int most_columns = small ? 1 : size == 16 ? 2 : 4;
    if (axis == AXIS_SUMMED)
        plan_along_sum(plan, most_rows, most_columns);
    else
        plan_along_rows(plan, most_rows, most_columns, small);

    gl_patch_layout *layout = &plan->layout;
    int most_depth = (int)gl_min(LOADED_BYTES / (size * (plan->rows + plan->columns)), MOST_DEPTH);
    int64_t steps = small ? MOST_DEPTH : gl_ceil_div(product->a.columns, 1 << layout->slice.bits);
    plan->depth = axis == AXIS_SUMMED && is_by_vector(plan)
                      ? gl_even_piece(steps, most_depth)
                      : power_of_two_for(steps, 1 << (bits_for(most_depth + 1, WARP_BITS) - 1));
    fill_card(plan, multiprocessors, small ? SMALL_PRODUCT_BLOCK_BITS : BLOCK_BITS, 1);

    layout->column.shift = axis == AXIS_SUMMED ? layout->slice.bits : 0;
    layout->row.shift = layout->column.shift + layout->column.bits;
    layout->slice.shift = axis == AXIS_SUMMED ? 0 : layout->row.shift + layout->row.bits;
}

void gl_plan_on_tensor_cores(const gl_product *product, int multiprocessors, gl_direct_plan *plan) {
    enum {
        LOADED_BYTES = 256,
        REGISTER_BYTES = 768,
        MOST_DEPTH = 8,
        MOST_UNITS_IF_SHORT = 8,
        SHORT_SUM = 64
    };
    *plan = (gl_direct_plan){.product = *product, .tensor = true};
    bool complex = gl_dtype_is_complex(product->dtype);
    plan->product.sum_dtype = complex ? GL_COMPLEX128 : GL_FLOAT64;
    if (product->c.rows > product->c.columns)
        gl_product_transpose(&plan->product);

    const gl_stack *c = &plan->product.c;
    int64_t k = product->a.columns;
    int row_units = gl_even_piece(gl_ceil_div(c->rows, UNIT_SIDE), MOST_UNITS);
    if (!complex)
        row_units += row_units % 2; /* real units are multiplied in pairs */
    /* A short sum cannot hide its loads behind its own arithmetic, so it needs more warps. */
    int most_columns = complex && k <= SHORT_SUM
                           ? (int)gl_min(MOST_UNITS_IF_SHORT / row_units, MOST_UNITS)
                           : MOST_UNITS;
    if (gl_product_work(product) < 16.0 * GL_SMALL_PRODUCT && gl_min(c->rows, k) > SHORT_SUM)
        row_units = most_columns = 2;
    int column_units = gl_even_piece(gl_ceil_div(c->columns, UNIT_SIDE), most_columns);
    int loaded = gl_dtype_size(product->dtype) * (row_units + column_units);
    int held = 2 * gl_dtype_size(plan->product.sum_dtype) * row_units * column_units;
    int most_depth = (int)gl_min(gl_min(LOADED_BYTES, REGISTER_BYTES - held) / loaded, MOST_DEPTH);

    plan->rows = row_units;
    plan->columns = 2 * column_units;
    plan->depth = gl_even_piece(gl_ceil_div(k, UNIT_DEPTH), most_depth);
    plan->layout = (gl_patch_layout){.column = {0, 2}, .row = {2, 3}, .slice = {WARP_BITS, 0}};
    fill_card(plan, multiprocessors, BLOCK_BITS, UNIT_DEPTH);
}
