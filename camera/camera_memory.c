#include "camera/camera_memory.h"

#include <stdlib.h>

typedef union header {
    size_t bytes;
    max_align_t alignment;
} header;

void *camera_allocate(const camera_budget *budget, size_t bytes, problem *why)
{
    bytes += sizeof(header);
    if (budget->reserve(budget->context, bytes, why)) return NULL;
    header *block = malloc(bytes);
    if (!block) {
        budget->release(budget->context, bytes);
        problem_set(why, STATUS_OVERLOADED, "there is no memory for this camera; try again");
        return NULL;
    }
    block->bytes = bytes;
    return block + 1;
}

void camera_free(const camera_budget *budget, void *memory)
{
    if (!memory) return;
    const size_t bytes = camera_allocation_size(memory);
    free((header *)memory - 1);
    budget->release(budget->context, bytes);
}

size_t camera_allocation_size(const void *memory)
{
    return memory ? ((const header *)memory - 1)->bytes : 0;
}
