/* What the planners of gl_quadform pass to its kernels. */
#pragma once

#include "device/arguments.h"

/* A warp takes this many rows of S at a time: see outer.cuh. */
enum { GL_QUADFORM_OUTER_WARP_ROWS = 16 };

/* The steps that the first `height` rows of K make: see outer.cuh. */
#define GL_QUADFORM_OUTER_STEPS(height, parts)                                                     \
    ((height) + (parts) * ((height) / 4) * (2 * ((height) / 4 - 1) + (height) % 4))

/* A panel of K: see panel.cuh. */
enum { GL_QUADFORM_PANEL_SIDE = 64, GL_QUADFORM_PANEL_BYTES = 17 << 10 };

typedef struct {
    gl_stack s, k, q; /* q has one column */
    void *packed;
    int team; /* the blocks that share a member; in quadform_direct, the lanes that share a row */
    int conj_k;
} gl_quadform_arguments;
