/* Matches and verifies the chosen pairs. A fixed number of tasks each take one pair after another,
 * so lanes and workers stay busy together, and only the results grow with the number of pairs. */
#include "engine/pairs.h"

#include <stdlib.h>

enum {
    /* Pairs go by blocks of this many images a side, which a device can keep while it needs them.
     */
    BLOCK_IMAGES = 64,
    SCRATCH_SHARE = 32 /* of the host's budget */
};

typedef struct pair_queue {
    pairs_work *work;
    listed_pair **order;
    atomic_int taken;
} pair_queue;

typedef struct matcher {
    pair_queue *queue;
    listed_pair *pair;
    match *matches;
    verification state;
} matcher;

/* The model and the flags are copied, since the matcher goes on to another pair. */
static status keep_result(const matcher *self, problem *why)
{
    const verification *state = &self->state;
    listed_pair *out = self->pair;
    if (state->call->settings.model != MODEL_NONE && state->model.kind == MODEL_NONE)
        return STATUS_OK;
    if (list_matches(state->call, verified_matches(state), state->views[0]->found.count,
                     &out->matched, why))
        return why->code;
    if (state->model.kind == MODEL_NONE) return STATUS_OK;
    const size_t flags = (size_t)out->matched.count;
    fitted_model *model = job_alloc(state->call->job, sizeof *model + flags, why);
    if (!model) return why->code;
    *model = state->model;
    out->model = model;
    out->inliers = memcpy(model + 1, state->inliers, flags);
    return STATUS_OK;
}

static bool begin_next_pair(matcher *self, struct task *task)
{
    const pairs_work *work = self->queue->work;
    const int next = atomic_fetch_add(&self->queue->taken, 1);
    if (next >= work->result->count || atomic_load(&work->failure)) return false;
    self->pair = self->queue->order[next];
    const model_view **views = self->state.views;
    views[0] = &work->images[self->pair->a].view;
    views[1] = &work->images[self->pair->b].view;
    const operation *a = task_recall_view(task, views[0]);
    task_match(task, a, task_recall_view(task, views[1]),
               matching_rule(&work->call->settings, work->descriptor), self->matches);
    return true;
}

static bool go_on(job_task *entry)
{
    matcher *self = entry->context;
    if (verification_advance(&self->state, &entry->task, &entry->failure) ||
        (!entry->task.count && keep_result(self, &entry->failure)))
        return pairs_fail(self->queue->work, entry);
    if (entry->task.count) return true;
    const pairs_work *work = self->queue->work;
    if (work->call->count_step) work->call->count_step("pairs", work->result->count);
    return begin_next_pair(self, &entry->task);
}

static int64_t block_of(const listed_pair *pair)
{
    return (int64_t)(min_int(pair->a, pair->b) / BLOCK_IMAGES) << 32 |
           max_int(pair->a, pair->b) / BLOCK_IMAGES;
}

static int compare_blocks(const void *first, const void *second)
{
    const int64_t a = block_of(*(listed_pair *const *)first);
    const int64_t b = block_of(*(listed_pair *const *)second);
    return (a > b) - (a < b);
}

static pair_queue *queue_pairs(pairs_work *work, problem *why)
{
    const size_t count = (size_t)work->result->count;
    pair_queue *queue = job_alloc(work->call->job, sizeof *queue + count * sizeof(void *), why);
    if (!queue) return NULL;
    *queue = (pair_queue){work, .order = (listed_pair **)(queue + 1)};
    for (size_t i = 0; i < count; i++)
        queue->order[i] = &work->result->pairs[i];
    qsort((void *)queue->order, count, sizeof(void *), compare_blocks);
    return queue;
}

/* Enough for a full batch on every lane while every worker fits a model. */
static int count_matchers(const pairs_work *work, size_t bytes_each)
{
    const struct engine *engine = work->call->engine;
    const engine_settings *settings = &engine->settings;
    const int for_lanes = engine->device ? engine->device->lane_count * settings->max_batch : 0;
    const size_t affordable = settings->host_memory / SCRATCH_SHARE / bytes_each + 1;
    return (int)min_size(affordable,
                         (size_t)min_int(for_lanes + 2 * settings->threads, work->result->count));
}

status pairs_match(pairs_work *work, problem *why)
{
    struct call *call = work->call;
    size_t corners = 0;
    for (int i = 0; i < work->image_count; i++)
        corners = max_size(corners, (size_t)work->images[i].view.found.count);
    const size_t bytes =
        sizeof(matcher) + corners * sizeof(match) + verification_bytes(&call->settings, corners);
    pair_queue *queue = queue_pairs(work, why);
    if (!queue || job_add_tasks(call->job, count_matchers(work, bytes), why)) return why->code;
    for (job_task *entry = call->job->tasks; entry < call->job->tasks + call->job->task_count;
         entry++) {
        matcher *self = job_alloc(call->job, bytes, why);
        if (!self) return why->code;
        match *room = (match *)(self + 1);
        *self = (matcher){queue, .matches = room,
                          .state = verification_in(room + corners, call, corners)};
        self->state.matches = room;
        entry->context = self;
        entry->follow_up = go_on;
        begin_next_pair(self, &entry->task);
    }
    return STATUS_OK;
}
