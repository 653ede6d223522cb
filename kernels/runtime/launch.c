/* Finds a kernel by its options, without a lock or a string, and launches it. */
#include <stdlib.h>
#include <string.h>

#include "runtime/compiler.h"
#include "runtime/device.h"

typedef struct gl_loaded_kernel {
    struct gl_loaded_kernel *next;
    const gl_kernel *kernel;
    void *function;
    _Atomic int allowed_shared_bytes;
    _Atomic uint64_t occupancy; /* the latest answer: see resident_blocks */
    size_t options_size;
    char options[];
} loaded_kernel;

/* The driver allocates a kernel's code as it loads it, and its stack as it launches it. */
#define IN_CONTEXT_MAKING_ROOM(status, device, call, doing)                                        \
    for (int attempt = 0;; attempt++) {                                                            \
        GL_IN_CONTEXT(status, device, call, doing);                                                \
        if ((status) != GL_ERROR_MEMORY || attempt > 0)                                            \
            break;                                                                                 \
        gl_memory_trim(device);                                                                    \
    }

static int load_function(const gl_cubin *cubin, const char *name, void **module, void **function) {
    int result = *module ? CUDA_SUCCESS : gl_driver.cuModuleLoadData(module, cubin->bytes);
    return result == CUDA_SUCCESS ? gl_driver.cuModuleGetFunction(function, *module, name) : result;
}

static gl_status compile_and_load(gl_device *device, const gl_launch *launch, void **function) {
    gl_cubin cubin;
    void *module = NULL;
    gl_status status = gl_compile(launch->kernel, launch->options, device->info.capability, &cubin);
    if (status == GL_OK)
        IN_CONTEXT_MAKING_ROOM(status, device,
                               load_function(&cubin, launch->kernel->name, &module, function),
                               "loading a kernel");
    free(cubin.bytes);
    return status;
}

/* Two threads may both add a kernel, which is harmless. */
static gl_status add_kernel(gl_device *device, const gl_launch *launch,
                            loaded_kernel *_Atomic *bucket, loaded_kernel **added) {
    if (device->forecast) {
        gl_forecast_note(device->forecast, launch);
        return gl_refuse_stand_in();
    }
    void *function = NULL;
    GL_TRY(compile_and_load(device, launch, &function));
    loaded_kernel *entry = calloc(1, sizeof *entry + launch->options_size);
    if (!entry) {
        gl_fail(GL_ERROR_MEMORY, "out of host memory while loading a kernel");
        return GL_ERROR_MEMORY;
    }
    entry->kernel = launch->kernel;
    entry->function = function;
    entry->options_size = launch->options_size;
    if (launch->options_size)
        memcpy(entry->options, launch->options, launch->options_size);
    pthread_mutex_lock(&device->lock);
    entry->next = *bucket;
    *bucket = entry;
    pthread_mutex_unlock(&device->lock);
    *added = entry;
    return GL_OK;
}

static gl_status allow_shared_memory(gl_device *device, loaded_kernel *entry, int bytes) {
    gl_status status = GL_OK;
    pthread_mutex_lock(&device->lock);
    if (bytes > entry->allowed_shared_bytes) {
        GL_IN_CONTEXT(status, device,
                      gl_driver.cuFuncSetAttribute(
                          entry->function, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, bytes),
                      "reserving shared memory");
        if (status == GL_OK)
            entry->allowed_shared_bytes = bytes;
    }
    pthread_mutex_unlock(&device->lock);
    return status;
}

static bool matches(const loaded_kernel *entry, const gl_launch *launch) {
    size_t size = launch->options_size;
    return entry->kernel == launch->kernel && entry->options_size == size &&
           (size == 0 || memcmp(entry->options, launch->options, size) == 0);
}

static gl_status prepare(gl_device *device, const gl_launch *launch, loaded_kernel **found) {
    GL_TRY(gl_refuse_if_forked());
    uint64_t hash = gl_hash((uintptr_t)launch->kernel, launch->options, launch->options_size);
    loaded_kernel *_Atomic *bucket = &device->kernels[hash % GL_KERNEL_BUCKETS];
    loaded_kernel *entry = *bucket;
    while (entry && !matches(entry, launch))
        entry = entry->next;
    if (!entry)
        GL_TRY(add_kernel(device, launch, bucket, &entry));
    *found = entry;
    if (launch->shared_bytes > entry->allowed_shared_bytes)
        return allow_shared_memory(device, entry, launch->shared_bytes);
    return GL_OK;
}

gl_status gl_load_kernel(gl_device *device, const gl_launch *launch) {
    loaded_kernel *entry;
    return prepare(device, launch, &entry);
}

/* The question and its answer share one word, so that threads never see them apart. */
static gl_status resident_blocks(gl_device *device, loaded_kernel *entry, const gl_launch *launch,
                                 int *blocks) {
    enum { FIELD_BITS = 16 };
    uint64_t question = (uint64_t)launch->shared_bytes << FIELD_BITS | launch->threads;
    uint64_t known = entry->occupancy;
    int each = (uint16_t)known;
    if (known >> FIELD_BITS != question) {
        gl_status status;
        GL_IN_CONTEXT(status, device,
                      gl_driver.cuOccupancyMaxActiveBlocksPerMultiprocessor(
                          &each, entry->function, launch->threads, launch->shared_bytes),
                      "sizing a launch");
        GL_TRY(status);
        entry->occupancy = question << FIELD_BITS | each;
    }
    *blocks = (int)gl_max(each, 1) * device->info.multiprocessors;
    return GL_OK;
}

gl_status gl_resident_blocks(gl_device *device, const gl_launch *launch, int *blocks) {
    loaded_kernel *entry;
    GL_TRY(prepare(device, launch, &entry));
    return resident_blocks(device, entry, launch, blocks);
}

/* Every kernel opens with await_earlier_kernels(), so from sm_90 on the driver need not order it,
 * which makes a launch about half a microsecond cheaper. */
static const gl_launch_attribute WAITS_BY_ITSELF = {
    CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION, {.flag = 1}};

static int queue(gl_device *device, void *function, const gl_launch *launch, int64_t blocks,
                 const void *arguments) {
    void *parameters[] = {(void *)arguments};
    gl_launch_config config = {{blocks, 1, 1},
                               {launch->threads, 1, 1},
                               launch->shared_bytes,
                               .attributes = &WAITS_BY_ITSELF,
                               .attribute_count = device->info.capability >= 90};
    int result = gl_driver.cuLaunchKernelEx(&config, function, parameters, NULL);
    gl_hold_followers(device);
    return result;
}

gl_status gl_run(gl_device *device, const gl_launch *launch, const void *arguments) {
    int64_t blocks = launch->blocks;
    if (blocks == 0)
        return GL_OK;
    loaded_kernel *entry;
    GL_TRY(prepare(device, launch, &entry));
    if (launch->persistent) {
        int resident;
        GL_TRY(resident_blocks(device, entry, launch, &resident));
        blocks = gl_min(blocks, resident);
    }
    if (blocks > INT32_MAX)
        return gl_fail(GL_ERROR_VALUE, "%s: the arrays are too large for one launch",
                       launch->kernel->name);
    gl_observe(GL_EVENT_KERNEL, launch->kernel->name, 0);
    gl_status status;
    IN_CONTEXT_MAKING_ROOM(status, device,
                           queue(device, entry->function, launch, blocks, arguments),
                           "launching a kernel");
    return status;
}
