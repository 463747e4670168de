#include "core/poison.h"
#include "scheduler/job_state.h"
#include "scheduler/streaming_copy.h"

enum {
    ALIGNMENT = 64,
    CHUNK_BYTES = 64 << 10, /* holds all of a standard request but its body and reply */
    /* Anyone can announce a huge body, so its room is at most this many times what has come. The
     * first read of a photo is enough for all of it, which is then never moved. */
    ROOM_FOR_A_BYTE = 256,
    OPENING_BYTES = 8 << 10, /* less waits in the job's first chunk */
    COSTLY_MOVE_BYTES = 1 << 20,
    UNKNOWN_BODY_BYTES = 256 << 10,
    PROBED_BYTES = 2 << 10 /* of a body's start, which holds most image headers */
};

/* The start of each block that a job takes for job_alloc(). */
typedef struct chunk {
    struct chunk *older;
    size_t size;
} chunk;

static void *take(budget *memory, job_state *state, size_t bytes, problem *why)
{
    void *taken = budget_take(memory, (budget_claim){bytes, state->held, state->use, false}, why);
    if (taken) state->held += round_up(bytes, BUDGET_GRANULE);
    return taken;
}

static void *carve(block *from, size_t bytes)
{
    uint8_t *start = from->data;
    const size_t step = round_up(bytes, ALIGNMENT);
    *from = (block){start + step, from->size - step};
    UNPOISON(start, bytes);
    return start;
}

static void *allocate(budget *memory, job_state *state, size_t bytes, problem *why)
{
    if (bytes <= state->spare.size && state->spare.data) return carve(&state->spare, bytes);

    const size_t wanted = min_size(bytes, SIZE_MAX / 2) + ALIGNMENT;
    const size_t size = round_up(max_size(wanted, CHUNK_BYTES), BUDGET_GRANULE);
    chunk *added = take(memory, state, size, why);
    if (!added) return NULL;
    *added = (chunk){state->chunks, size};
    state->chunks = added;

    block room = {(uint8_t *)added + ALIGNMENT, size - ALIGNMENT};
    POISON(room.data, room.size);
    void *start = carve(&room, bytes);
    if (room.size > state->spare.size) state->spare = room;
    return start;
}

struct job *job_create(budget *memory, problem *why)
{
    job_state first = {.references = 1,
                       .ending = PTHREAD_MUTEX_INITIALIZER,
                       .allocating = PTHREAD_MUTEX_INITIALIZER,
                       .use = BUDGET_FOR_NEW_WORK};
    budget_join(memory);
    struct {
        struct job job;
        job_state state;
    } *both = allocate(memory, &first, sizeof *both, why);
    if (!both) {
        budget_leave(memory);
        return NULL;
    }
    both->state = first;
    both->state.item = (queue_item){.job = &both->job, .shares = both->state.shares};
    both->job = (struct job){.memory = memory, .state = &both->state};
    return &both->job;
}

void job_retain(struct job *job)
{
    atomic_fetch_add(&job->state->references, 1);
}

void job_drop_steps(struct job *job)
{
    if (job->steps && job->steps->release) job->steps->release(job);
    job->steps = NULL;
}

static void give_body_room(struct job *job)
{
    const job_state *state = job->state;
    if (state->body_has_block)
        budget_give(job->memory, state->body_room.data, state->body_room.size);
}

void job_release(struct job *job)
{
    if (!job || atomic_fetch_sub(&job->state->references, 1) > 1) return;
    job_drop_steps(job);
    budget *memory = job->memory;
    give_body_room(job);
    for (chunk *entry = job->state->chunks; entry;) {
        chunk *older = entry->older;
        budget_give(memory, entry, entry->size);
        entry = older;
    }
    budget_leave(memory);
}

void *job_alloc(struct job *job, size_t bytes, problem *why)
{
    pthread_mutex_lock(&job->state->allocating);
    void *start = allocate(job->memory, job->state, bytes, why);
    pthread_mutex_unlock(&job->state->allocating);
    return start;
}

void job_charge(struct job *job, size_t bytes)
{
    job->state->held += bytes;
}

status job_check_size(const struct job *job, size_t bytes, problem *why)
{
    const job_state *state = job->state;
    return budget_check_size(job->memory, (budget_claim){bytes, state->held, state->use, false},
                             why);
}

