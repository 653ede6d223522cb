// Packs K once for all the blocks of quadform_groups, a panel to a block and a strip to a warp.
#include "quadform/panel.cuh"

extern "C" __global__ void __launch_bounds__(WARP_STRIPS *WARP)
    quadform_pack_panels(const __grid_constant__ gl_quadform_arguments arguments) {
    await_earlier_kernels();
    int member = blockIdx.x / (SLICES * GROUPS), slice = blockIdx.x / GROUPS % SLICES;
    int group = blockIdx.x % GROUPS, strip = threadIdx.x / WARP;
    global_matrix k(arguments, member);
    panel *panels = static_cast<panel *>(arguments.packed) + member * PANELS;
    if (group >= first_group(slice))
        panels[panel_index(slice, group)].pack(strip, {k, slice, group * WARP_STRIPS + strip});
}
