/* Plans the fused kernels of gl_quadform. */
#include "quadform/fused.h"

#include "device/tile.h"

static const gl_kernel DIRECT = {"quadform_direct", "quadform/direct.cu",
                                 "ELEMENT:dtype NORMS REAL_RESULT", NULL};
static const gl_kernel ROWS = {
    "quadform_rows", "quadform/rows.cu",
    "ELEMENT:dtype NORMS REAL_RESULT ORDER THREADS THREAD_ROWS BY_COLUMNS PITCH PACKETS", NULL};
static const gl_kernel PACK = {"quadform_pack", "quadform/pack.cu",
                               "ELEMENT:dtype NORMS REAL_RESULT DEPTH SLICES WARP_STRIPS", NULL};
static const gl_kernel TENSOR = {
    "quadform_tensor", "quadform/tensor.cu",
    "ELEMENT:dtype NORMS REAL_RESULT DEPTH SLICES WARP_ROWS WARP_STRIPS TEAMS TEAM_WARPS "
    "MIN_BLOCKS RESIDENT BY_COLUMNS PITCH",
    NULL};

enum { BLOCK_THREADS = 128, STRIP_COLUMNS = 8, WARP_ROWS = 32 };

static gl_status plan_direct(const fused_call *call, gl_quadform_arguments *arguments) {
    gl_dtype dtype = call->dtype;
    arguments->team = 1;
    while (arguments->team < gl_min(arguments->s.columns, GL_WARP))
        arguments->team *= 2;
    int64_t threads = arguments->s.count * arguments->s.rows * arguments->team;
    gl_launch launch = {&DIRECT, GL_OPTIONS(dtype, call->problem->norms, call->real_result),
                        .blocks = gl_ceil_div(threads, BLOCK_THREADS), .threads = BLOCK_THREADS};
    return gl_run(call->device, &launch, arguments);
}

static gl_status plan_rows(const fused_call *call, gl_quadform_arguments *arguments) {
    gl_dtype dtype = call->dtype;
    enum { THREAD_BYTES = 128, MAX_THREAD_ROWS = 8, TILE_BYTES = 32 << 10 };
    enum { UNPADDED_ORDER = 6, BUSY_ORDER = 7, SHORT_ORDER = 12 };
    const gl_stack *s = &arguments->s;
    int order = (int)s->columns, row_bytes = order * gl_dtype_size(dtype);
    int thread_rows = (int)gl_max(1, gl_min(THREAD_BYTES / row_bytes, MAX_THREAD_ROWS));
    /* The last blocks of a record compute while memory idles, so busy threads take less. */
    if (dtype == GL_COMPLEX64 && order >= BUSY_ORDER && s->count == 1)
        thread_rows = 1;
    bool short_members = s->count > 1 && s->rows <= 2 * GL_WARP * thread_rows;
    int threads = short_members || BLOCK_THREADS * row_bytes > TILE_BYTES ? GL_WARP : BLOCK_THREADS;
    gl_tile tile = gl_tile_plan(s, dtype, threads * thread_rows, order, false);
    /* Copying long rows word by word would be the limit, so they are padded by whole packets. Short
     * rows of packets copy fastest with no padding at all. */
    bool packets = !tile.by_columns &&
                   (dtype == GL_FLOAT32 ? order > SHORT_ORDER
                                        : dtype == GL_COMPLEX128 && order <= UNPADDED_ORDER);
    if (packets) {
        tile.pitch = order % 8 == 0 ? order + 4 : order;
        tile.bytes = threads * thread_rows * tile.pitch * gl_dtype_size(dtype);
    }
    arguments->team = (int)gl_ceil_div(s->rows, (int64_t)threads * thread_rows);
    gl_launch launch = {&ROWS,
                        GL_OPTIONS(dtype, call->problem->norms, call->real_result, order, threads,
                                   thread_rows, tile.by_columns, tile.pitch, packets),
                        .blocks = s->count * arguments->team, .threads = threads,
                        .shared_bytes = tile.bytes};
    return gl_run(call->device, &launch, arguments);
}

/* How quadform_tensor divides its work: see strip.cuh and share.cuh. */
typedef struct {
    int depth, slices, strip_bytes;
    int warp_rows, warp_strips, team_warps, block_warps;
    int resident_warps; /* that a multiprocessor should have registers for */
} tensor_shape;

