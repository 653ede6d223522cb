/* Plans the kernels for one S with a stack of K. */
#include "device/tile.h"
#include "quadform/fused.h"

static const gl_kernel OUTER = {"quadform_outer", "quadform/outer.cu",
                                "ELEMENT:dtype NORMS REAL_RESULT ORDER TILES WARPS MIN_BLOCKS",
                                NULL};
static const gl_kernel OUTER_BLOCKS = {
    "quadform_outer_blocks", "quadform/outer_blocks.cu",
    "ELEMENT:dtype NORMS REAL_RESULT ORDER TILES WARPS MIN_BLOCKS", NULL};
static const gl_kernel OUTER_SPLIT = {
    "quadform_outer_split", "quadform/outer_split.cu",
    "ELEMENT:dtype NORMS REAL_RESULT ORDER TILES WARPS MIN_BLOCKS", NULL};

static int members_of_tile(const fused_call *call) { return call->real_result ? 8 : 4; }

/* A kernel on outer.cuh. Its costs are in units of one tile of members against one of rows. */
typedef struct {
    const gl_kernel *kernel;
    int warps, max_tiles, tile_bytes;
    int row_cost; /* of making the outer products of a tile of rows */
} outer_shape;

/* The members go to blocks in tiles, and the rows to a team of blocks. This tries the ways to
 * divide them, since the slowest multiprocessor sets the time. */
static gl_status launch_outer(const fused_call *call, outer_shape shape,
                              gl_quadform_arguments *arguments) {
    enum { MAX_WAVES = 4, SCHEDULERS = 4, BLOCK_COST = 4, STATIC_BYTES = 1024 };
    enum { FEW_ROWS = 512, FEW_TILES = 4 };
    const gl_device_info *card = gl_device_describe(call->device);
    const gl_stack *s = &arguments->s;
    int tile_members = members_of_tile(call), best_tiles = 1;
    /* With few rows, making the coefficients is much of the work, which a second block can hide. */
    bool paired = s->rows <= FEW_ROWS &&
                  2 * (FEW_TILES * shape.tile_bytes + 2 * STATIC_BYTES) <= card->shared_bytes;
    int blocks = paired ? 2 : 1, places = blocks * card->multiprocessors;
    shape.warps /= blocks;
    int64_t most_tiles = gl_min(
        shape.max_tiles, (card->shared_bytes / blocks - STATIC_BYTES * blocks) / shape.tile_bytes);
    int64_t rounds = gl_ceil_div(s->rows, (int64_t)SCHEDULERS * GL_QUADFORM_OUTER_WARP_ROWS);
    int64_t least_cost = INT64_MAX;
    for (int tiles = 1; tiles <= most_tiles; tiles++)
        for (int64_t waves = 1; waves <= MAX_WAVES; waves++) {
            int64_t members = (int64_t)tiles * tile_members,
                    groups = gl_ceil_div(s->count, members);
            int64_t team = gl_max(1, gl_min(waves * places / groups, rounds));
            int64_t cost =
                gl_ceil_div(groups * team, places) *
                (gl_ceil_div(rounds, team) * (tiles + shape.row_cost) + members / 4 + BLOCK_COST);
            if (cost < least_cost) {
                least_cost = cost;
                best_tiles = tiles;
                arguments->team = (int)team;
            }
        }
    gl_launch launch = {
        shape.kernel,
        GL_OPTIONS(call->dtype, false, call->real_result, (int)s->columns, best_tiles, shape.warps,
                   blocks),
        .blocks = gl_ceil_div(s->count, (int64_t)best_tiles * tile_members) * arguments->team,
        .threads = shape.warps * GL_WARP, .shared_bytes = best_tiles * shape.tile_bytes};
    return gl_run(call->device, &launch, arguments);
}

static gl_status plan_outer(const fused_call *call, gl_quadform_arguments *arguments) {
    int order = (int)arguments->s.columns, parts = gl_dtype_is_complex(call->dtype) ? 2 : 1;
    int steps = GL_QUADFORM_OUTER_STEPS(order, parts);
    outer_shape shape = {&OUTER, .warps = 12, .max_tiles = order * parts <= 24 ? 12 : 10,
                         .tile_bytes = steps * GL_WARP * (int)sizeof(double), .row_cost = 1};
    return launch_outer(call, shape, arguments);
}

