/* The choice among the ways to run an operation. */
#pragma once

#include "runtime/runtime.h"

typedef enum {
    GL_TASK_COVARIANCE,
    GL_TASK_CROSS_COVARIANCE,
    GL_TASK_QUADFORM_OF_SHARED_ROWS,
    GL_TASK_QUADFORM,
    GL_TASK_PACKED_PRODUCT,
    GL_TASK_RECORD_PRODUCT,
    GL_TASK_PAIRED_RECORDS,
    GL_TASK_STACKED_PRODUCT,
    GL_TASK_PRODUCT,
    GL_TASK_FFT,
    GL_TASK_COUNT,
} gl_task;

/* `problem` is the task's own description of its operands. */
typedef struct {
    gl_status (*run)(gl_device *device, const void *problem);
    unsigned dtypes;
    int64_t min_order, max_order;
    unsigned needs; /* GL_FEATURE_... */
} gl_route;

/* The task's first row that fits the problem and the card, or NULL. */
const gl_route *gl_route_find(const gl_device *device, gl_task task, gl_dtype dtype, int64_t order);
