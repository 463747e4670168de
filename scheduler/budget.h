/* The host memory of all jobs: one mapping, made at start-up and lent out in blocks.
 * Small blocks come from its low end, which a back end may pin. Safe from any thread. */
#pragma once

#include "core/backend.h"

enum {
    BUDGET_GRANULE = 16 << 10,     /* blocks are aligned to a page and rounded up to this */
    BUDGET_NOTICED_BYTES = 1 << 20 /* less of a library's memory is not worth a system call */
};

typedef struct budget budget;

/* Each use must leave a share free for those after it, or uploads would starve the work that
 * frees them, and decoding would starve the replies. */
typedef enum budget_use {
    BUDGET_FOR_NEW_WORK,
    BUDGET_FOR_PIXELS,
    BUDGET_FOR_PROGRESS
} budget_use;

typedef struct budget_claim {
    size_t bytes;
    size_t held; /* by the same job already */
    budget_use use;
    /* The block stands for memory that a library allocates elsewhere. Until it is written to, it
     * takes none itself. */
    bool stands_in;
} budget_claim;

/* Frees some blocks whose holders can do without them, and returns false if there are none. It is
 * called on any thread, with no lock of the budget's held. */
typedef struct budget_reclaimer {
    bool (*reclaim)(void *context);
    void *context;
} budget_reclaimer;

typedef struct budget_usage {
    size_t capacity, pinned, used, peak;
} budget_usage;

/* Commits no memory. Returns NULL if the address space cannot be had. */
budget *budget_create(named_limit bytes);

/* Pins the first `bytes`. Call it at most once, before any block is taken. */
status budget_pin(budget *pool, size_t bytes, backend *device, problem *why);

/* Has malloc keep freed blocks of under BUDGET_NOTICED_BYTES, and no others. Left to itself, glibc
 * first returns small ones only to fault them in again, and later keeps a decoder's largest.
 * It affects the whole process, so the library leaves it to programs. */
void budget_tune_heap(void);

/* Call it while there is no job. */
void budget_set_reclaimer(budget *pool, budget_reclaimer reclaimer);

size_t budget_pinned_bytes(const budget *pool);

bool budget_holds(const budget *pool, const void *address);

/* A job joins before it takes its first block, and leaves after it has given back its last. */
void budget_join(budget *pool);
void budget_leave(budget *pool);

/* Returns uninitialised memory, and never waits. On NULL, `why` is STATUS_OVERLOADED only if other
 * jobs are to blame, so that a retry can cure it, and otherwise STATUS_TOO_LARGE. */
void *budget_take(budget *pool, budget_claim claim, problem *why);

/* Likewise, but takes only what is free, without asking the reclaimer, and fills the first gap that
 * fits. */
void *budget_take_free(budget *pool, budget_claim claim, problem *why);

/* Lengthens a block of `bytes` to the claim's where it lies, if what follows it is free. */
bool budget_extend(budget *pool, void *block, size_t bytes, budget_claim claim);

/* `bytes` is the size that was asked for. A block's end may be given back alone, from the start of
 * any granule. Accepts NULL. */
void budget_give(budget *pool, void *block, size_t bytes);

/* STATUS_TOO_LARGE unless an otherwise idle pool is sure to have room. */
status budget_check_size(const budget *pool, budget_claim claim, problem *why);

budget_usage budget_measure(budget *pool);

/* Destroy the back end that pinned it first. Accepts NULL. */
void budget_destroy(budget *pool);