/* A warp holds its slice of 32 rows in registers. */
static tensor_shape shape_split(gl_dtype dtype, int order) {
    enum { MAX_DEPTH = 72, STEP = 16, LIGHT_ROW_BYTES = 192, HEAVY_ROW_BYTES = 320 };
    int size = gl_dtype_size(dtype), slices = 1;
    while (slices * MAX_DEPTH < order)
        slices *= 2;
    int depth = (int)gl_round_up(gl_ceil_div(order, slices), STRIP_COLUMNS);
    int column_bytes = (int)gl_round_up(depth, STEP) * size + (int)sizeof(float);
    bool light = depth * size <= LIGHT_ROW_BYTES || dtype == GL_FLOAT32,
         heavy = depth * size > HEAVY_ROW_BYTES;
    return (tensor_shape){.depth = depth,
                          .slices = slices,
                          .strip_bytes = STRIP_COLUMNS * column_bytes,
                          .warp_rows = WARP_ROWS,
                          .warp_strips = 1,
                          .team_warps = slices,
                          .block_warps = heavy ? 2 : 4,
                          .resident_warps = light   ? 16
                                            : heavy ? 8
                                                    : 12};
}

/* A warp takes as many strips as it has registers for, in a number that divides the width. Once a
 * multiprocessor has room for only one tile, that is made taller, so that K is read less often. */
static tensor_shape shape_fp64(gl_dtype dtype, int order) {
    enum { FINELY_PADDED = 32, NARROW = 64, TALL_ROWS = 48 };
    enum { LIGHT_ROW_BYTES = 2048, HEAVY_ROW_BYTES = 3072 };
    int depth = (int)gl_round_up(order, order <= FINELY_PADDED ? STRIP_COLUMNS : 2 * STRIP_COLUMNS);
    int row_bytes = depth * gl_dtype_size(dtype), parts = gl_dtype_is_complex(dtype) ? 2 : 1;
    bool narrow = depth > FINELY_PADDED && depth <= NARROW, tall = row_bytes > HEAVY_ROW_BYTES;
    int strips = depth / STRIP_COLUMNS, warp_strips = parts == 2 || narrow ? 2 : 4;
    while (strips % warp_strips != 0)
        warp_strips--;
    int most_warps = tall ? 8 : narrow && parts == 1 ? 2 : 4;
    return (tensor_shape){.depth = depth,
                          .slices = 1,
                          .strip_bytes = STRIP_COLUMNS * row_bytes,
                          .warp_rows = tall ? TALL_ROWS : WARP_ROWS,
                          .warp_strips = warp_strips,
                          .team_warps = (int)gl_min(strips / warp_strips, most_warps),
                          .block_warps = 4,
                          .resident_warps = warp_strips * parts <= 2 && depth <= NARROW ? 16
                                            : row_bytes <= LIGHT_ROW_BYTES              ? 12
                                                                                        : 8};
}

static tensor_shape shape_tensor(gl_dtype dtype, int64_t order) {
    return GL_DTYPE_BIT(dtype) & GL_SINGLE_DTYPES ? shape_split(dtype, (int)order)
                                                  : shape_fp64(dtype, (int)order);
}

static int count_strips(tensor_shape shape) {
    return shape.slices * shape.slices * shape.depth / STRIP_COLUMNS;
}

static int packed_bytes(tensor_shape shape) { return count_strips(shape) * shape.strip_bytes; }

/* Each block packs a small K for itself in shared memory, and a larger one of a stack. */
static bool packs_in_block(tensor_shape shape, int64_t members) {
    enum { SMALL_DEPTH = 32, STACK_BYTES = 40 << 10 };
    return shape.depth <= SMALL_DEPTH || (members > 1 && packed_bytes(shape) <= STACK_BYTES);
}

/* The short members of a stack would leave large tiles part empty. */
static int count_teams(tensor_shape shape, const gl_stack *s) {
    enum { VERY_SHORT = 2 * WARP_ROWS, SHORT = 32 * WARP_ROWS };
    int warps = s->count == 1 || s->rows >= SHORT ? shape.block_warps
                : s->rows > VERY_SHORT            ? 2
                                                  : 1;
    return (int)gl_max(1, warps / shape.team_warps);
}

gl_status gl_quadform_run_resident(const fused_call *call, gl_launch *launch, int64_t tiles,
                                   gl_quadform_arguments *arguments) {
    int64_t count = arguments->s.count, team = tiles;
    if (count * tiles > gl_device_describe(call->device)->multiprocessors) {
        int blocks;
        GL_TRY(gl_resident_blocks(call->device, launch, &blocks));
        team = gl_min(tiles, count == 1 ? blocks : gl_ceil_div(4 * (int64_t)blocks, count));
    }
    arguments->team = (int)team;
    launch->blocks = count * team;
    return gl_run(call->device, launch, arguments);
}

