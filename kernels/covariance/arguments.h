/* What the planner of gl_covariance passes to its kernels. */
#pragma once

#include "device/arguments.h"

/* In double precision and above one panel of rows, the lower triangle is cut into pieces: squares
 * of a few panels on the diagonal, and below them rectangles as wide and half as high. */
enum { GL_COVARIANCE_PANEL = 32 };

/* In split precision the result is cut into square patches, and a piece is a run of those. A slice
 * is a whole number of steps along the rows. */
enum { GL_COVARIANCE_PATCH = 16, GL_COVARIANCE_STEP = 16 };

/* The most partial sums of a piece that one block adds up. */
enum { GL_COVARIANCE_FEW_BYTES = 64 << 10 };

/* A block of covariance_combine, and the loads that each thread has in flight. */
enum { GL_COVARIANCE_COMBINE_THREADS = 256, GL_COVARIANCE_COMBINE_LOADS = 8 };

typedef struct {
    gl_stack x, y, c;          /* `y` only for a cross-covariance */
    gl_stack centres, weights; /* a column and a row, each without data if it is absent */
    double alpha_re, alpha_im, beta_re, beta_im;
    /* Each piece of each member is summed by `slices` blocks, or by `thin_slices`. If they are
     * several, they leave their sums in `partials`. The last to arrive at its counter adds them or,
     * without `counters`, covariance_combine does, with a `team` of threads for each sum. */
    void *partials;
    unsigned *counters;
    int pieces, slices, thin_slices, team;
    int64_t slice_columns;  /* in split precision, where they are adjacent */
    int conj, conj_centres; /* use the conjugate of the product, and of the centres */
    int store_upper, store_lower;
} gl_covariance_arguments;
