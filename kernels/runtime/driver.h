/* The part of the CUDA driver API that gpulin uses. Enums are ints, and handles void pointers. */
#pragma once

#include "runtime/runtime.h"

enum {
    CUDA_SUCCESS = 0,
    CUDA_ERROR_OUT_OF_MEMORY = 2,
    CUDA_ERROR_NOT_INITIALIZED = 3,
    CUDA_ERROR_STUB_LIBRARY = 34,
    CUDA_ERROR_NO_DEVICE = 100,
    CUDA_ERROR_NOT_READY = 600,
    CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT = 16,
    CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR = 75,
    CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR = 76,
    CU_DEVICE_ATTRIBUTE_SINGLE_TO_DOUBLE_PRECISION_PERF_RATIO = 87,
    CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN = 97,
    CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES = 8,
    CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL = 9,
    CU_POINTER_ATTRIBUTE_RANGE_START_ADDR = 11,
    CU_POINTER_ATTRIBUTE_RANGE_SIZE = 12,
    CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION = 6,
    CU_STREAM_DEFAULT = 0,
    CU_EVENT_DISABLE_TIMING = 2,
    CU_MEMHOSTALLOC_DEVICEMAP = 2,
};

typedef unsigned long long gl_device_pointer;

typedef struct {
    int id;
    union {
        int flag;
        uint64_t whole[8];
    } value;
} gl_launch_attribute;

typedef struct {
    unsigned grid[3], block[3], shared_bytes;
    void *stream;
    const gl_launch_attribute *attributes;
    unsigned attribute_count;
} gl_launch_config;

typedef struct {
    int (*cuInit)(unsigned flags);
    int (*cuDriverGetVersion)(int *version);
    int (*cuGetErrorString)(int error, const char **text);
    int (*cuDeviceGetCount)(int *count);
    int (*cuDeviceGet)(int *device, int ordinal);
    int (*cuDeviceGetName)(char *name, int length, int device);
    int (*cuDeviceGetAttribute)(int *value, int attribute, int device);
    int (*cuDevicePrimaryCtxRetain)(void **context, int device);
    int (*cuCtxGetCurrent)(void **context);
    int (*cuCtxSetCurrent)(void *context);
    int (*cuCtxPushCurrent_v2)(void *context);
    int (*cuCtxPopCurrent_v2)(void **context);
    int (*cuMemAlloc_v2)(gl_device_pointer *memory, size_t bytes);
    int (*cuMemFree_v2)(gl_device_pointer memory);
    int (*cuMemGetInfo_v2)(size_t *free, size_t *total);
    int (*cuMemHostAlloc)(void **memory, size_t bytes, unsigned flags);
    int (*cuMemFreeHost)(void *memory);
    int (*cuMemcpyHtoDAsync_v2)(gl_device_pointer target, const void *host, size_t bytes,
                                void *stream);
    int (*cuMemcpyDtoHAsync_v2)(void *host, gl_device_pointer source, size_t bytes, void *stream);
    int (*cuMemsetD8Async)(gl_device_pointer memory, unsigned char value, size_t bytes,
                           void *stream);
    int (*cuModuleLoadData)(void **module, const void *image);
    int (*cuModuleGetFunction)(void **function, void *module, const char *name);
    int (*cuFuncSetAttribute)(void *function, int attribute, int value);
    int (*cuOccupancyMaxActiveBlocksPerMultiprocessor)(int *blocks, void *function, int threads,
                                                       size_t shared_bytes);
    /* `config` is a gl_launch_config. */
    int (*cuLaunchKernelEx)(const void *config, void *function, void **parameters, void **extra);
    int (*cuStreamCreate)(void **stream, unsigned flags);
    int (*cuStreamDestroy_v2)(void *stream);
    int (*cuStreamQuery)(void *stream);
    int (*cuStreamSynchronize)(void *stream);
    int (*cuStreamWaitEvent)(void *stream, void *event, unsigned flags);
    int (*cuCtxSynchronize)(void);
    int (*cuPointerGetAttribute)(void *value, int attribute, gl_device_pointer pointer);
    int (*cuEventCreate)(void **event, unsigned flags);
    int (*cuEventRecord)(void *event, void *stream);
    int (*cuEventQuery)(void *event);
    int (*cuEventSynchronize)(void *event);
    int (*cuEventDestroy_v2)(void *event);
} gl_driver_functions;

extern gl_driver_functions gl_driver;

/* Turns a driver result into a status. `doing` completes "CUDA failed while ...". */
gl_status gl_driver_check(int result, const char *doing);

/* True in a child that was forked after CUDA started, which must leave the driver alone. */
extern bool gl_forked;
gl_status gl_refuse_if_forked(void);
