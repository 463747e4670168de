#include "gpu/device.h"

#include "gpu/driver.h"
#include "gpu/memory_budget.h"

#include <nvtx3/nvToolsExt.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    MIB = 1 << 20,
    DEFAULT_LANES = 4,
    LEAST_LANE_DEVICE_BYTES = 32 * MIB,
    LEAST_LANE_HOST_BYTES = 2 * MIB,
    /* Room for the largest task: two sets of the most corners, with the longest descriptors. */
    MOST_LANE_HOST_BYTES = 32 * MIB,
    CACHE_SHARE = 8, /* of the device memory */
    SHARE_ALIGNMENT = 16 << 10
};

typedef struct gpu_backend {
    backend interface;
    int device;
    void *pinned;
    uint8_t *memory; /* the cache, each lane's mirrored part, and then each lane's scratch */
    device_cache *cache;
    cudaStream_t downloads;
    /* Batches share it, and a task that needs the scratch of all lanes holds it alone. */
    pthread_rwlock_t scratch_lock;
    uint8_t *scratch;
    size_t scratch_bytes;
    lane lanes[];
} gpu_backend;

static status report(problem *why, const char *doing, cudaError_t error)
{
    return problem_set(why, STATUS_INTERNAL, "CUDA failed while %s: %s (%s)", doing,
                       cudaGetErrorString(error), cudaGetErrorName(error));
}

lane *gpu_lane(backend *gpu, int index)
{
    return &((gpu_backend *)gpu)->lanes[index];
}

/* Also clears the error, so that this thread's next batch is not blamed for it. */
static status report_and_clear(problem *why, const char *doing, cudaError_t error)
{
    if (error == cudaSuccess) return STATUS_OK;
    cudaGetLastError();
    return report(why, doing, error);
}

/* Makes our device the calling thread's, until context_restore(). */
static saved_context enter(const gpu_backend *gpu, cudaError_t *error)
{
    const saved_context saved = context_save();
    *error = cudaSetDevice(gpu->device);
    return saved;
}

static int run_batch(lane *on, struct task *const *tasks, int count, bool spins)
{
    nvtxRangePushA("batch");
    count = lane_plan(on, tasks, count);
    lane_upload(on);
    lane_launch(on, 0, on->batch.used.launch_count);
    lane_download(on);
    lane_finish(on, spins);
    nvtxRangePop();
    return count;
}

static void run_in_all_scratch(gpu_backend *gpu, lane *on, struct task *const *task)
{
    uint8_t *const own = on->batch.scratch;
    const size_t own_bytes = on->batch.scratch_bytes;
    pthread_rwlock_wrlock(&gpu->scratch_lock);
    on->batch.scratch = gpu->scratch;
    on->batch.scratch_bytes = gpu->scratch_bytes;
    run_batch(on, task, 1, false);
    on->batch.scratch = own;
    on->batch.scratch_bytes = own_bytes;
    pthread_rwlock_unlock(&gpu->scratch_lock);
}

static int run_on(gpu_backend *gpu, lane *on, struct task *const *tasks, int count, bool spins,
                  problem *why)
{
    if (report_and_clear(why, "running a batch", cudaSetDevice(gpu->device))) return 0;
    pthread_rwlock_rdlock(&gpu->scratch_lock);
    count = run_batch(on, tasks, count, spins);
    pthread_rwlock_unlock(&gpu->scratch_lock);
    for (uint64_t left = on->lacking_scratch; left && on->error == cudaSuccess; left &= left - 1)
        run_in_all_scratch(gpu, on, &tasks[__builtin_ctzll(left)]);
    return report_and_clear(why, "running a batch", on->error) ? 0 : count;
}

static int run(backend *self, int lane_index, struct task *const *tasks, int count, problem *why)
{
    return run_on((gpu_backend *)self, gpu_lane(self, lane_index), tasks, count, false, why);
}

static int run_urgently(backend *self, int lane_index, struct task *task, problem *why)
{
    const saved_context saved = context_save();
    const int ran = run_on((gpu_backend *)self, gpu_lane(self, lane_index), &task, 1, true, why);
    context_restore(saved);
    return ran;
}

static bool is_on_device(const gpu_backend *gpu, const uint8_t *address)
{
    struct cudaPointerAttributes about;
    if (cudaPointerGetAttributes(&about, address) != cudaSuccess) return false;
    return about.type == cudaMemoryTypeManaged ||
           (about.type == cudaMemoryTypeDevice && about.device == gpu->device);
}

