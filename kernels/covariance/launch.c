/* Lays out a block's tiles, cuts the sums into slices, and launches the kernels. */
#include "covariance/problem.h"
#include "device/tile.h"

#define MACROS                                                                                     \
    "ELEMENT:dtype RESULT:dtype ADJUSTED HERMITIAN CROSS THREADS BLOCKS STAGES CELL SIDE_ROWS "    \
    "PIECE_PATCHES TILE_COLUMNS TILE_ROWS BY_COLUMNS PAIRED PITCH LEFT_ROWS LEFT_BY_COLUMNS "      \
    "LEFT_PAIRED LEFT_PITCH"
static const gl_kernel KERNELS[] = {
    [GL_COVARIANCE_PLAIN] = {"covariance_plain", "covariance/plain.cu", MACROS, NULL},
    [GL_COVARIANCE_TENSOR] = {"covariance_tensor", "covariance/tensor.cu", MACROS, NULL},
    [GL_COVARIANCE_SPLIT] = {"covariance_split", "covariance/split.cu", MACROS, NULL},
};
static const gl_kernel COMBINE = {"covariance_combine", "covariance/combine.cu", MACROS, NULL};

typedef struct {
    int columns;
    gl_tile right, left; /* Without `left_rows`, the first is the only one. */
    int bytes;           /* of `stages` in stages.cuh, or of `split_stage` in split.cu */
} staging;

static int weight_size(const gl_covariance_problem *problem) {
    return problem->adjusted ? gl_dtype_size(gl_dtype_real(problem->result)) : 0;
}

/* Short rows lose more by their odd ends than they gain by pairs, as long as a lone block leaves
 * room in L1 for single elements to pass through. */
static gl_tile plan_tile(const gl_stack *stack, gl_dtype dtype, gl_covariance_shape shape, int rows,
                         int columns) {
    enum { SHORT_ROW = 32 };
    bool fragments = shape.kernel != GL_COVARIANCE_PLAIN;
    gl_tile tile = gl_tile_plan(stack, dtype, rows, columns, fragments);
    /* See FLAT in samples.cuh. */
    if (fragments && rows == shape.cell && stack->rows < rows && tile.by_columns &&
        stack->row_stride == 1 && stack->column_stride == stack->rows) {
        int size = gl_dtype_size(dtype), pitch = (int)stack->rows;
        return (gl_tile){true, size == 8, pitch, (columns * pitch + (size == 8 ? 2 : 0)) * size};
    }
    bool singly = !fragments || (!tile.by_columns && columns <= SHORT_ROW && shape.blocks == 1);
    return singly ? tile : gl_tile_plan_in_pairs(stack, dtype, rows, columns);
}

static staging stage_columns(const gl_covariance_problem *problem, gl_covariance_shape shape,
                             int columns) {
    const gl_stack *x = &problem->arguments.x, *y = problem->cross ? &problem->arguments.y : x;
    staging staged = {.columns = columns};
    staged.right = plan_tile(y, problem->dtype, shape, shape.tile_rows, columns);
    if (shape.left_rows)
        staged.left = plan_tile(x, problem->dtype, shape, shape.left_rows, columns);

    int size = gl_dtype_size(problem->result), rows = shape.tile_rows + shape.left_rows;
    staged.bytes =
        shape.stages * (staged.right.bytes + staged.left.bytes + columns * weight_size(problem));
    if (shape.kernel == GL_COVARIANCE_SPLIT)
        staged.bytes += rows * (columns * size + 2 * (int)sizeof(float));
    else if (problem->adjusted)
        staged.bytes += rows * size;
    return staged;
}

/* Unless the shape says, the columns are a power of two that gives each thread 128 to 256 bytes to
 * fetch. They are halved if the card has no room for them. */
static staging plan_staging(const gl_device *device, const gl_covariance_problem *problem,
                            gl_covariance_shape shape) {
    enum { THREAD_BYTES = 128 };
    int column_bytes = shape.tile_rows * gl_dtype_size(problem->dtype) + weight_size(problem);
    int columns = 8;
    while (columns * column_bytes < shape.threads * THREAD_BYTES)
        columns *= 2;
    staging staged =
        stage_columns(problem, shape, shape.tile_columns ? shape.tile_columns : columns);
    return staged.bytes <= gl_device_describe(device)->shared_bytes
               ? staged
               : stage_columns(problem, shape, staged.columns / 2);
}

