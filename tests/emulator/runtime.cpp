#include <cuda_runtime_api.h>

#include <cstdlib>
#include <cstring>
#include <map>
#include <mutex>

extern "C" {
#include "gpu/driver.h"
}

namespace
{

constexpr size_t DEVICE_BYTES = size_t{1} << 30;
constexpr size_t ALIGNMENT = 256;

std::mutex allocations_lock;

/* Device memory: the size that starts at each address. It outlasts the handlers of exit(). */
std::map<const char *, size_t> &allocations()
{
    static auto *const all = new std::map<const char *, size_t>;
    return *all;
}

/* How far device memory goes on from `address`; 0 for host memory. */
size_t device_bytes_from(const void *address)
{
    const std::lock_guard<std::mutex> held(allocations_lock);
    const auto *at = static_cast<const char *>(address);
    auto after = allocations().upper_bound(at);
    if (after == allocations().begin()) return 0;
    const auto &[start, size] = *std::prev(after);
    const char *end = start + size;
    return at < end ? static_cast<size_t>(end - at) : 0;
}

/* New memory holds rubbish, so that a kernel that counts on zeros fails. */
cudaError_t allocate(void **memory, size_t bytes)
{
    if (posix_memalign(memory, ALIGNMENT, bytes) != 0) return cudaErrorMemoryAllocation;
    memset(*memory, 0xA5, bytes);
    return cudaSuccess;
}

bool goes_that_way(void *to, const void *from, cudaMemcpyKind kind)
{
    return (device_bytes_from(from) > 0) == (kind != cudaMemcpyHostToDevice) &&
           (device_bytes_from(to) > 0) == (kind != cudaMemcpyDeviceToHost);
}

} // namespace

saved_context context_save()
{
    return {};
}

void context_restore(saved_context /*saved*/)
{
}

bool allocation_spans(const void *start, size_t bytes)
{
    return bytes <= device_bytes_from(start);
}

const char *cudaGetErrorName(cudaError_t error)
{
    return error == cudaSuccess ? "cudaSuccess" : "an emulated error";
}

const char *cudaGetErrorString(cudaError_t error)
{
    return cudaGetErrorName(error);
}

cudaError_t cudaGetLastError()
{
    return cudaSuccess;
}

cudaError_t cudaDriverGetVersion(int *version)
{
    *version = CUDART_VERSION;
    return cudaSuccess;
}

cudaError_t cudaGetDeviceCount(int *count)
{
    *count = 1;
    return cudaSuccess;
}

cudaError_t cudaSetDevice(int device)
{
    return device == 0 ? cudaSuccess : cudaErrorInvalidValue;
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp *properties, int /*device*/)
{
    *properties = {"host emulation", 2, 1024, 0, 1};
    return cudaSuccess;
}

cudaError_t cudaMemGetInfo(size_t *free_bytes, size_t *total_bytes)
{
    *free_bytes = *total_bytes = DEVICE_BYTES;
    return cudaSuccess;
}

cudaError_t cudaMalloc(void **memory, size_t bytes)
{
    const cudaError_t error = allocate(memory, bytes);
    const std::lock_guard<std::mutex> held(allocations_lock);
    if (error == cudaSuccess) allocations()[static_cast<const char *>(*memory)] = bytes;
    return error;
}

cudaError_t cudaFree(void *memory)
{
    const std::lock_guard<std::mutex> held(allocations_lock);
    allocations().erase(static_cast<const char *>(memory));
    free(memory);
    return cudaSuccess;
}

cudaError_t cudaPointerGetAttributes(cudaPointerAttributes *out, const void *address)
{
    *out = {device_bytes_from(address) ? cudaMemoryTypeDevice : cudaMemoryTypeUnregistered, 0};
    return cudaSuccess;
}

cudaError_t cudaMallocHost(void **memory, size_t bytes)
{
    return allocate(memory, bytes);
}

cudaError_t cudaFreeHost(void *memory)
{
    free(memory);
    return cudaSuccess;
}

cudaError_t cudaHostRegister(void * /*memory*/, size_t /*bytes*/, unsigned /*flags*/)
{
    return cudaSuccess;
}

cudaError_t cudaHostUnregister(void * /*memory*/)
{
    return cudaSuccess;
}

cudaError_t cudaMemcpyAsync(void *to, const void *from, size_t bytes, cudaMemcpyKind kind,
                            cudaStream_t stream)
{
    return cudaMemcpy2DAsync(to, bytes, from, bytes, bytes, 1, kind, stream);
}

cudaError_t cudaMemcpyBatchAsync(void *const *to, const void *const *from, const size_t *bytes,
                                 size_t count, cudaMemcpyAttributes *attributes, size_t *firsts,
                                 size_t attribute_count, cudaStream_t stream)
{
    if (!stream || !attribute_count || firsts[0] || !attributes->srcAccessOrder)
        return cudaErrorInvalidValue;
    while (count--) /* in no promised order */
        memcpy(to[count], from[count], bytes[count]);
    return cudaSuccess;
}

cudaError_t cudaMemcpy2DAsync(void *to, size_t to_stride, const void *from, size_t from_stride,
                              size_t row_bytes, size_t rows, cudaMemcpyKind kind,
                              cudaStream_t stream)
{
    if (!stream || row_bytes > to_stride || row_bytes > from_stride ||
        (row_bytes && !goes_that_way(to, from, kind)))
        return cudaErrorInvalidValue;
    for (size_t row = 0; row < rows; row++)
        memcpy(static_cast<char *>(to) + row * to_stride,
               static_cast<const char *>(from) + row * from_stride, row_bytes);
    return cudaSuccess;
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t *stream, unsigned /*flags*/)
{
    *stream = stream;
    return cudaSuccess;
}

cudaError_t cudaStreamSynchronize(cudaStream_t /*stream*/)
{
    return cudaSuccess;
}

cudaError_t cudaStreamDestroy(cudaStream_t /*stream*/)
{
    return cudaSuccess;
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t *event, unsigned /*flags*/)
{
    *event = event;
    return cudaSuccess;
}

cudaError_t cudaEventDestroy(cudaEvent_t /*event*/)
{
    return cudaSuccess;
}

cudaError_t cudaEventRecord(cudaEvent_t /*event*/, cudaStream_t /*stream*/)
{
    return cudaSuccess;
}

cudaError_t cudaEventSynchronize(cudaEvent_t /*event*/)
{
    return cudaSuccess;
}