status job_reserve(struct job *job, size_t bytes, reservation *out, problem *why)
{
    const budget_claim claim = {bytes, job->state->held, BUDGET_FOR_PROGRESS, true};
    *out = (reservation){bytes ? budget_take(job->memory, claim, why) : NULL, bytes};
    return out->block || !bytes ? STATUS_OK : why->code;
}

void job_unreserve(struct job *job, reservation taken)
{
    budget_give(job->memory, taken.block, taken.bytes);
}

static size_t next_body_room(size_t needed, size_t expected, bool is_late)
{
    const size_t hoped = expected >= needed ? expected : max_size(2 * needed, UNKNOWN_BODY_BYTES);
    return !is_late && hoped / ROOM_FOR_A_BYTE <= needed ? hoped : min_size(2 * needed, hoped);
}

static size_t held_by_body(const job_state *state)
{
    return state->body_has_block ? round_up(state->body_room.size, BUDGET_GRANULE) : 0;
}

static status open_body(struct job *job, problem *why)
{
    uint8_t *room = job_alloc(job, OPENING_BYTES, why);
    if (!room) return why->code;
    job->state->body_room = (block){room, OPENING_BYTES};
    job->body.data = room;
    return STATUS_OK;
}

static status resize_body(struct job *job, size_t size, bool is_late, problem *why)
{
    job_state *state = job->state;
    const block old = state->body_room;
    const budget_claim claim = {size, state->held - held_by_body(state), state->use, false};
    uint8_t *room = old.data;
    if (old.size < COSTLY_MOVE_BYTES || !budget_extend(job->memory, old.data, old.size, claim)) {
        room = (is_late ? budget_take_free : budget_take)(job->memory, claim, why);
        if (!room) return why->code;
        if (old.data) streaming_copy(room, old.data, job->body.size);
        give_body_room(job);
    }
    state->body_room = (block){room, size};
    state->body_has_block = true;
    state->held = claim.held + held_by_body(state);
    job->body.data = room;
    return STATUS_OK;
}

static status append_body(struct job *job, span piece, size_t expected, bool is_late, problem *why)
{
    if (!piece.size) return STATUS_OK;
    const size_t needed = job->body.size + piece.size;
    if (needed > job->state->body_room.size) {
        const size_t size = next_body_room(needed, expected, is_late);
        const bool is_opening =
            !job->body.size && needed <= OPENING_BYTES && size == 2 * needed && size != expected;
        if (is_opening ? open_body(job, why) : resize_body(job, size, is_late, why))
            return why->code;
    }
    uint8_t *end = job->state->body_room.data + job->body.size;
    const size_t cached = job->body.size ? 0 : min_size(piece.size, PROBED_BYTES);
    memcpy(end, piece.data, cached);
    streaming_copy(end + cached, piece.data + cached, piece.size - cached);
    job->body.size = needed;
    return STATUS_OK;
}

status job_append_body(struct job *job, span piece, size_t expected, problem *why)
{
    return append_body(job, piece, expected, false, why);
}

status job_append_late_body(struct job *job, span piece, size_t expected, problem *why)
{
    return append_body(job, piece, expected, true, why);
}

void job_trim_body(struct job *job)
{
    job_state *state = job->state;
    const block room = state->body_room;
    const size_t kept = round_up(2 * job->body.size, BUDGET_GRANULE);
    if (!state->body_has_block || kept >= room.size) return;
    budget_give(job->memory, room.data + kept, room.size - kept);
    state->held -= held_by_body(state) - kept;
    state->body_room.size = kept;
    /* Many such stubs would leave only gaps too short for a photo, so they move together. */
    problem unused;
    if (kept < COSTLY_MOVE_BYTES) (void)resize_body(job, kept, true, &unused);
}

status job_add_tasks(struct job *job, int count, problem *why)
{
    job_task *tasks = job_alloc(job, (size_t)count * sizeof *tasks, why);
    task_state *states = tasks ? job_alloc(job, (size_t)count * sizeof *states, why) : NULL;
    if (!states) return why->code;
    for (int i = 0; i < count; i++) {
        task_clear(&tasks[i].task);
        tasks[i].failure.code = STATUS_OK;
        tasks[i].failed = NULL;
        tasks[i].follow_up = NULL;
        tasks[i].follow_up_bytes = 0;
        tasks[i].state = &states[i];
        states[i] =
            (task_state){.item = {.job = job, .task = &tasks[i], .shares = job->state->shares}};
    }
    job->tasks = tasks;
    job->task_count = count;
    return STATUS_OK;
}