/* A copy from a wrong address would be a fault of the device, and end every other call too. */
static status check_pixels(const gpu_backend *gpu, const image *pixels, void *stream, problem *why)
{
    const uint8_t *end = image_row(pixels, pixels->height - 1) + image_row_bytes(pixels);
    if (!is_on_device(gpu, pixels->pixels))
        return problem_set(why, STATUS_BAD_REQUEST,
                           "the pixels are not in the memory of CUDA device %d; move them there, "
                           "or pass them as host pixels",
                           gpu->device);
    if (!is_on_device(gpu, end - 1) ||
        !allocation_spans(pixels->pixels, (size_t)(end - pixels->pixels)))
        return problem_set(why, STATUS_BAD_REQUEST,
                           "the pixels reach past the end of their allocation; check the width, "
                           "height and stride");
    const cudaError_t error = cudaStreamSynchronize(stream);
    if (error == cudaSuccess) return STATUS_OK;
    return problem_set(why, STATUS_BAD_REQUEST, "waiting for the pixels' stream failed: %s",
                       cudaGetErrorString(error));
}

static status admit_pixels(backend *self, const image *pixels, void *stream, problem *why)
{
    const gpu_backend *gpu = (gpu_backend *)self;
    cudaError_t error;
    const saved_context saved = enter(gpu, &error);
    const status result = error == cudaSuccess ? check_pixels(gpu, pixels, stream, why)
                                               : report(why, "opening the device", error);
    cudaGetLastError();
    context_restore(saved);
    return result;
}

static status download(backend *self, const image *to, const image *from, problem *why)
{
    const gpu_backend *gpu = (gpu_backend *)self;
    cudaError_t error;
    const saved_context saved = enter(gpu, &error);
    if (error == cudaSuccess)
        error = cudaMemcpy2DAsync(to->pixels, (size_t)to->stride, from->pixels,
                                  (size_t)from->stride, image_row_bytes(from), (size_t)from->height,
                                  cudaMemcpyDeviceToHost, gpu->downloads);
    if (error == cudaSuccess) error = cudaStreamSynchronize(gpu->downloads);
    context_restore(saved);
    return report_and_clear(why, "fetching pixels", error);
}

static status pin(backend *self, void *memory, size_t bytes, problem *why)
{
    gpu_backend *gpu = (gpu_backend *)self;
    cudaError_t error;
    const saved_context saved = enter(gpu, &error);
    if (error == cudaSuccess) error = cudaHostRegister(memory, bytes, cudaHostRegisterDefault);
    if (error == cudaSuccess) gpu->pinned = memory;
    context_restore(saved);
    return report_and_clear(why, "page-locking host memory", error);
}

static void destroy(backend *self)
{
    gpu_backend *gpu = (gpu_backend *)self;
    cudaError_t error;
    const saved_context saved = enter(gpu, &error);
    for (int i = 0; i < self->lane_count; i++)
        lane_close(&gpu->lanes[i]);
    if (gpu->downloads) cudaStreamDestroy(gpu->downloads);
    if (gpu->memory) cudaFree(gpu->memory);
    if (gpu->pinned) cudaHostUnregister(gpu->pinned);
    cudaGetLastError();
    context_restore(saved);
    device_cache_destroy(gpu->cache);
    pthread_rwlock_destroy(&gpu->scratch_lock);
    free(gpu);
}

static status find_device(int device, problem *why)
{
    int driver = 0;
    cudaDriverGetVersion(&driver);
    if (!driver) return problem_set(why, STATUS_UNAVAILABLE, "no NVIDIA driver is loaded");
    int count = 0;
    const cudaError_t error = cudaGetDeviceCount(&count);
    if (error == cudaErrorInsufficientDriver)
        return problem_set(why, STATUS_UNAVAILABLE,
                           "the NVIDIA driver is too old: it runs CUDA %d.%d, and this build needs "
                           "CUDA %d; update the driver, or build with an older toolkit",
                           driver / 1000, driver % 1000 / 10, CUDART_VERSION / 1000);
    if (error == cudaErrorNoDevice)
        return problem_set(why, STATUS_UNAVAILABLE, "the NVIDIA driver sees no device");
    if (error != cudaSuccess) return report(why, "looking for a device", error);
    if (device >= count)
        return problem_set(why, STATUS_UNAVAILABLE, "there is no device %d: the driver sees %d",
                           device, count);
    return STATUS_OK;
}

static size_t aligned_share(size_t bytes, size_t parts)
{
    return bytes / parts / SHARE_ALIGNMENT * SHARE_ALIGNMENT;
}

/* `model` has all but the lane's own places. */
static status divide_memory(gpu_backend *gpu, lane_config model, problem *why)
{
    const size_t total = gpu->interface.device_bytes;
    const size_t lanes = (size_t)gpu->interface.lane_count;
    cudaError_t error = cudaMalloc((void **)&gpu->memory, total);
    if (error != cudaSuccess) return report_and_clear(why, "allocating the lanes", error);
    const size_t cache_bytes = aligned_share(total, CACHE_SHARE);
    model.cache = gpu->cache = device_cache_create(gpu->memory, cache_bytes);
    if (!gpu->cache)
        return problem_set(why, STATUS_OVERLOADED, "no host memory for the GPU's cache");

    gpu->scratch = gpu->memory + cache_bytes + lanes * model.host_bytes;
    gpu->scratch_bytes = total - (size_t)(gpu->scratch - gpu->memory);
    model.scratch_bytes = aligned_share(gpu->scratch_bytes, lanes);
    error = cudaStreamCreateWithFlags(&gpu->downloads, cudaStreamNonBlocking);
    for (size_t i = 0; i < lanes && error == cudaSuccess; i++) {
        model.mirrored = gpu->memory + cache_bytes + i * model.host_bytes;
        model.scratch = gpu->scratch + i * model.scratch_bytes;
        error = lane_open(&gpu->lanes[i], &model);
    }
    return report_and_clear(why, "allocating the lanes", error);
}

