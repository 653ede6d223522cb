/* Starts the CUDA driver, and says what is wrong when it cannot be used. */
#include <pthread.h>
#include <unistd.h>

#include "runtime/device.h"

enum { OLDEST_DRIVER_VERSION = 13000 };

gl_driver_functions gl_driver;
bool gl_forked;

#define SYMBOL(name) {#name, offsetof(gl_driver_functions, name)}
static const gl_symbol SYMBOLS[] = {
    SYMBOL(cuInit),
    SYMBOL(cuDriverGetVersion),
    SYMBOL(cuGetErrorString),
    SYMBOL(cuDeviceGetCount),
    SYMBOL(cuDeviceGet),
    SYMBOL(cuDeviceGetName),
    SYMBOL(cuDeviceGetAttribute),
    SYMBOL(cuDevicePrimaryCtxRetain),
    SYMBOL(cuCtxGetCurrent),
    SYMBOL(cuCtxSetCurrent),
    SYMBOL(cuCtxPushCurrent_v2),
    SYMBOL(cuCtxPopCurrent_v2),
    SYMBOL(cuMemAlloc_v2),
    SYMBOL(cuMemFree_v2),
    SYMBOL(cuMemGetInfo_v2),
    SYMBOL(cuMemHostAlloc),
    SYMBOL(cuMemFreeHost),
    SYMBOL(cuMemcpyHtoDAsync_v2),
    SYMBOL(cuMemcpyDtoHAsync_v2),
    SYMBOL(cuMemsetD8Async),
    SYMBOL(cuModuleLoadData),
    SYMBOL(cuModuleGetFunction),
    SYMBOL(cuFuncSetAttribute),
    SYMBOL(cuOccupancyMaxActiveBlocksPerMultiprocessor),
    SYMBOL(cuLaunchKernelEx),
    SYMBOL(cuStreamCreate),
    SYMBOL(cuStreamDestroy_v2),
    SYMBOL(cuStreamQuery),
    SYMBOL(cuStreamSynchronize),
    SYMBOL(cuStreamWaitEvent),
    SYMBOL(cuCtxSynchronize),
    SYMBOL(cuPointerGetAttribute),
    SYMBOL(cuEventCreate),
    SYMBOL(cuEventRecord),
    SYMBOL(cuEventQuery),
    SYMBOL(cuEventSynchronize),
    SYMBOL(cuEventDestroy_v2),
};

static gl_library library = {"cuda",     "libcuda.so.1", SYMBOLS, GL_LENGTH(SYMBOLS),
                             &gl_driver, false};

static const char *describe(int result) {
    const char *text = NULL;
    return gl_driver.cuGetErrorString(result, &text) == CUDA_SUCCESS ? text : "unknown error";
}

gl_status gl_driver_check(int result, const char *doing) {
    if (result == CUDA_SUCCESS)
        return GL_OK;
    return gl_fail(result == CUDA_ERROR_OUT_OF_MEMORY ? GL_ERROR_MEMORY : GL_ERROR_CUDA,
                   "CUDA failed while %s: %s (error %d)", doing, describe(result), result);
}

gl_status gl_refuse_if_forked(void) {
    if (!gl_forked)
        return GL_OK;
    return gl_fail(GL_ERROR_SETUP,
                   "this process was forked after its parent started CUDA, so it cannot use the "
                   "GPU. Start it with \"spawn\": multiprocessing.get_context(\"spawn\").");
}

static void note_fork(void) { gl_forked = true; }
static void watch_for_forks(void) { pthread_atfork(NULL, NULL, note_fork); }

static gl_status unusable_driver(const char *cause) {
    return gl_fail(GL_ERROR_SETUP,
                   "the NVIDIA driver cannot be used (%s). Install driver 580 or later, or set "
                   "GPULIN_DEVICE=cpu to run without the GPU.",
                   cause);
}

gl_status gl_device_count(int *count) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    *count = 0;
    GL_TRY(gl_refuse_if_forked());
    const char *failure = gl_library_bind(&library);
    if (failure)
        return access("/dev/nvidiactl", F_OK) == 0 ? unusable_driver(failure) : GL_OK;

    int result = gl_driver.cuInit(0);
    if (result == CUDA_ERROR_NO_DEVICE || result == CUDA_ERROR_STUB_LIBRARY)
        return GL_OK;
    if (result == CUDA_ERROR_NOT_INITIALIZED)
        return gl_fail(GL_ERROR_SETUP,
                       "CUDA cannot start (%s). If this process was forked after another library "
                       "started CUDA in its parent, start it with \"spawn\". Otherwise check "
                       "nvidia-smi, or set GPULIN_DEVICE=cpu to run without the GPU.",
                       describe(result));
    if (result != CUDA_SUCCESS)
        return unusable_driver(describe(result));
    pthread_once(&once, watch_for_forks);

    int version = 0;
    GL_TRY(gl_driver_check(gl_driver.cuDriverGetVersion(&version), "reading its version"));
    if (version < OLDEST_DRIVER_VERSION)
        return unusable_driver("it is too old for CUDA 13");
    return gl_driver_check(gl_driver.cuDeviceGetCount(count), "counting the GPUs");
}
