#include "gpu/device.h"

#include <nvtx3/nvToolsExt.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    MIB = 1 << 20,
    DEFAULT_LANES = 4,
    LEAST_LANE_DEVICE_BYTES = 32 * MIB,
    LEAST_LANE_HOST_BYTES = 2 * MIB,
    /* Room for the largest task: two sets of the most corners, with the longest descriptors. */
    MOST_LANE_HOST_BYTES = 32 * MIB,
    /* The driver loads kernels into what is left. */
    DEVICE_RESERVE_BYTES = 128 * MIB
};

typedef struct gpu_backend {
    backend interface;
    int device;
    void *pinned;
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

static int run(backend *self, int lane_index, task *const *tasks, int count, problem *why)
{
    lane *chosen = gpu_lane(self, lane_index);
    cudaError_t error = cudaSetDevice(((gpu_backend *)self)->device);
    if (error == cudaSuccess) {
        nvtxRangePushA("batch");
        count = lane_plan(chosen, tasks, count);
        lane_upload(chosen);
        lane_launch(chosen, 0, STAGE_COUNT);
        lane_download(chosen);
        error = lane_finish(chosen);
        nvtxRangePop();
    }
    if (error == cudaSuccess) return count;
    report(why, "running a batch", error);
    return 0;
}

static status pin(backend *self, void *memory, size_t bytes, problem *why)
{
    gpu_backend *gpu = (gpu_backend *)self;
    cudaError_t error = cudaSetDevice(gpu->device);
    if (error == cudaSuccess) error = cudaHostRegister(memory, bytes, cudaHostRegisterDefault);
    if (error != cudaSuccess) {
        cudaGetLastError(); /* so that this thread's next batch is not blamed */
        return report(why, "page-locking host memory", error);
    }
    gpu->pinned = memory;
    return STATUS_OK;
}

static void destroy(backend *self)
{
    gpu_backend *gpu = (gpu_backend *)self;
    for (int i = 0; i < self->lane_count; i++)
        lane_close(&gpu->lanes[i]);
    if (gpu->pinned) cudaHostUnregister(gpu->pinned);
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

static status open_lanes(gpu_backend *gpu, const gpu_config *config, problem *why)
{
    struct cudaDeviceProp properties;
    size_t free_bytes = 0;
    size_t total_bytes = 0;
    cudaError_t error = cudaSetDevice(gpu->device);
    if (error == cudaSuccess) error = cudaGetDeviceProperties(&properties, gpu->device);
    if (error == cudaSuccess) error = cudaMemGetInfo(&free_bytes, &total_bytes);
    if (error != cudaSuccess) return report(why, "opening the device", error);
    backend *self = &gpu->interface;
    snprintf(self->device, sizeof self->device, "%s", properties.name);

    const size_t lanes = (size_t)self->lane_count;
    const size_t usable =
        free_bytes - min_size(free_bytes, max_size(DEVICE_RESERVE_BYTES, free_bytes / 8));
    const size_t device_bytes = min_size(config->device_bytes, usable) / lanes;
    const size_t host_share = config->host_bytes / lanes;
    if (device_bytes < LEAST_LANE_DEVICE_BYTES || host_share < LEAST_LANE_HOST_BYTES + sizeof(lane))
        return problem_set(why, STATUS_OVERLOADED,
                           "%zu lanes do not fit %zu MiB of device memory and %zu MiB of staging; "
                           "use fewer, raise --gpu-memory or --host-memory, or free the device",
                           lanes, device_bytes * lanes / MIB, config->host_bytes / MIB);
    const size_t host_bytes =
        min_size(min_size(host_share - sizeof(lane), MOST_LANE_HOST_BYTES), device_bytes / 4);
    self->device_bytes = device_bytes * lanes;
    self->host_bytes = (host_bytes + sizeof(lane)) * lanes;

    const int warps =
        properties.multiProcessorCount * properties.maxThreadsPerMultiProcessor / WARP;
    for (size_t i = 0; i < lanes && error == cudaSuccess; i++)
        error = lane_open(&gpu->lanes[i], device_bytes, host_bytes, warps);
    return error == cudaSuccess ? STATUS_OK : report(why, "allocating the lanes", error);
}

/* A build with no code for this device shows only when a kernel is launched. */
static status prove_kernels(backend *self, problem *why)
{
    stages_load();
    uint8_t pixel = 0;
    keypoint corner;
    task probe = {.settings = options_for(DETECTOR_HARRIS), .input_count = 1};
    probe.settings.descriptor = DESCRIPTOR_NONE;
    probe.settings.descriptor_bytes = 0;
    probe.settings.max_corners = 1;
    probe.inputs[0] = (task_input){
        .source = {&pixel, 1, 1, 1, 1}, .wanted = FEATURES_DETECTED, .found = {.corners = &corner}};
    task *tasks[] = {&probe};
    return run(self, 0, tasks, 1, why) ? STATUS_OK : why->code;
}

status gpu_open(const gpu_config *config, backend **out, problem *why)
{
    *out = NULL;
    status result = find_device(config->device, why);
    if (result != STATUS_OK) return result;

    const int lanes = config->lanes ? config->lanes : DEFAULT_LANES;
    gpu_backend *gpu = calloc(1, sizeof *gpu + (size_t)lanes * sizeof(lane));
    if (!gpu) return problem_set(why, STATUS_OVERLOADED, "no host memory for %d lanes", lanes);
    gpu->interface =
        (backend){.name = "cuda", .lane_count = lanes, .run = run, .pin = pin, .destroy = destroy};
    gpu->device = config->device;
    result = open_lanes(gpu, config, why);
    if (result == STATUS_OK) result = prove_kernels(&gpu->interface, why);
    if (result == STATUS_OK)
        *out = &gpu->interface;
    else
        destroy(&gpu->interface);
    return result;
}
