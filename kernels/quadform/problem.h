/* The routes of gl_quadform and gl_squared_norms. Each takes a problem with at least one row. */
#pragma once

#include "runtime/runtime.h"

/* No route holds a larger temporary. */
enum { GL_QUADFORM_SCRATCH_BYTES = 64 << 20 };

typedef struct {
    gl_view s, k, q; /* [..., rows, order], [..., order, columns] and [..., rows, 1] */
    bool
        norms; /* for gl_squared_norms. Only the general route takes more columns than the order. */
} gl_quadform_problem;

/* Cuts the first axis that is longer than 1, for a route that would need `bytes` for the whole. */
gl_status gl_quadform_in_parts(gl_device *device, const gl_quadform_problem *whole, int64_t bytes,
                               gl_status (*route)(gl_device *device, const void *problem));

gl_status gl_quadform_general(gl_device *device, const void *operands);
gl_status gl_quadform_rows(gl_device *device, const void *problem);
gl_status gl_quadform_groups(gl_device *device, const void *operands);
gl_status gl_quadform_tensor(gl_device *device, const void *operands);

/* These routes need one S that is shared by enough K to fill the card. */
bool gl_quadform_suits_outer(const gl_device *device, const gl_quadform_problem *problem);
gl_status gl_quadform_outer(gl_device *device, const void *problem);
gl_status gl_quadform_outer_blocks(gl_device *device, const void *problem);
gl_status gl_quadform_outer_split(gl_device *device, const void *problem);