/* A block takes as many members as it has registers for, unless fewer fill the card better. */
static gl_status plan_outer_blocks(const fused_call *call, gl_quadform_arguments *arguments) {
    enum { WARPS = 8, FEW_ROWS = WARPS / 2 * GL_QUADFORM_OUTER_WARP_ROWS, ROW_COST = 4 };
    const gl_stack *s = &arguments->s;
    int blocks = s->rows <= FEW_ROWS ? 2 : 1, warps = WARPS / blocks, best_tiles = 4;
    int64_t places = (int64_t)blocks * gl_device_describe(call->device)->multiprocessors;
    int64_t all_tiles = gl_ceil_div(s->count, members_of_tile(call)), least_cost = INT64_MAX;
    arguments->team = (int)gl_ceil_div(s->rows, (int64_t)warps * GL_QUADFORM_OUTER_WARP_ROWS);
    for (int tiles = 4; tiles <= (blocks == 1 ? 12 : 8); tiles += 4) {
        int64_t waves = gl_ceil_div(gl_ceil_div(all_tiles, tiles) * arguments->team, places);
        if (waves * (tiles + ROW_COST) < least_cost) {
            least_cost = waves * (tiles + ROW_COST);
            best_tiles = tiles;
        }
    }
    int tile_bytes = 4 * GL_WARP * (gl_dtype_is_complex(call->dtype) ? 2 : 1) * (int)sizeof(double);
    gl_launch launch = {&OUTER_BLOCKS,
                        GL_OPTIONS(call->dtype, false, call->real_result, (int)s->columns,
                                   best_tiles, warps, blocks),
                        .blocks = gl_ceil_div(all_tiles, best_tiles) * arguments->team,
                        .threads = warps * GL_WARP, .shared_bytes = 2 * best_tiles * tile_bytes};
    return gl_run(call->device, &launch, arguments);
}

static gl_status plan_outer_split(const fused_call *call, gl_quadform_arguments *arguments) {
    int groups = (int)gl_ceil_div(arguments->s.columns, 4);
    int steps = GL_QUADFORM_OUTER_STEPS(4 * groups, 2) + (int)gl_round_up(groups, 4);
    outer_shape shape = {&OUTER_SPLIT, .warps = 16, .max_tiles = 12,
                         .tile_bytes = steps * GL_WARP * (int)sizeof(float), .row_cost = 2};
    return launch_outer(call, shape, arguments);
}

bool gl_quadform_suits_outer(const gl_device *device, const gl_quadform_problem *problem) {
    enum { MIN_MEMBERS = 16, MIN_ROWS = 32, MIN_FORMS_PER_MULTIPROCESSOR = 2048 };
    const gl_view *s = &problem->s;
    const gl_view *k = &problem->k, *q = &problem->q;
    int rows = s->ndim - 2, inner = -1;
    /* The members and their results must lie at equal distances. */
    for (int axis = rows - 1; axis >= 0; axis--) {
        if (s->shape[axis] == 1)
            continue;
        if (s->strides[axis] != 0 ||
            (inner >= 0 && (q->strides[axis] != q->shape[inner] * q->strides[inner] ||
                            k->strides[axis] != k->shape[inner] * k->strides[inner])))
            return false;
        inner = axis;
    }
    int64_t members = gl_shape_size(rows, s->shape);
    return !problem->norms && members >= MIN_MEMBERS && s->shape[rows] >= MIN_ROWS &&
           members * s->shape[rows] >=
               gl_device_describe(device)->multiprocessors * MIN_FORMS_PER_MULTIPROCESSOR;
}

gl_status gl_quadform_outer(gl_device *device, const void *problem) {
    return gl_quadform_run_fused(device, problem, plan_outer);
}

gl_status gl_quadform_outer_blocks(gl_device *device, const void *problem) {
    return gl_quadform_run_fused(device, problem, plan_outer_blocks);
}

gl_status gl_quadform_outer_split(gl_device *device, const void *problem) {
    return gl_quadform_run_fused(device, problem, plan_outer_split);
}
