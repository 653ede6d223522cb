/* Plans the single-precision quadratic form on warpgroups: see groups.cu. */
#include "device/tile.h"
#include "quadform/fused.h"

static const gl_kernel PACK = {"quadform_pack_panels", "quadform/pack_panels.cu",
                               "ELEMENT:dtype NORMS REAL_RESULT DEPTH SLICES WARP_STRIPS GROUPS",
                               NULL};
static const gl_kernel GROUPS = {
    "quadform_groups", "quadform/groups.cu",
    "ELEMENT:dtype NORMS REAL_RESULT DEPTH SLICES WARP_STRIPS GROUPS TILE_WIDTH TEAM STAGES "
    "BUFFERS "
    "MIN_BLOCKS BY_COLUMNS PITCH PAIRED TILE_BYTES DENSE PACKS_IN_BLOCK",
    NULL};

enum { STRIP_COLUMNS = 8, SHALLOW_DEPTH = 32, TILE_ROWS = 64, GROUP_THREADS = 4 * GL_WARP };
enum { SIDE = GL_QUADFORM_PANEL_SIDE, PANEL_BYTES = GL_QUADFORM_PANEL_BYTES };

/* How K is cut into panels, and how many columns a tile of S needs to meet them. */
typedef struct {
    int depth, slices, strips, groups, panels, width;
} panel_shape;

static panel_shape shape_panels(gl_dtype dtype, int64_t order) {
    bool real = !gl_dtype_is_complex(dtype);
    int columns = real ? SIDE : SIDE / 2, slices = (int)gl_ceil_div(order, SIDE),
        groups = (int)gl_ceil_div(order, columns);
    bool folded = real && slices > 1;
    int width = (int)gl_round_up(order, STRIP_COLUMNS), depth = (int)gl_min(width, SIDE);
    return (panel_shape){.depth = depth,
                         .slices = slices,
                         .strips = columns / STRIP_COLUMNS,
                         .groups = groups,
                         .panels = folded ? slices * (slices + 1) / 2 : slices * groups,
                         .width = width};
}

/* Rows that lie end to end and would need padding keep their pitch, and move as one long line. */
static bool is_dense(const gl_stack *s) {
    return s->column_stride == 1 && s->row_stride == s->columns && s->columns % STRIP_COLUMNS != 0;
}

static gl_tile plan_tile(const gl_stack *s, gl_dtype dtype, int width) {
    if (!is_dense(s))
        return gl_tile_plan(s, dtype, TILE_ROWS, width, true);
    int64_t bytes = ((TILE_ROWS - 1) * s->columns + width) * gl_dtype_size(dtype);
    return (gl_tile){.pitch = (int)s->columns, .bytes = (int)gl_round_up(bytes, 16)};
}

/* While one warpgroup has the tensor cores, another should split or close. They are different
 * blocks where two tiles fit in a multiprocessor, and otherwise a team on one tile. */
typedef struct {
    int team, stages, buffers, bytes;
    int blocks, blocks_bytes; /* in a multiprocessor */
} block_shape;

static block_shape shape_block(const fused_call *call, panel_shape shape, gl_tile tile) {
    enum { STREAM_STAGES = 2, STATIC_BYTES = 1 << 10 };
    bool shallow = shape.depth <= SHALLOW_DEPTH;
    int stages = shape.slices == 1 ? shape.panels : STREAM_STAGES, buffers = shallow ? 2 : 1;
    int fitting =
        (gl_device_describe(call->device)->shared_bytes + GL_RESERVED_SHARED_BYTES) /
        (stages * PANEL_BYTES + buffers * tile.bytes + STATIC_BYTES + GL_RESERVED_SHARED_BYTES);
    int with_registers = call->dtype == GL_FLOAT32 ? 5 : shallow ? 4 : 3;
    int team = fitting > 1 ? 1 : 2, blocks = (int)gl_min(fitting, with_registers);
    int bytes = team * stages * PANEL_BYTES + buffers * tile.bytes;
    return (block_shape){team,  stages, buffers,
                         bytes, blocks, blocks * (bytes + GL_RESERVED_SHARED_BYTES)};
}

