/* One product, and the ways to run it. */
#pragma once

#include <stdlib.h>

#include "product/arguments.h"
#include "runtime/runtime.h"

/* c = alpha a b + beta c, on stacks with the same leading axes. */
typedef struct {
    gl_stack a, b, c;
    bool conj_a, conj_b;
    gl_complex alpha, beta;
    gl_dtype dtype, sum_dtype, c_dtype;
    int triangle; /* GL_PRODUCT_... */
} gl_product;

static inline bool gl_complex_equals(gl_complex z, double real) {
    return z.re == real && z.im == 0;
}

/* Whether the sums need more than storing. */
static inline bool gl_product_is_scaled(const gl_product *product) {
    return !gl_complex_equals(product->alpha, 1) || !gl_complex_equals(product->beta, 0) ||
           product->triangle != GL_PRODUCT_FULL;
}

static inline void gl_stack_transpose(gl_stack *stack) {
    gl_stack before = *stack;
    stack->rows = before.columns;
    stack->columns = before.rows;
    stack->row_stride = before.column_stride;
    stack->column_stride = before.row_stride;
}

/* Whether a row's elements are closer together than a column's. */
static inline bool gl_stack_runs_along_rows(const gl_stack *stack) {
    return stack->rows == 1 ||
           (stack->columns > 1 && llabs(stack->column_stride) <= llabs(stack->row_stride));
}

/* The length of the fewest equal pieces, of at most `limit`, that cover `length`. */
static inline int gl_even_piece(int64_t length, int limit) {
    return (int)gl_ceil_div(length, gl_ceil_div(length, limit));
}

/* Rewrites the product as c^T = b^T a^T. */
void gl_product_transpose(gl_product *product);
gl_product_target gl_product_target_of(const gl_product *product);
/* The same operands' plain sums, whole and in sum_dtype. The caller says where they go. */
gl_product gl_product_unscaled(const gl_product *product);

gl_status gl_product_check_shapes(const char *name, const gl_view *a, const gl_view *b,
                                  const gl_view *c);
/* Runs `settings` on these views, by the best route: its own stacks, flags and dtypes are ignored,
 * except for sum_dtype. */
gl_status gl_product_of_views(gl_device *device, const gl_product *settings, const gl_view *a,
                              const gl_view *b, const gl_view *c);

/* The routes. Each takes a gl_product that has no empty axis. */
gl_status gl_product_on_threads(gl_device *device, const void *problem);
gl_status gl_product_on_tensor_cores(gl_device *device, const void *problem);
gl_status gl_product_by_entries(gl_device *device, const void *problem);
gl_status gl_product_in_stages(gl_device *device, const void *problem);
gl_status gl_product_streamed(gl_device *device, const void *problem);
gl_status gl_product_paired(gl_device *device, const void *problem);
gl_status gl_product_packed(gl_device *device, const void *problem);
gl_status gl_product_by_halves(gl_device *device, const void *problem);
gl_status gl_product_by_digits(gl_device *device, const void *problem);
gl_status gl_product_in_tiles(gl_device *device, const void *problem);
gl_status gl_product_padded(gl_device *device, const void *problem);
gl_status gl_product_on_cublas(gl_device *device, const void *problem);

/* The order by which these routes are found, or 0 if the layout does not suit them. They need
 * one dtype throughout, and one leading axis. */
int64_t gl_product_packed_order(const gl_product *given);
int64_t gl_product_streamed_order(const gl_product *given);
int64_t gl_product_paired_order(const gl_product *product);

/* Room for `parts` dense results in sum_dtype. `sums` describes the first. */
gl_status gl_product_reserve_sums(gl_scratch *scratch, const gl_product *product, int parts,
                                  gl_stack *sums);
/* Adds those results up, and stores the total in c as the product says. `parts` may be 0. */
gl_status gl_product_finish(gl_device *device, const gl_product *product, const void *sums,
                            int parts);

typedef gl_status (*gl_parts_runner)(gl_device *device, const void *context,
                                     const gl_product *product, int parts);
/* Has `run` deal the summed index out among `parts` dense results, and finishes them. With fewer
 * than two parts, `run` gets the product itself. */
gl_status gl_product_in_parts(gl_device *device, const gl_product *product, int parts,
                              gl_parts_runner run, const void *context);

/* Presents a product as products of single matrices, each with a sum of at most `longest_sum` steps
 * and a result that runs along its rows. A member's later pieces have a beta of 1. */
gl_status gl_product_in_pieces(gl_device *device, const gl_product *product, int64_t longest_sum,
                               gl_status (*multiply)(gl_device *, const gl_product *));

/* ---- Plans, which touch no device */

typedef struct {
    gl_product product; /* perhaps transposed */
    gl_patch_layout layout;
    bool tensor;
    int threads;
    int rows, columns; /* of one thread's sums */
    int depth;         /* steps of the summed index that are loaded together */
    int64_t blocks;    /* of one part */
    int most_parts;    /* that the summed index is long enough to pay for */
} gl_direct_plan;

/* Below this many multiplications, a product's time is that of its launch. */
enum { GL_SMALL_PRODUCT = 1 << 20 };

static inline double gl_product_work(const gl_product *product) {
    return (double)(product->c.count * product->c.rows * product->c.columns) *
           (double)product->a.columns;
}

void gl_plan_on_threads(const gl_product *product, int multiprocessors, gl_direct_plan *plan);
void gl_plan_on_tensor_cores(const gl_product *product, int multiprocessors, gl_direct_plan *plan);

/* How cuBLAS reads one matrix. `leading` is 0 if it cannot, so that the matrix must be copied. */
typedef struct {
    int operation; /* GL_CUBLAS_OP_... */
    int64_t leading;
} gl_gemm_operand;

typedef struct {
    gl_product product; /* transposed unless c is column-major, as cuBLAS's matrices are */
    gl_gemm_operand a, b, c;
} gl_gemm_plan;

void gl_plan_gemm(const gl_product *product, gl_gemm_plan *plan);
