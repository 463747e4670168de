#include "gpu/planning.h"

/* No kernel does this yet, so the task goes to the CPU back end. */
placement plan_disparity(struct batch *batch, const gpu_operands *on)
{
    (void)on;
    batch->used.overflow = OVERFLOW_OTHER;
    return (placement){0};
}