static gl_status launch_groups(const fused_call *call, panel_shape shape,
                               gl_quadform_arguments *arguments) {
    enum { CROWDED_BYTES = 196 << 10 };
    const gl_stack *s = &arguments->s;
    gl_tile tile = plan_tile(s, call->dtype, shape.width);
    /* Single elements pass through L1, and are slow once shared memory has taken nearly all of it.
     */
    gl_tile pairs = gl_tile_plan_in_pairs(s, call->dtype, TILE_ROWS, shape.width);
    if (!is_dense(s) && pairs.pitch % 2 != 0 &&
        shape_block(call, shape, tile).blocks_bytes > CROWDED_BYTES)
        tile = pairs;
    block_shape block = shape_block(call, shape, tile);
    gl_launch launch = {&GROUPS,
                        GL_OPTIONS(call->dtype, call->problem->norms, call->real_result,
                                   shape.depth, shape.slices, shape.strips, shape.groups,
                                   shape.width, block.team, block.stages, block.buffers,
                                   block.blocks, tile.by_columns, tile.pitch, tile.in_pairs,
                                   tile.bytes, is_dense(s), !arguments->packed),
                        .threads = block.team * GROUP_THREADS, .shared_bytes = block.bytes};
    return gl_quadform_run_resident(call, &launch, gl_ceil_div(s->rows, TILE_ROWS), arguments);
}

static bool packs_in_block(panel_shape shape, int64_t members) {
    return shape.depth <= SHALLOW_DEPTH || (members > 1 && shape.slices == 1);
}

static gl_status plan_groups(const fused_call *call, gl_quadform_arguments *arguments) {
    int64_t count = arguments->s.count;
    panel_shape shape = shape_panels(call->dtype, arguments->s.columns);
    if (packs_in_block(shape, count))
        return launch_groups(call, shape, arguments);

    gl_launch pack = {&PACK,
                      GL_OPTIONS(call->dtype, call->problem->norms, call->real_result, shape.depth,
                                 shape.slices, shape.strips, shape.groups),
                      .blocks = count * shape.slices * shape.groups,
                      .threads = shape.strips * GL_WARP};
    gl_scratch scratch = {.device = call->device};
    gl_status status =
        gl_scratch_bytes(&scratch, count * shape.panels * PANEL_BYTES, &arguments->packed);
    if (status == GL_OK)
        status = gl_run(call->device, &pack, arguments);
    if (status == GL_OK)
        status = launch_groups(call, shape, arguments);
    gl_scratch_release(&scratch);
    return status;
}

gl_status gl_quadform_groups(gl_device *device, const void *operands) {
    enum { LONG_MEMBER = 16 * TILE_ROWS };
    const gl_quadform_problem *problem = operands;
    const gl_view *s = &problem->s;
    int64_t members = gl_shape_size(s->ndim - 2, s->shape), order = s->shape[s->ndim - 1];
    panel_shape shape = shape_panels(s->dtype, order);
    bool few_rows = s->shape[s->ndim - 2] < (members > 1 ? LONG_MEMBER : TILE_ROWS);
    /* A norm is not a sum over slices, and would multiply every panel however few its columns. */
    bool unsuited_norm =
        problem->norms && (shape.slices > 1 || 2 * problem->k.shape[s->ndim - 1] <= order);
    bool too_large = !packs_in_block(shape, members) &&
                     members * shape.panels * PANEL_BYTES > GL_QUADFORM_SCRATCH_BYTES;
    return few_rows || unsuited_norm || too_large
               ? gl_quadform_tensor(device, problem)
               : gl_quadform_run_fused(device, problem, plan_groups);
}
