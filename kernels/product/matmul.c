/* The matrix product's entry point, which finds its route. */
#include "covariance/covariance.h"
#include "covariance/sequel.h"
#include "product/problem.h"
#include "routes.h"

enum {
    /* Up to this many multiplications, the cost of calling cuBLAS outweighs its faster kernels. */
    MEDIUM_PRODUCT = 1 << 24,
    MEDIUM_ORDER = 8,
    DOZENS = 64,
};

/* A product's order is its shortest side, which bounds its arithmetic per byte. One with little
 * work counts as thin whatever its shape. A side of dozens between two long ones counts up to
 * double, since that leaves one large operand to move, not two. */
static int64_t order_of(const gl_product *product) {
    int64_t m = product->c.rows, n = product->c.columns, k = product->a.columns;
    int64_t shortest = gl_min(k, gl_min(m, n));
    double work = gl_product_work(product);
    if (work <= GL_SMALL_PRODUCT)
        return 1;
    if (work <= MEDIUM_PRODUCT || shortest <= MEDIUM_ORDER)
        return gl_min(shortest, MEDIUM_ORDER);
    double work_per_element = 1 / (1 / (double)m + 1 / (double)n + 1 / (double)k);
    return shortest > DOZENS ? shortest : gl_max(shortest, (int64_t)(2 * work_per_element));
}

/* Whether it has the shape of a cross-covariance of dozens of channels, and no special result. */
static bool is_long_sum(const gl_product *product, int64_t longer_side) {
    enum { LEAST_SIDE = 33, LEAST_LENGTH = 1024, LENGTH_PER_SIDE = 16 };
    return gl_min(product->c.rows, product->c.columns) >= LEAST_SIDE &&
           product->a.columns >= gl_max(LEAST_LENGTH, LENGTH_PER_SIDE * longer_side) &&
           product->triangle == GL_PRODUCT_FULL && product->sum_dtype == product->dtype &&
           product->c_dtype == product->dtype;
}

/* The kernel for this particular layout of a large stack with one leading axis, or NULL. */
static const gl_route *special_route_of(const gl_device *device, const gl_product *product,
                                        int64_t order) {
    const gl_route *route = NULL;
    gl_dtype dtype = product->dtype;
    if (product->sum_dtype == dtype && product->c_dtype == dtype) {
        route =
            gl_route_find(device, GL_TASK_PACKED_PRODUCT, dtype, gl_product_packed_order(product));
        bool large = gl_product_work(product) > MEDIUM_PRODUCT;
        if (!route && large)
            route = gl_route_find(device, GL_TASK_RECORD_PRODUCT, dtype,
                                  gl_product_streamed_order(product));
        if (!route && large)
            route = gl_route_find(device, GL_TASK_PAIRED_RECORDS, dtype,
                                  gl_product_paired_order(product));
    }
    int64_t longest = gl_max(product->a.columns, gl_max(product->c.rows, product->c.columns));
    return route || order == 1 ? route
                               : gl_route_find(device, GL_TASK_STACKED_PRODUCT, dtype, longest);
}

static const gl_route *route_of(const gl_device *device, const gl_product *product) {
    const gl_route *route = NULL;
    int64_t order = order_of(product);
    int64_t longer_side = gl_max(product->c.rows, product->c.columns);
    if (order > MEDIUM_ORDER && is_long_sum(product, longer_side))
        route = gl_route_find(device, GL_TASK_CROSS_COVARIANCE, product->dtype, longer_side);
    else if (gl_product_work(product) > GL_SMALL_PRODUCT &&
             product->c.inner_count == product->c.count)
        route = special_route_of(device, product, order);
    return route ? route : gl_route_find(device, GL_TASK_PRODUCT, product->dtype, order);
}

void gl_product_transpose(gl_product *product) {
    gl_stack a = product->a;
    bool conj_a = product->conj_a;
    product->a = product->b;
    product->conj_a = product->conj_b;
    product->b = a;
    product->conj_b = conj_a;
    product->triangle = -product->triangle;
    gl_stack_transpose(&product->a);
    gl_stack_transpose(&product->b);
    gl_stack_transpose(&product->c);
}

static bool rows_continue_in_next_member(const gl_stack *stack) {
    return stack->rows == 1 || stack->inner_stride == stack->rows * stack->row_stride;
}

static void drop_inner_axis(gl_stack *stack) {
    stack->count = stack->inner_count = stack->count / stack->inner_count;
    stack->inner_stride = stack->outer_stride;
}

