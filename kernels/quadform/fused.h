/* What the planners of the fused kernels share. */
#pragma once

#include "quadform/arguments.h"
#include "quadform/problem.h"

typedef struct fused_call fused_call;
typedef gl_status (*fused_planner)(const fused_call *call, gl_quadform_arguments *arguments);

struct fused_call {
    gl_device *device;
    gl_dtype dtype;
    bool real_result;
    const gl_quadform_problem *problem;
    fused_planner plan;
};

/* Calls the planner for each stack of the problem, unless the members have very few rows. */
gl_status gl_quadform_run_fused(gl_device *device, const gl_quadform_problem *problem,
                                fused_planner plan);

/* Runs a kernel whose blocks stride over the `tiles` of a member, so that they set up only once. */
gl_status gl_quadform_run_resident(const fused_call *call, gl_launch *launch, int64_t tiles,
                                   gl_quadform_arguments *arguments);
