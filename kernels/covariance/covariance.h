/* The product of a matrix with its own transpose, which reads the matrix once. */
#pragma once

#include "gpulin.h"

/* The part of a square result that is read and written, diagonal included. */
typedef enum { GL_COVARIANCE_FULL, GL_COVARIANCE_UPPER, GL_COVARIANCE_LOWER } gl_covariance_part;

/* Whether `b` is `a` with its last two axes swapped, in the same memory and with any conj flags,
 * and this card has a covariance kernel for that dtype and size. */
bool gl_covariance_fits(const gl_device *device, const gl_view *a, const gl_view *b);

/* gl_matmul on one part of `c`, for operands that gl_covariance_fits accepts. The product a b is
 * exactly Hermitian if one operand is conjugated, and exactly symmetric otherwise. */
gl_status gl_covariance(gl_device *device, gl_complex alpha, const gl_view *a, const gl_view *b,
                        gl_complex beta, const gl_view *c, gl_covariance_part part);

/* Either may be NULL. Both have the leading axes and the precision of the result. */
typedef struct {
    const gl_view *centres; /* [..., m, 1], taken from `a`, and likewise from `b` */
    const gl_view *weights; /* [..., 1, n], real, for the terms of each sum */
} gl_covariance_adjustments;

/* c = scale a b, with the adjustments made as the values are read. `c` may have double precision
 * where `a` has single, and then so has all the arithmetic. */
gl_status gl_adjusted_covariance(gl_device *device, double scale, const gl_view *a,
                                 const gl_view *b, gl_covariance_adjustments adjustments,
                                 const gl_view *c);

/* The routes. */
gl_status gl_covariance_plain(gl_device *device, const void *operands);
gl_status gl_covariance_tensor(gl_device *device, const void *operands);

/* Routes for a gl_product of two matrices with a long sum, whole and all of one complex dtype. */
gl_status gl_cross_covariance_split(gl_device *device, const void *product);
gl_status gl_cross_covariance_tensor(gl_device *device, const void *product);
