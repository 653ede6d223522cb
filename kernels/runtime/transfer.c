/* Copies between ordinary host memory and the device, through pinned memory of our own.
 *
 * One core copies at a fifth of the bus's speed, and takes the page faults of a new array more
 * slowly still, so a large transfer is shared among threads. Each has a lane of two pinned slots,
 * and fills or drains one while the bus serves the other. */
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#ifdef __SSE2__
#include <emmintrin.h>
#endif

#include "runtime/device.h"

enum {
    SLOT_BYTES = 1 << 20,
    SLOT_ALIGNMENT = 256,
    SMALLEST_PIECE = 256 << 10,
    UPLOADED_PER_WORKER = 512 << 10,
    DOWNLOADED_PER_WORKER = 768 << 10, /* more, since page faults contend */
    MAX_WORKERS = 12,
};

typedef struct gl_lane {
    struct gl_lane *next;
    char *slots;
    void *idle[2]; /* events: the bus has finished with that slot */
    void *stream;  /* for shared downloads, or NULL */
    int current;   /* small uploads queue up in this slot, after its first `used` bytes */
    size_t used;
} lane;

static char *slot_memory(const lane *lane, int slot) {
    return lane->slots + (size_t)slot * SLOT_BYTES;
}

static int destroy_lane(lane *lane) {
    int result = gl_driver.cuStreamSynchronize(NULL);
    for (int slot = 0; slot < 2; slot++)
        if (lane->idle[slot])
            gl_driver.cuEventDestroy_v2(lane->idle[slot]);
    if (lane->stream)
        gl_driver.cuStreamDestroy_v2(lane->stream);
    if (lane->slots)
        gl_driver.cuMemFreeHost(lane->slots);
    free(lane);
    return result;
}

static int create_lane(lane **created) {
    lane *lane = calloc(1, sizeof *lane);
    if (!lane)
        return CUDA_ERROR_OUT_OF_MEMORY;
    int result = gl_driver.cuMemHostAlloc((void **)&lane->slots, 2 * (size_t)SLOT_BYTES, 0);
    for (int slot = 0; result == CUDA_SUCCESS && slot < 2; slot++)
        result = gl_driver.cuEventCreate(&lane->idle[slot], CU_EVENT_DISABLE_TIMING);
    if (result == CUDA_SUCCESS)
        *created = lane;
    else
        destroy_lane(lane);
    return result;
}

static lane *take_spare_lane(gl_device *device) {
    pthread_mutex_lock(&device->lock);
    lane *lane = device->spare_lanes;
    if (lane)
        device->spare_lanes = lane->next;
    pthread_mutex_unlock(&device->lock);
    return lane;
}

static void return_lane(gl_device *device, lane *lane) {
    pthread_mutex_lock(&device->lock);
    lane->next = device->spare_lanes;
    device->spare_lanes = lane;
    pthread_mutex_unlock(&device->lock);
}

void gl_lanes_trim(gl_device *device) {
    gl_status ignored;
    for (lane *lane = take_spare_lane(device); lane; lane = take_spare_lane(device))
        GL_IN_CONTEXT(ignored, device, destroy_lane(lane), "freeing pinned memory");
}

/* Workers claim a transfer's pieces one at a time, so a slow one holds up nothing. */
typedef struct {
    gl_device *device;
    bool upload;
    char *host;
    gl_device_pointer memory;
    size_t bytes, piece_bytes;
    int workers;
    atomic_size_t claimed;
    atomic_int failure;
} transfer;

typedef struct {
    size_t offset, bytes; /* no bytes: all are claimed */
} piece;

static piece claim(transfer *job) {
    size_t offset = atomic_fetch_add(&job->claimed, job->piece_bytes);
    size_t left = offset < job->bytes ? job->bytes - offset : 0;
    return (piece){offset, left < job->piece_bytes ? left : job->piece_bytes};
}

#define TRY_DRIVER(call)                                                                           \
    do {                                                                                           \
        int result_ = (call);                                                                      \
        if (result_ != CUDA_SUCCESS)                                                               \
            return result_;                                                                        \
    } while (0)

/* Writes past the cache: the bus reads lines that are dirty in a core's cache three times slower.
 */
static void stage(char *aligned_target, const char *source, size_t bytes) {
    size_t done = 0;
#ifdef __SSE2__
    for (; done + sizeof(__m128i) <= bytes; done += sizeof(__m128i))
        _mm_stream_si128((void *)(aligned_target + done),
                         _mm_loadu_si128((const void *)(source + done)));
    _mm_sfence();
#endif
    memcpy(aligned_target + done, source + done, bytes - done);
}