static status open_lanes(gpu_backend *gpu, const gpu_config *config, problem *why)
{
    struct cudaDeviceProp properties;
    size_t free_bytes = 0;
    size_t total_bytes = 0;
    cudaError_t error = cudaSetDevice(gpu->device);
    if (error == cudaSuccess) error = cudaGetDeviceProperties(&properties, gpu->device);
    if (error == cudaSuccess) error = cudaMemGetInfo(&free_bytes, &total_bytes);
    if (error != cudaSuccess) return report_and_clear(why, "opening the device", error);
    backend *self = &gpu->interface;
    snprintf(self->device, sizeof self->device, "%s", properties.name);
    if (properties.integrated) free_bytes = max_size(free_bytes, host_available_bytes());

    const size_t lanes = (size_t)self->lane_count;
    const size_t device_bytes = gpu_budget(config->device_bytes, free_bytes, properties.integrated);
    const size_t books = lanes * sizeof(lane) + device_cache_host_bytes();
    const size_t staging = config->host_bytes - min_size(config->host_bytes, books);
    if (device_bytes / lanes < LEAST_LANE_DEVICE_BYTES || staging / lanes < LEAST_LANE_HOST_BYTES)
        return problem_set(why, STATUS_OVERLOADED,
                           "%zu lanes do not fit %zu MiB of device memory and %zu MiB of staging; "
                           "use fewer, raise %s, or free the device",
                           lanes, device_bytes / MIB, config->host_bytes / MIB,
                           config->memory_names ? config->memory_names : "either");
    const size_t host_bytes =
        min_size(aligned_share(min_size(staging, device_bytes / 4), lanes), MOST_LANE_HOST_BYTES);
    self->device_bytes = device_bytes;
    self->host_bytes = host_bytes * lanes + books;
    const lane_config model = {
        .host_bytes = host_bytes,
        .resident_warps =
            properties.multiProcessorCount * properties.maxThreadsPerMultiProcessor / WARP,
        /* Without this, as under WSL2, the joint call faults on memory that we registered. */
        .joins_copies = properties.canUseHostPointerForRegisteredMem,
    };
    return divide_memory(gpu, model, why);
}

/* A build with no code for this device shows only when its kernels are loaded and run. */
static status prove_kernels(backend *self, problem *why)
{
    stages_load();
    if (report_and_clear(why, "loading the kernels", cudaGetLastError())) return why->code;
    uint8_t pixel = 0;
    keypoint corner;
    options settings = options_for(DETECTOR_HARRIS);
    settings.descriptor = DESCRIPTOR_NONE;
    settings.descriptor_bytes = 0;
    settings.max_corners = 1;
    struct task probe = {0};
    task_detect(&probe, task_load_pixels(&probe, (image){&pixel, 1, 1, 1, 1}, false), NULL,
                (feature_arguments){&settings, NULL}, (features){.corners = &corner});
    return run(self, 0, (struct task *[]){&probe}, 1, why) ? STATUS_OK : why->code;
}

status gpu_open(const gpu_config *config, backend **out, problem *why)
{
    *out = NULL;
    if (find_device(config->device, why)) return why->code;
    const int lanes = config->lanes ? config->lanes : DEFAULT_LANES;
    gpu_backend *gpu = calloc(1, sizeof *gpu + (size_t)lanes * sizeof(lane));
    if (!gpu) return problem_set(why, STATUS_OVERLOADED, "no host memory for %d lanes", lanes);
    gpu->interface = (backend){.name = "cuda",
                               .lane_count = lanes,
                               .run = run,
                               .run_urgently = run_urgently,
                               .admit_pixels = admit_pixels,
                               .download = download,
                               .pin = pin,
                               .destroy = destroy};
    gpu->device = config->device;
    /* A large task must not wait for a moment at which all lanes happen to be idle. */
    gpu->scratch_lock = (pthread_rwlock_t)PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;

    const saved_context saved = context_save();
    status result = open_lanes(gpu, config, why);
    if (result == STATUS_OK) result = prove_kernels(&gpu->interface, why);
    context_restore(saved);
    if (result == STATUS_OK)
        *out = &gpu->interface;
    else
        destroy(&gpu->interface);
    return result;
}
