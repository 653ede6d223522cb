#include "linalg/dispatch.h"

#include <inttypes.h>
#include <stdio.h>

const gl_view *gl_as_matrices(const gl_view *view, const gl_view *a, gl_view *storage) {
    if (!view)
        return NULL;
    gl_view_assign(storage, view);
    while (storage->ndim < a->ndim)
        gl_view_insert_axis(storage, storage->ndim, 1, 1);
    return storage;
}

const gl_view *gl_transposed(const gl_view *view, gl_view *storage) {
    if (!view)
        return NULL;
    gl_view_assign(storage, view);
    gl_view_swap_axes(storage, view->ndim - 2, view->ndim - 1);
    return storage;
}

static int tile_bytes(const gl_linalg_call *call, const gl_team_shape *shape) {
    return call->operation->tiles * GL_TILE_MEMBERS(shape->size, shape->lanes, shape->warps) *
           GL_TILE_ELEMENTS(shape->size, shape->lanes) * gl_dtype_size(call->operands[0]->dtype);
}

/* Returns whether the fused kernel takes the call. */
static bool find_shape(gl_linalg_call *call) {
    const gl_view *a = call->operands[0];
    const gl_device_info *card = gl_device_describe(call->scratch.device);
    if (!call->operation->shape || !(card->features & GL_FEATURE_FUSED) || gl_view_size(a) == 0)
        return false;
    call->shape = call->operation->shape(a->dtype, gl_max(gl_rows(a), gl_columns(a)));
    return call->shape.size &&
           tile_bytes(call, &call->shape) + GL_LINALG_STATIC_BYTES <= card->shared_bytes;
}

gl_status gl_linalg_await(gl_linalg_call *call, const gl_launch *launch,
                          gl_linalg_arguments *arguments, int64_t first) {
    gl_device *device = call->scratch.device;
    gl_verdict *verdict = &arguments->verdict;
    verdict->counters = gl_device_counters(device);
    GL_TRY(gl_mailbox_open(device, &verdict->mailbox));
    gl_mailbox contents;
    GL_TRY(
        gl_mailbox_close(device, verdict->mailbox, gl_run(device, launch, arguments), &contents));
    if (contents.value[0] == 0)
        return GL_OK;
    call->failed_member = first + (int64_t)~contents.value[0];
    return GL_ERROR_LINALG;
}

typedef struct {
    gl_linalg_call *call;
    const gl_view *const *operands;
    int sides;
} fused_plan;

static gl_status launch_on_stacks(void *context, int64_t first, const gl_stack *stacks) {
    const fused_plan *plan = context;
    gl_linalg_call *call = plan->call;
    const gl_team_shape *shape = &call->shape;
    gl_linalg_arguments arguments = {0};
    for (int i = 0, next = 0; i < GL_LINALG_MAX_OPERANDS; i++)
        if (plan->operands[i])
            arguments.operands[i] = stacks[next++];
    gl_launch launch = {
        call->kernel,
        GL_OPTIONS(plan->operands[0]->dtype, shape->size, shape->lanes, shape->warps, plan->sides),
        .blocks =
            gl_ceil_div(stacks[0].count, GL_TILE_MEMBERS(shape->size, shape->lanes, shape->warps)),
        .threads = GL_TILE_THREADS(shape->size, shape->warps),
        .shared_bytes = tile_bytes(call, shape),
    };
    if (call->operation->failure)
        return gl_linalg_await(call, &launch, &arguments, first);
    return gl_run(call->scratch.device, &launch, &arguments);
}

gl_status gl_linalg_launch(gl_linalg_call *call, const gl_view *const *operands, int sides) {
    const gl_view *wanted[GL_LINALG_MAX_OPERANDS];
    int count = 0;
    for (int i = 0; i < GL_LINALG_MAX_OPERANDS; i++)
        if (operands[i])
            wanted[count++] = operands[i];
    return gl_for_each_stack(count, wanted, launch_on_stacks, &(fused_plan){call, operands, sides});
}

static gl_status check_matrices(const gl_linalg_operation *operation, const gl_view *a) {
    if (!(GL_DTYPE_BIT(a->dtype) & GL_BLAS_DTYPES))
        return gl_fail(GL_ERROR_TYPE,
                       "%s: got %s, but needs float32, float64, complex64 or complex128",
                       operation->name, gl_dtype_name(a->dtype));
    if (operation->square && gl_rows(a) != gl_columns(a))
        return gl_fail(GL_ERROR_VALUE,
                       "%s: got %" PRId64 " x %" PRId64 " matrices, but needs square ones",
                       operation->name, gl_rows(a), gl_columns(a));
    return GL_OK;
}

static gl_status describe_failure(const gl_linalg_call *call) {
    const gl_view *a = call->operands[0];
    int leading = a->ndim - 2;
    if (leading == 0)
        return gl_fail(GL_ERROR_LINALG, "%s", call->operation->failure);
    char index[GL_MAX_DIMS * sizeof ", 9223372036854775807"];
    for (int axis = 0, length = 0; axis < leading; axis++) {
        int64_t each = gl_shape_size(leading - axis - 1, a->shape + axis + 1);
        length += sprintf(index + length, "%s%" PRId64, axis ? ", " : "",
                          call->failed_member / each % a->shape[axis]);
    }
    return gl_fail(GL_ERROR_LINALG, "%s (index [%s] of the stack given to %s)",
                   call->operation->failure, index, call->operation->name);
}

/* cuSOLVER overwrites its operands, so only the whole route can be tried again. After running out
 * of memory, it can also fail the next call once, however much is free by then. */
static gl_status run_general(gl_linalg_call *call) {
    gl_status status = call->operation->general(call);
    if (status != GL_ERROR_MEMORY && status != GL_ERROR_CUDA)
        return status;
    gl_scratch_release(&call->scratch);
    gl_memory_trim(call->scratch.device);
    return call->operation->general(call);
}

gl_status gl_linalg_run(gl_device *device, gl_linalg_call *call) {
    const gl_linalg_operation *operation = call->operation;
    GL_TRY(check_matrices(operation, call->operands[0]));
    if (gl_members(call->operands[0]) == 0)
        return GL_OK;
    call->scratch.device = device;
    call->kernel = &operation->kernel;
    gl_status status = !find_shape(call)  ? run_general(call)
                       : operation->fused ? operation->fused(call)
                                          : gl_linalg_launch(call, call->operands, 1);
    gl_scratch_release(&call->scratch);
    return status == GL_ERROR_LINALG ? describe_failure(call) : status;
}