static int upload_pieces(transfer *job, lane *lane) {
    for (piece each = claim(job); each.bytes; each = claim(job)) {
        if (lane->used + each.bytes > SLOT_BYTES) {
            TRY_DRIVER(gl_driver.cuEventRecord(lane->idle[lane->current], NULL));
            TRY_DRIVER(gl_driver.cuEventSynchronize(lane->idle[!lane->current]));
            lane->current = !lane->current;
            lane->used = 0;
        }
        char *staged = slot_memory(lane, lane->current) + lane->used;
        lane->used += gl_round_up((int64_t)each.bytes, SLOT_ALIGNMENT);
        stage(staged, job->host + each.offset, each.bytes);
        TRY_DRIVER(
            gl_driver.cuMemcpyHtoDAsync_v2(job->memory + each.offset, staged, each.bytes, NULL));
    }
    return CUDA_SUCCESS;
}

/* On one stream, the bus idles between pieces. A blocking stream keeps its place among the default
 * stream's work, which serves as well if the card has no room for another. */
static void *download_stream(const transfer *job, lane *lane) {
    if (job->workers <= 1)
        return NULL;
    if (!lane->stream && gl_driver.cuStreamCreate(&lane->stream, CU_STREAM_DEFAULT) != CUDA_SUCCESS)
        lane->stream = NULL;
    return lane->stream;
}

static int request_piece(transfer *job, lane *lane, int slot, piece *claimed) {
    *claimed = claim(job);
    if (!claimed->bytes)
        return CUDA_SUCCESS;
    void *stream = download_stream(job, lane);
    TRY_DRIVER(gl_driver.cuMemcpyDtoHAsync_v2(
        slot_memory(lane, slot), job->memory + claimed->offset, claimed->bytes, stream));
    return gl_driver.cuEventRecord(lane->idle[slot], stream);
}

/* The streams' order protects any upload that is still queued from these slots. */
static int download_pieces(transfer *job, lane *lane) {
    piece pieces[2];
    TRY_DRIVER(request_piece(job, lane, 0, &pieces[0]));
    for (int slot = 0; pieces[slot].bytes; slot = !slot) {
        TRY_DRIVER(request_piece(job, lane, !slot, &pieces[!slot]));
        TRY_DRIVER(gl_driver.cuEventSynchronize(lane->idle[slot]));
        memcpy(job->host + pieces[slot].offset, slot_memory(lane, slot), pieces[slot].bytes);
    }
    return CUDA_SUCCESS;
}

static int move_pieces(transfer *job) {
    lane *lane = take_spare_lane(job->device);
    if (!lane)
        TRY_DRIVER(create_lane(&lane));
    int result = job->upload ? upload_pieces(job, lane) : download_pieces(job, lane);
    return_lane(job->device, lane);
    return result;
}

static void work(void *context) {
    transfer *job = context;
    int result = gl_driver.cuCtxSetCurrent(job->device->context);
    if (result == CUDA_SUCCESS)
        result = move_pieces(job);
    if (result != CUDA_SUCCESS)
        job->failure = result;
}

static int share_out(transfer *job) {
    int64_t bytes = (int64_t)job->bytes;
    job->workers = (int)gl_min(bytes / (job->upload ? UPLOADED_PER_WORKER : DOWNLOADED_PER_WORKER),
                               MAX_WORKERS);
    int64_t half_share = gl_round_up(bytes / MAX_WORKERS / 2 + 1, SMALLEST_PIECE);
    job->piece_bytes = gl_min(half_share, SLOT_BYTES);
    gl_crew_run(work, job, job->workers - 1);
    gl_hold_followers(job->device);
    return job->failure;
}

static gl_status move(gl_device *device, bool upload, const void *host, const void *memory,
                      size_t bytes) {
    if (bytes == 0)
        return GL_OK;
    /* The copy itself cannot be interrupted, so it must not be left waiting behind a kernel. */
    if (!upload || bytes > SLOT_BYTES)
        GL_TRY(gl_synchronize(device));
    gl_observe(upload ? GL_EVENT_UPLOAD : GL_EVENT_DOWNLOAD, NULL, bytes);
    transfer job = {device, upload, (char *)host, (gl_device_pointer)memory, .bytes = bytes};
    gl_status status;
    void *token = gl_wait_begin();
    GL_IN_CONTEXT(status, device, share_out(&job), "copying to or from the GPU");
    gl_wait_end(token);
    return status;
}

gl_status gl_upload(gl_device *device, void *target, const void *host, size_t bytes) {
    return move(device, true, host, target, bytes);
}

gl_status gl_download(gl_device *device, void *host, const void *source, size_t bytes) {
    return move(device, false, host, source, bytes);
}