/* Shares each piece among enough blocks to fill the card, if that repays combining their sums. A
 * thin piece has half the products but most of the copies, and gets two thirds as many. */
static gl_status count_slices(gl_device *device, const gl_launch *launch, gl_covariance_shape shape,
                              int tile_columns, gl_covariance_arguments *arguments) {
    enum { MIN_SLICE_TILES = 4 };
    int64_t tiles = gl_ceil_div(arguments->x.columns, tile_columns);
    int resident = 0;
    if (tiles > MIN_SLICE_TILES)
        GL_TRY(gl_resident_blocks(device, launch, &resident));
    int most = shape.most_slice_blocks
                   ? shape.most_slice_blocks * gl_device_describe(device)->multiprocessors
                   : GL_COUNTERS;
    int64_t thirds = arguments->x.count * (3 * shape.pieces - shape.thin_pieces);
    int64_t room = 3 * gl_min(resident, most) / thirds;
    arguments->slices = (int)gl_max(1, gl_min(room, gl_ceil_div(tiles, MIN_SLICE_TILES)));
    arguments->thin_slices = (int)gl_max(1, 2 * arguments->slices / 3);
    arguments->slice_columns =
        gl_round_up(gl_ceil_div(arguments->x.columns, arguments->slices), GL_COVARIANCE_STEP);
    return GL_OK;
}

/* Teams grow until each thread has one round of loads, or there are threads enough. */
static gl_status combine_slices(gl_device *device, gl_launch launch, int slots,
                                gl_covariance_arguments *arguments) {
    enum { THREADS = GL_COVARIANCE_COMBINE_THREADS, ENOUGH_THREADS = 1 << 17 };
    int64_t pieces = launch.blocks / arguments->slices;
    arguments->team = 1;
    while (arguments->team < THREADS && pieces * slots * arguments->team < ENOUGH_THREADS &&
           arguments->team * GL_COVARIANCE_COMBINE_LOADS < arguments->slices)
        arguments->team *= 2;
    launch.kernel = &COMBINE;
    launch.blocks = pieces * gl_ceil_div(slots, THREADS / arguments->team);
    launch.threads = THREADS;
    launch.shared_bytes = 0;
    return gl_run(device, &launch, arguments);
}

gl_status gl_covariance_launch(gl_device *device, const gl_covariance_problem *problem,
                               gl_covariance_shape shape) {
    enum { FEW_SLICES = 64 };
    gl_covariance_arguments arguments = problem->arguments;
    int size = gl_dtype_size(problem->result), piece_bytes = shape.slots * size;
    staging staged = plan_staging(device, problem, shape);
    gl_tile right = staged.right, left = staged.left;
    gl_launch launch = {
        &KERNELS[shape.kernel],
        GL_OPTIONS(problem->dtype, problem->result, problem->adjusted, problem->hermitian,
                   problem->cross, shape.threads, shape.blocks, shape.stages, shape.cell,
                   shape.side_rows, shape.patches, staged.columns, shape.tile_rows,
                   right.by_columns, right.in_pairs, right.pitch, shape.left_rows, left.by_columns,
                   left.in_pairs, left.pitch),
        .threads = shape.threads,
        .shared_bytes = (int)gl_max(staged.bytes, shape.copies * (piece_bytes + size))};

    GL_TRY(count_slices(device, &launch, shape, staged.columns, &arguments));
    arguments.pieces = shape.pieces;
    bool few =
        arguments.slices <= gl_max(1, gl_min(GL_COVARIANCE_FEW_BYTES / piece_bytes, FEW_SLICES));
    arguments.counters = few ? gl_device_counters(device) : NULL;
    launch.blocks = arguments.x.count * shape.pieces * arguments.slices;

    gl_scratch scratch = {.device = device};
    gl_status status = GL_OK;
    if (arguments.slices > 1)
        status = gl_scratch_bytes(&scratch, launch.blocks * piece_bytes, &arguments.partials);
    if (status == GL_OK)
        status = gl_run(device, &launch, &arguments);
    if (status == GL_OK && !few)
        status = combine_slices(device, launch, shape.slots, &arguments);
    gl_scratch_release(&scratch);
    return status;
}
