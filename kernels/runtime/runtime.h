/* What the runtime offers to the families of operations. */
#pragma once

#include "device/arguments.h"
#include "gpulin.h"
#include "runtime/views.h"

#define GL_LENGTH(array) ((int)(sizeof(array) / sizeof((array)[0])))

static inline int64_t gl_min(int64_t a, int64_t b) { return a < b ? a : b; }
static inline int64_t gl_max(int64_t a, int64_t b) { return a > b ? a : b; }
static inline int64_t gl_ceil_div(int64_t a, int64_t b) { return (a + b - 1) / b; }
static inline int64_t gl_round_up(int64_t a, int64_t b) { return gl_ceil_div(a, b) * b; }

/* The least n with 2^n >= value. */
static inline int gl_ceil_log2(int64_t value) {
    return value <= 1 ? 0 : 64 - __builtin_clzll((uint64_t)value - 1);
}

/* ---- Errors */

/* Records the message, and returns `status`. */
gl_status gl_fail(gl_status status, const char *format, ...) __attribute__((format(printf, 2, 3)));

#define GL_TRY(call)                                                                               \
    do {                                                                                           \
        gl_status tried_ = (call);                                                                 \
        if (tried_ != GL_OK)                                                                       \
            return tried_;                                                                         \
    } while (0)

/* ---- Kernels */

/* A growing string. After a failed allocation it sets `failed` and ignores the rest. */
typedef struct {
    char *chars;
    size_t length, capacity;
    bool failed;
} gl_text;

void gl_text_add(gl_text *text, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* A kernel is `extern "C" __global__ void <name>(<one struct>)` in `file`, a path under kernels/.
 * It is compiled once for each value of its options. */
typedef struct {
    const char *name, *file;
    /* The options are ints, and this names the macros that they become: "T:dtype ORDER CONJ". */
    const char *macros;
    /* Or they are any bytes, and this writes the source that goes before `file`. */
    void (*generate)(const void *options, gl_text *source);
} gl_kernel;

typedef struct {
    const gl_kernel *kernel;
    const void *options;
    size_t options_size;
    int64_t blocks;
    int threads;
    int shared_bytes; /* dynamic */
    /* Launch no more blocks than the card holds at once: the kernel strides by gridDim.x. */
    bool persistent;
} gl_launch;

/* For a gl_launch initialiser: {&KERNEL, GL_OPTIONS(dtype, order), .blocks = ...} */
#define GL_OPTIONS(...) (const int[]){__VA_ARGS__}, sizeof((const int[]){__VA_ARGS__})

/* Compiles the kernel if need be, and queues it. A launch of no blocks does nothing. */
gl_status gl_run(gl_device *device, const gl_launch *launch, const void *arguments);
/* What the driver adds to each block's shared memory, from sm_80 on. */
enum { GL_RESERVED_SHARED_BYTES = 1024 };
/* How many of this launch's blocks the card holds at once. */
gl_status gl_resident_blocks(gl_device *device, const gl_launch *launch, int *blocks);

/* Compiles at once the first kernel of each operation that `work` starts on the device that it is
 * given, which runs nothing. A failure to compile is left to the launch that needs the kernel. */
gl_status gl_compile_ahead(gl_device *device, void (*work)(gl_device *, const void *),
                           const void *context);

/* GL_COUNTERS zeroed words of device memory, for last_block_to_arrive. */
enum { GL_COUNTERS = 4096 };
unsigned *gl_device_counters(const gl_device *device);

/* ---- Sets of dtypes */

#define GL_DTYPE_BIT(dtype) (1u << (dtype))
enum {
    GL_REAL_DTYPES = GL_DTYPE_BIT(GL_FLOAT32) | GL_DTYPE_BIT(GL_FLOAT64),
    GL_COMPLEX_DTYPES = GL_DTYPE_BIT(GL_COMPLEX64) | GL_DTYPE_BIT(GL_COMPLEX128),
    GL_SINGLE_DTYPES = GL_DTYPE_BIT(GL_FLOAT32) | GL_DTYPE_BIT(GL_COMPLEX64),
    GL_DOUBLE_DTYPES = GL_DTYPE_BIT(GL_FLOAT64) | GL_DTYPE_BIT(GL_COMPLEX128),
    GL_BLAS_DTYPES = GL_REAL_DTYPES | GL_COMPLEX_DTYPES,
    GL_HALF_DTYPES = GL_DTYPE_BIT(GL_FLOAT16) | GL_DTYPE_BIT(GL_BFLOAT16),
};

/* ---- Temporaries */

/* Device memory for the length of one call. Start with {.device = device}, and always release. */
typedef struct {
    gl_device *device;
    int count;
    struct {
        void *memory;
        size_t bytes;
    } blocks[16];
} gl_scratch;

gl_status gl_scratch_bytes(gl_scratch *scratch, size_t bytes, void **memory);
/* An array in C order. */
gl_status gl_scratch_view(gl_scratch *scratch, gl_dtype dtype, int ndim, const int64_t *shape,
                          gl_view *view);
void gl_scratch_release(gl_scratch *scratch);

gl_status gl_zero(gl_device *device, void *memory, size_t bytes);

/* ---- Results for the host */

/* The caller owns *mailbox until gl_mailbox_close. */
gl_status gl_mailbox_open(gl_device *device, gl_mailbox **mailbox);
/* If `queued` is GL_OK, waits and copies the mailbox to `contents`; else returns `queued`. */
gl_status gl_mailbox_close(gl_device *device, gl_mailbox *mailbox, gl_status queued,
                           gl_mailbox *contents);

/* ---- Vendor libraries */

typedef struct {
    const char *name;
    size_t offset; /* of its pointer in the library's table of functions */
} gl_symbol;

typedef struct {
    const char *name, *soname; /* "cublas", "libcublas.so.13" */
    const gl_symbol *symbols;
    int symbol_count;
    void *functions;
    _Atomic bool loaded;
} gl_library;

/* Fills the table on first use. It may run a hook, so hold no lock. */
gl_status gl_library_load(gl_library *library);

/* Brackets calls into a vendor library: makes the context current, and keeps other threads out of
 * the device's handles. Between the two, use nothing else in this header but gl_fail. `name` is
 * what a trace shows, or NULL. */
gl_status gl_vendor_begin(gl_device *device, const char *name);
void gl_vendor_end(gl_device *device);

/* A library loads its code on first use, and reports no room for it as an internal error. So on a
 * nearly full card this turns GL_ERROR_CUDA into GL_ERROR_MEMORY. Call it outside the bracket. */
gl_status gl_vendor_outcome(gl_device *device, gl_status status);

typedef enum { GL_VENDOR_BLAS, GL_VENDOR_SOLVER, GL_VENDOR_FFT, GL_VENDOR_COUNT } gl_vendor;

/* A library's state on one device, used inside the bracket. gl_memory_trim calls `trim` there. */
typedef struct {
    void *state;
    void (*trim)(void *state);
} gl_vendor_slot;

gl_vendor_slot *gl_vendor_state(gl_device *device, gl_vendor vendor);