static void join_rows_of_members(gl_stack *stack) {
    if (stack->rows == 1)
        stack->row_stride = stack->inner_stride;
    stack->rows *= stack->inner_count;
    drop_inner_axis(stack);
}

/* Members that share one `b` are a single taller product, where the strides allow. */
static void join_members_sharing_b(gl_product *product) {
    if (product->b.inner_count > 1 && product->b.inner_stride == 0 &&
        rows_continue_in_next_member(&product->a) && rows_continue_in_next_member(&product->c)) {
        join_rows_of_members(&product->a);
        join_rows_of_members(&product->c);
        drop_inner_axis(&product->b);
    }
}

typedef struct {
    gl_device *device;
    gl_product product;
} product_call;

static gl_status multiply_stacks(void *context, int64_t first, const gl_stack *stacks) {
    (void)first;
    const product_call *call = context;
    gl_product product = call->product;
    product.a = stacks[0];
    product.b = stacks[1];
    product.c = stacks[2];
    if (product.a.columns == 0 || gl_complex_equals(product.alpha, 0)) {
        product.alpha = (gl_complex){1, 0};
        return gl_product_finish(call->device, &product, NULL, 0);
    }
    if (product.c.count > 1 && product.triangle == GL_PRODUCT_FULL) {
        for (int side = 0; side < 2; side++) {
            join_members_sharing_b(&product);
            gl_product_transpose(&product);
        }
    }
    return route_of(call->device, &product)->run(call->device, &product);
}

gl_status gl_product_of_views(gl_device *device, const gl_product *settings, const gl_view *a,
                              const gl_view *b, const gl_view *c) {
    if (gl_view_size(c) == 0)
        return GL_OK;
    product_call call = {device, *settings};
    call.product.dtype = a->dtype;
    call.product.c_dtype = c->dtype;
    call.product.conj_a = a->conj && gl_dtype_is_complex(a->dtype);
    call.product.conj_b = b->conj && gl_dtype_is_complex(b->dtype);
    return gl_for_each_stack(3, (const gl_view *[]){a, b, c}, multiply_stacks, &call);
}

static bool shapes_agree(const gl_view *a, const gl_view *b, const gl_view *c) {
    int row = c->ndim - 2, column = c->ndim - 1;
    if (row < 0 || a->ndim != c->ndim || b->ndim != c->ndim)
        return false;
    for (int axis = 0; axis < row; axis++)
        if (a->shape[axis] != c->shape[axis] || b->shape[axis] != c->shape[axis])
            return false;
    return a->shape[row] == c->shape[row] && a->shape[column] == b->shape[row] &&
           b->shape[column] == c->shape[column];
}

gl_status gl_product_check_shapes(const char *name, const gl_view *a, const gl_view *b,
                                  const gl_view *c) {
    if (shapes_agree(a, b, c))
        return GL_OK;
    return gl_fail(GL_ERROR_VALUE,
                   "%s: the factors and the result must be [..., m, k], [..., k, n] and [..., m, "
                   "n], with the same leading axes",
                   name);
}

gl_status gl_matmul(gl_device *device, gl_complex alpha, const gl_view *a, const gl_view *b,
                    gl_complex beta, const gl_view *c) {
    gl_dtype dtype = c->dtype;
    if (a->dtype != dtype || b->dtype != dtype)
        return gl_fail(GL_ERROR_TYPE, "matmul: got %s, %s and %s, which must be one dtype",
                       gl_dtype_name(a->dtype), gl_dtype_name(b->dtype), gl_dtype_name(dtype));
    GL_TRY(gl_product_check_shapes("matmul", a, b, c));
    if (dtype < GL_FLOAT16 && !(gl_complex_equals(alpha, 1) && gl_complex_equals(beta, 0)))
        return gl_fail(GL_ERROR_VALUE, "matmul: %s takes only alpha 1 and beta 0",
                       gl_dtype_name(dtype));
    if (gl_covariance_fits(device, a, b)) {
        GL_TRY(gl_covariance_compile_sequel(device, a, b, c));
        return gl_covariance(device, alpha, a, b, beta, c, GL_COVARIANCE_FULL);
    }
    gl_product settings = {.alpha = alpha,
                           .beta = beta,
                           .sum_dtype = GL_DTYPE_BIT(dtype) & GL_HALF_DTYPES ? GL_FLOAT32 : dtype};
    return gl_product_of_views(device, &settings, a, b, c);
}
