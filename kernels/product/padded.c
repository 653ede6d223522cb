/* cuBLAS has its fast real kernels only for matrices whose lines start and end on 16 bytes. A
 * large product of others runs on copies that are padded with zeros. */
#include "elementwise/program.h"
#include "product/problem.h"

/* Lines of doubles do best on 32 bytes. */
enum { ALIGNMENT = 16, PADDED_MULTIPLE = 8 };
enum { A = 0, B = 1, C = 2, OPERANDS = 3 };

/* One matrix of the product, as [outer, inner, lines, span], and its copy if it needs one. */
typedef struct {
    gl_stack *stack;
    bool by_columns, copied;
    gl_view given, padded;
} operand;

static int64_t aligned_length(gl_dtype dtype) { return ALIGNMENT / gl_dtype_size(dtype); }

static void describe(operand *x, gl_stack *stack, gl_dtype dtype) {
    x->stack = stack;
    x->by_columns = !gl_stack_runs_along_rows(stack);
    gl_stack_view(stack, dtype, &x->given);
    if (x->by_columns)
        gl_view_swap_axes(&x->given, 2, 3);
    for (int axis = 0; axis < 2; axis++)
        if (x->given.strides[axis] == 0)
            x->given.shape[axis] = 1;
}

static bool is_aligned(const gl_view *view) {
    for (int axis = 0; axis < 3; axis++)
        if (view->shape[axis] > 1 && view->strides[axis] % aligned_length(view->dtype) != 0)
            return false;
    return (uintptr_t)view->data % ALIGNMENT == 0 && view->strides[3] == 1;
}

/* Rounds up each side of the product along which some matrix lies. */
static void plan(gl_product *product, operand *operands) {
    enum { M, N, K };
    static const int AXES[OPERANDS][2] = {[A] = {M, K}, [B] = {K, N}, [C] = {M, N}};
    describe(&operands[A], &product->a, product->dtype);
    describe(&operands[B], &product->b, product->dtype);
    describe(&operands[C], &product->c, product->c_dtype);
    int64_t sides[] = {product->c.rows, product->c.columns, product->a.columns};
    for (int i = 0; i < OPERANDS; i++) {
        int64_t *span = &sides[AXES[i][!operands[i].by_columns]];
        if (*span % aligned_length(product->dtype) != 0)
            *span = gl_round_up(*span, PADDED_MULTIPLE);
    }
    if (product->triangle != GL_PRODUCT_FULL)
        sides[M] = sides[N] = gl_max(sides[M], sides[N]);
    for (int i = 0; i < OPERANDS; i++) {
        operand *x = &operands[i];
        int64_t rows = sides[AXES[i][0]], columns = sides[AXES[i][1]];
        x->copied =
            rows != x->stack->rows || columns != x->stack->columns || !is_aligned(&x->given);
        x->stack->rows = rows;
        x->stack->columns = columns;
        gl_view_assign(&x->padded, &x->given);
        x->padded.shape[2] = x->by_columns ? columns : rows;
        x->padded.shape[3] = x->by_columns ? rows : columns;
    }
}

/* Compares times in microseconds, as measured on an H100. */
static bool repays(const gl_product *product, const operand *operands) {
    const double per_copy = 4, per_byte = 1e-6;
    double saved_per_multiplication = product->dtype == GL_FLOAT64 ? 1.4e-8 : 1.1e-8;
    if (product->triangle != GL_PRODUCT_FULL)
        saved_per_multiplication /= 2;
    double cost = 0;
    for (int i = 0; i < OPERANDS; i++)
        if (operands[i].copied)
            cost += per_copy + per_byte * (double)gl_view_size(&operands[i].padded) *
                                   gl_dtype_size(operands[i].padded.dtype);
    return cost > 0 && cost < saved_per_multiplication * gl_product_work(product);
}

static void point_at_copy(operand *x) {
    const gl_view *copy = &x->padded;
    x->stack->data = copy->data;
    x->stack->outer_stride = copy->shape[0] == 1 ? 0 : copy->strides[0];
    x->stack->inner_stride = copy->shape[1] == 1 ? 0 : copy->strides[1];
    x->stack->row_stride = copy->strides[x->by_columns ? 3 : 2];
    x->stack->column_stride = copy->strides[x->by_columns ? 2 : 3];
}

static void select_given_part(const operand *x, gl_view *part) {
    gl_view_assign(part, &x->padded);
    part->shape[2] = x->given.shape[2];
    part->shape[3] = x->given.shape[3];
}

static gl_status copy_in(gl_device *device, const operand *x) {
    gl_view part;
    for (int axis = 2; axis < 4; axis++) {
        int64_t length = x->given.shape[axis];
        gl_view_assign(&part, &x->padded);
        gl_view_narrow(&part, axis, length, part.shape[axis] - length);
        GL_TRY(gl_clear(device, &part));
    }
    select_given_part(x, &part);
    return gl_copy(device, &x->given, &part);
}

static bool have_same_copy(const operand *a, const operand *b) {
    for (int axis = 0; axis < a->given.ndim; axis++)
        if (a->given.shape[axis] != b->given.shape[axis] ||
            a->given.strides[axis] != b->given.strides[axis] ||
            a->padded.shape[axis] != b->padded.shape[axis])
            return false;
    return a->given.data == b->given.data;
}

static gl_status make_copies(gl_scratch *scratch, const gl_product *product, operand *operands) {
    bool keeps_c = !gl_complex_equals(product->beta, 0) || product->triangle != GL_PRODUCT_FULL;
    for (int i = 0; i < OPERANDS; i++) {
        operand *x = &operands[i];
        if (!x->copied)
            continue;
        const operand *a = &operands[A];
        if (i == B && a->copied && have_same_copy(a, x)) {
            gl_view_assign(&x->padded, &a->padded);
        } else {
            gl_view shape;
            gl_view_assign(&shape, &x->padded);
            GL_TRY(gl_scratch_view(scratch, shape.dtype, shape.ndim, shape.shape, &x->padded));
            if (i != C || keeps_c)
                GL_TRY(copy_in(scratch->device, x));
        }
        point_at_copy(x);
    }
    return GL_OK;
}

gl_status gl_product_padded(gl_device *device, const void *problem) {
    gl_product padded = *(const gl_product *)problem;
    operand operands[OPERANDS];
    plan(&padded, operands);
    if (!repays(&padded, operands))
        return gl_product_on_cublas(device, problem);

    const operand *c = &operands[C];
    gl_scratch scratch = {.device = device};
    gl_status status = make_copies(&scratch, &padded, operands);
    bool untouched = status != GL_OK || c->copied;
    if (status == GL_OK)
        status = gl_product_on_cublas(device, &padded);
    if (status == GL_OK && c->copied) {
        gl_view part;
        select_given_part(c, &part);
        status = gl_copy(device, &part, &c->given);
    }
    gl_scratch_release(&scratch);
    return status == GL_ERROR_MEMORY && untouched ? gl_product_on_cublas(device, problem) : status;
}