static gl_status launch_tensor(const fused_call *call, tensor_shape shape,
                               gl_quadform_arguments *arguments) {
    gl_dtype dtype = call->dtype;
    const gl_stack *s = &arguments->s;
    bool resident = !arguments->packed;
    int teams = count_teams(shape, s), rows = teams * shape.warp_rows,
        warps = teams * shape.team_warps;
    int min_blocks = (int)gl_max(1, shape.resident_warps / warps);
    gl_tile tile = gl_tile_plan(s, dtype, rows, shape.slices * shape.depth, true);
    gl_launch launch = {&TENSOR,
                        GL_OPTIONS(dtype, call->problem->norms, call->real_result, shape.depth,
                                   shape.slices, shape.warp_rows, shape.warp_strips, teams,
                                   shape.team_warps, min_blocks, resident, tile.by_columns,
                                   tile.pitch),
                        .threads = warps * GL_WARP,
                        .shared_bytes = tile.bytes + (resident ? packed_bytes(shape) : 0)};

    int64_t tiles = gl_ceil_div(s->rows, rows);
    if (resident)
        return gl_quadform_run_resident(call, &launch, tiles, arguments);
    arguments->team = (int)tiles;
    launch.blocks = s->count * tiles;
    return gl_run(call->device, &launch, arguments);
}

static gl_status plan_tensor(const fused_call *call, gl_quadform_arguments *arguments) {
    int64_t count = arguments->s.count;
    tensor_shape shape = shape_tensor(call->dtype, arguments->s.columns);
    if (packs_in_block(shape, count))
        return launch_tensor(call, shape, arguments);

    gl_launch pack = {&PACK,
                      GL_OPTIONS(call->dtype, call->problem->norms, call->real_result, shape.depth,
                                 shape.slices, shape.warp_strips),
                      .blocks = count * count_strips(shape), .threads = GL_WARP};
    gl_scratch scratch = {.device = call->device};
    gl_status status = gl_scratch_bytes(&scratch, count * packed_bytes(shape), &arguments->packed);
    if (status == GL_OK)
        status = gl_run(call->device, &pack, arguments);
    if (status == GL_OK)
        status = launch_tensor(call, shape, arguments);
    gl_scratch_release(&scratch);
    return status;
}

static gl_status run_stack(void *context, int64_t first, const gl_stack *stacks) {
    (void)first;
    const fused_call *call = context;
    const gl_view *s = &call->problem->s, *k = &call->problem->k;
    gl_quadform_arguments arguments = {stacks[0], stacks[1], stacks[2], .conj_k = k->conj};
    /* S is read as it lies. Conjugating it is conjugating K in a norm, and transposing K in a form.
     */
    if (s->conj && call->problem->norms) {
        arguments.conj_k = !k->conj;
    } else if (s->conj) {
        arguments.k.row_stride = stacks[1].column_stride;
        arguments.k.column_stride = stacks[1].row_stride;
    }
    return call->plan(call, &arguments);
}

/* With very few rows to each K, no tile fills, and reading K is the work. */
static bool suits_direct(const gl_view *s) {
    enum { MAX_ROWS = 8, MAX_LONE_ORDER = 64, MANY = 256 };
    return s->shape[s->ndim - 2] <= MAX_ROWS && (s->shape[s->ndim - 1] <= MAX_LONE_ORDER ||
                                                 gl_shape_size(s->ndim - 2, s->shape) >= MANY);
}

gl_status gl_quadform_run_fused(gl_device *device, const gl_quadform_problem *problem,
                                fused_planner plan) {
    fused_call call = {device, problem->s.dtype, !gl_dtype_is_complex(problem->q.dtype), problem,
                       suits_direct(&problem->s) ? plan_direct : plan};
    const gl_view *views[] = {&problem->s, &problem->k, &problem->q};
    return gl_for_each_stack(GL_LENGTH(views), views, run_stack, &call);
}

gl_status gl_quadform_rows(gl_device *device, const void *problem) {
    return gl_quadform_run_fused(device, problem, plan_rows);
}

gl_status gl_quadform_tensor(gl_device *device, const void *operands) {
    const gl_quadform_problem *problem = operands;
    const gl_view *s = &problem->s;
    tensor_shape shape = shape_tensor(s->dtype, s->shape[s->ndim - 1]);
    int64_t members = gl_shape_size(s->ndim - 2, s->shape), bytes = members * packed_bytes(shape);
    if (suits_direct(s))
        return gl_quadform_run_fused(device, problem, plan_direct);
    /* A norm is not a sum over slices. */
    if (problem->norms && shape.slices > 1)
        return gl_quadform_general(device, problem);
    if (!packs_in_block(shape, members) && bytes > GL_QUADFORM_SCRATCH_BYTES)
        return gl_quadform_in_parts(device, problem, bytes, gl_quadform_tensor);
    return gl_quadform_run_fused(device, problem, plan_tensor);
}
