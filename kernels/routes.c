/* Which kernel takes which problem, as measured on an H100. For the orders of the fused solvers,
 * which follow from their teams' shapes, see linalg/shapes.c. */
#include "routes.h"

#include "covariance/covariance.h"
#include "product/problem.h"
#include "quadform/problem.h"
#include "signal/signal.h"

enum {
    F32 = GL_DTYPE_BIT(GL_FLOAT32),
    F64 = GL_DTYPE_BIT(GL_FLOAT64),
    C64 = GL_DTYPE_BIT(GL_COMPLEX64),
    C128 = GL_DTYPE_BIT(GL_COMPLEX128),
    INTEGER = GL_DTYPE_BIT(GL_FLOAT16) - 1,
    HALF = GL_HALF_DTYPES,
    SINGLE = GL_SINGLE_DTYPES,
    DOUBLE = GL_DOUBLE_DTYPES,
    REAL = GL_REAL_DTYPES,
    BLAS = GL_BLAS_DTYPES,
    ALL = GL_DTYPE_BIT(GL_DTYPE_COUNT) - 1,
};

enum {
    FUSED = GL_FEATURE_FUSED,
    MMA = GL_FEATURE_MMA,
    FP64 = GL_FEATURE_FP64,
    GROUP_MMA = GL_FEATURE_GROUP_MMA,
    FP64_MMA = GL_FEATURE_FP64_MMA,
};

#define ANY INT64_MAX

// clang-format off
static const gl_route *const ROUTES[GL_TASK_COUNT] = {
    /* By the rows of X. Where none fits, it is a product like any other. */
    [GL_TASK_COVARIANCE] = (const gl_route[]){
        {gl_covariance_tensor,        BLAS,            5, 256, FUSED | FP64_MMA},
        {gl_covariance_plain,         BLAS,            1,  32, FUSED},
        {0},
    },
    /* Tried first for a product with a long sum, by the longer side of its result. */
    [GL_TASK_CROSS_COVARIANCE] = (const gl_route[]){
        {gl_cross_covariance_split,   C64,            33, 256, FUSED | FP64_MMA},
        {gl_cross_covariance_tensor,  C128,           33,  64, FUSED | FP64_MMA},
        {0},
    },
    /* Tried first where one S meets many K. Above 24, the split's long sums would err too much. */
    [GL_TASK_QUADFORM_OF_SHARED_ROWS] = (const gl_route[]){
        {gl_quadform_outer_split,     C64,            12,  24, FUSED | MMA | FP64},
        {gl_quadform_outer,           BLAS,            1,  32, FUSED | FP64_MMA},
        {gl_quadform_outer_blocks,    DOUBLE,         33, 128, FUSED | FP64_MMA},
        {gl_quadform_outer_split,     C64,             7,  24, FUSED | MMA},
        {0},
    },
    /* By the order of K. */
    [GL_TASK_QUADFORM] = (const gl_route[]){
        {gl_quadform_rows,            BLAS,            1,  12, FUSED},
        {gl_quadform_rows,            F32,            13,  28, FUSED},
        {gl_quadform_groups,          SINGLE,         16, 256, FUSED | MMA | GROUP_MMA},
        {gl_quadform_tensor,          SINGLE,         13, 256, FUSED | MMA},
        {gl_quadform_tensor,          DOUBLE,         13, 256, FUSED | FP64_MMA},
        {gl_quadform_rows,            BLAS,           13,  32, FUSED},
        {gl_quadform_general,         BLAS,            1, ANY, 0},
        {0},
    },
    /* Tried first for a large stack whose members lie end to end, by its shortest side. */
    [GL_TASK_PACKED_PRODUCT] = (const gl_route[]){
        {gl_product_packed,           REAL,            1,  15, FUSED},
        {gl_product_packed,           C64 | C128,      1,   1, FUSED},
        {gl_product_packed,           C64 | C128,      5,  15, FUSED},
        {0},
    },
    /* Next for a small matrix times a long record, by that matrix's longer side. */
    [GL_TASK_RECORD_PRODUCT] = (const gl_route[]){
        {gl_product_streamed,         SINGLE,          5,  64, FUSED | MMA},
        {gl_product_streamed,         DOUBLE,          5,  64, FUSED | FP64_MMA},
        {0},
    },
    /* Next for a small result with a long sum, by its longer side. */
    [GL_TASK_PAIRED_RECORDS] = (const gl_route[]){
        {gl_product_paired,           C128,            3,  24, FUSED | FP64_MMA},
        {gl_product_paired,           REAL | C64,      3,  32, FUSED | FP64_MMA},
        {0},
    },
    /* Next for any other large stack with one leading axis, by its longest side. */
    [GL_TASK_STACKED_PRODUCT] = (const gl_route[]){
        {gl_product_by_entries,       C128,            2,   5, FUSED},
        {gl_product_by_entries,       ALL & ~C128,     2,   7, FUSED},
        {0},
    },
    /* By order_of in matmul.c, which is roughly the shortest side. */
    [GL_TASK_PRODUCT] = (const gl_route[]){
        {gl_product_on_tensor_cores,  C64 | DOUBLE,    5,   8, FP64_MMA},
        {gl_product_in_stages,        C64,             9,  64, FP64_MMA},
        {gl_product_in_stages,        C128,            9,  56, FP64_MMA},
        {gl_product_in_stages,        REAL,            9,  32, FP64_MMA},
        {gl_product_on_threads,       BLAS,            1,  16, FUSED},
        {gl_product_on_threads,       HALF,            1,   8, FUSED},
        {gl_product_by_halves,        SINGLE,        256, ANY, GROUP_MMA},
        {gl_product_in_tiles,         C128,          128, ANY, FP64_MMA},
        {gl_product_padded,           F64,           512, ANY, FP64_MMA},
        {gl_product_padded,           HALF,           65, ANY, MMA},
        {gl_product_by_digits,        INTEGER,       128, ANY, MMA},
        {gl_product_on_cublas,        BLAS | HALF,     1, ANY, 0},
        {gl_product_on_threads,       ALL,             1, ANY, 0},
        {0},
    },
    /* By the number of axes. The short route hands the lengths that it lacks to the general one. */
    [GL_TASK_FFT] = (const gl_route[]){
        {gl_fft_short,                SINGLE,          1, ANY, FUSED},
        {gl_fft_short,                DOUBLE,          1, ANY, FUSED | FP64},
        {gl_fft_general,              BLAS,            1, ANY, 0},
        {0},
    },
};
// clang-format on

const gl_route *gl_route_find(const gl_device *device, gl_task task, gl_dtype dtype,
                              int64_t order) {
    unsigned features = gl_device_describe(device)->features;
    for (const gl_route *row = ROUTES[task]; row->run; row++)
        if (row->dtypes & GL_DTYPE_BIT(dtype) && row->min_order <= order &&
            order <= row->max_order && (row->needs & features) == row->needs)
            return row;
    return NULL;
}
