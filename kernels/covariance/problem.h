/* One covariance, and how a kernel's blocks share it. */
#pragma once

#include "covariance/arguments.h"
#include "runtime/runtime.h"

typedef struct {
    gl_dtype dtype, result;
    bool adjusted, hermitian, cross;
    gl_covariance_arguments arguments;
} gl_covariance_problem;

typedef enum {
    GL_COVARIANCE_PLAIN,
    GL_COVARIANCE_TENSOR,
    GL_COVARIANCE_SPLIT
} gl_covariance_kernel;

typedef struct {
    gl_covariance_kernel kernel;
    int threads, blocks;         /* `blocks` on a multiprocessor, which sets the registers */
    int most_slice_blocks;       /* on a multiprocessor, of a long sum; 0 for all that fit */
    int pieces, slots;           /* see piece.cuh */
    int thin_pieces;             /* see panels.cuh */
    int copies;                  /* of the sums, within a block */
    int stages;                  /* tiles in shared memory */
    int tile_rows, tile_columns; /* without `tile_columns`, a tile's bytes decide them */
    int cell, side_rows;         /* see panels.cuh */
    int patches, left_rows;      /* see patches.cuh */
} gl_covariance_shape;

gl_status gl_covariance_launch(gl_device *device, const gl_covariance_problem *problem,
                               gl_covariance_shape shape);
