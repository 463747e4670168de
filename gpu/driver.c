#include "gpu/driver.h"

#include <cuda.h>
#include <dlfcn.h>
#include <pthread.h>

/* Linking the driver would keep the program from starting on a machine without one. */
static struct {
    CUresult (*get_context)(CUcontext *out);
    CUresult (*set_context)(CUcontext context);
    CUresult (*get_attribute)(void *out, CUpointer_attribute which, CUdeviceptr pointer);
} driver;

static void find_functions(void)
{
    void *library = dlopen("libcuda.so.1", RTLD_LAZY);
    *(void **)&driver.get_context = dlsym(library, "cuCtxGetCurrent");
    *(void **)&driver.set_context = dlsym(library, "cuCtxSetCurrent");
    *(void **)&driver.get_attribute = dlsym(library, "cuPointerGetAttribute");
}

saved_context context_save(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, find_functions);
    CUcontext current = NULL;
    driver.get_context(&current);
    return (saved_context){current};
}

void context_restore(saved_context saved)
{
    driver.set_context(saved.context);
}

bool allocation_spans(const void *start, size_t bytes)
{
    const CUdeviceptr address = (CUdeviceptr)(uintptr_t)start;
    CUdeviceptr first = 0;
    size_t size = 0;
    return !driver.get_attribute(&first, CU_POINTER_ATTRIBUTE_RANGE_START_ADDR, address) &&
           !driver.get_attribute(&size, CU_POINTER_ATTRIBUTE_RANGE_SIZE, address) &&
           bytes <= size - (address - first);
}
