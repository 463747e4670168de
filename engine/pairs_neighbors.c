/* Finds each image's likeliest partners. Its largest features stand for it as a preview, and every
 * two previews are matched, in blocks. Each match is a vote for the pair. */
#include "engine/pairs.h"

#include <pthread.h>

enum {
    /* Images on a side of a block. Either way a task takes some milliseconds. */
    BLOCK_ON_DEVICE = 64,
    BLOCK_ON_HOST = 8,
    SCALE_DIGITS = 256
};

/* What all tasks share. */
typedef struct election {
    pairs_work *work;
    int block_images, block_count;
    uint64_t *ids;        /* of the blocks' previews */
    pthread_mutex_t lock; /* guards the rest, and the ranks */
    int next_row, next_column;
} election;

/* One task's block. */
typedef struct ballot {
    election *shared;
    int row, column;
    uint16_t *votes;
} ballot;

status previews_allocate(pairs_work *work, problem *why)
{
    if (!work->call->settings.neighbors) return STATUS_OK;
    work->previews.count = work->image_count * PREVIEW_CORNERS;
    return features_allocate(call_allocator(work->call), work->previews.count,
                             work->descriptor_bytes, &work->previews, why);
}

/* A packed size rises with the size. Features have that or a level, or neither. */
static int scale_of(const keypoint *corner)
{
    return corner->size ? corner->size : corner->level;
}

/* The least scale in the preview, found a byte at a time. `*ties` corners of just that scale fit.
 */
static int least_scale(const features *found, int *ties)
{
    int least = 0;
    *ties = PREVIEW_CORNERS;
    for (int shift = 8; shift >= 0; shift -= 8) {
        int counts[SCALE_DIGITS] = {0};
        for (int i = 0; i < found->count; i++) {
            const int scale = scale_of(&found->corners[i]);
            if (!found->corners[i].undescribed && scale >> (shift + 8) == least >> (shift + 8))
                counts[scale >> shift & (SCALE_DIGITS - 1)]++;
        }
        int digit = SCALE_DIGITS - 1;
        for (; digit > 0 && counts[digit] < *ties; digit--)
            *ties -= counts[digit];
        least |= digit << shift;
    }
    return least;
}

static features previews_from(const pairs_work *work, int first_image, int images)
{
    const size_t row = (size_t)first_image * PREVIEW_CORNERS;
    return (features){images * PREVIEW_CORNERS, work->previews.corners + row,
                      work->previews.descriptors + row * (size_t)work->descriptor_bytes};
}

void preview_fill(const pairs_image *of)
{
    const features *found = &of->view.found;
    const features preview = previews_from(of->work, (int)(of - of->work->images), 1);
    const size_t bytes = (size_t)of->work->descriptor_bytes;
    int ties = 0;
    const int least = least_scale(found, &ties);
    size_t next = 0;
    for (size_t i = 0; i < (size_t)found->count; i++) {
        const int scale = scale_of(&found->corners[i]);
        if (found->corners[i].undescribed || scale < least || (scale == least && ties-- <= 0))
            continue;
        preview.corners[next] = (keypoint){0};
        memcpy(preview.descriptors + next++ * bytes, found->descriptors + i * bytes, bytes);
    }
    memset(preview.descriptors + next * bytes, 0, (PREVIEW_CORNERS - next) * bytes);
    for (; next < PREVIEW_CORNERS; next++)
        preview.corners[next] = (keypoint){.undescribed = 1};
}

/* More votes rank higher, and then the lower position. 0 is an empty place. */
static uint64_t rank_of(int votes, int partner)
{
    return (uint64_t)votes << 32 | (UINT32_MAX - (uint32_t)partner);
}

static void offer_partner(const pairs_work *work, int owner, uint64_t rank)
{
    const int places = work->call->settings.neighbors;
    uint64_t *ranks = work->ranks + (size_t)owner * (size_t)places;
    int place = places;
    for (; place > 0 && ranks[place - 1] < rank; place--)
        if (place < places) ranks[place] = ranks[place - 1];
    if (place < places) ranks[place] = rank;
}

static int images_in_block(const election *shared, int block)
{
    return min_int(shared->block_images, shared->work->image_count - block * shared->block_images);
}

static void tally(const ballot *self)
{
    const election *shared = self->shared;
    const pairs_work *work = shared->work;
    const int columns = images_in_block(shared, self->column);
    for (int i = 0; i < images_in_block(shared, self->row) * columns; i++) {
        const int a = self->row * shared->block_images + i / columns;
        const int b = self->column * shared->block_images + i % columns;
        if (a >= b || work->images[a].result->failure || work->images[b].result->failure) continue;
        offer_partner(work, a, rank_of(self->votes[i], b));
        offer_partner(work, b, rank_of(self->votes[i], a));
    }
}

static operation *recall_block(const election *shared, int block, struct task *task)
{
    const features previews =
        previews_from(shared->work, block * shared->block_images, images_in_block(shared, block));
    return task_recall(task, previews, shared->work->descriptor_bytes, shared->ids[block]);
}

static bool count_next_block(job_task *entry)
{
    ballot *self = entry->context;
    election *shared = self->shared;
    pthread_mutex_lock(&shared->lock);
    if (entry->task.count) tally(self);
    self->row = shared->next_row;
    self->column = shared->next_column;
    if (++shared->next_column >= shared->block_count) shared->next_column = ++shared->next_row;
    pthread_mutex_unlock(&shared->lock);
    if (self->row >= shared->block_count) return false;

    /* The call's own rule may let every corner match, and then no pair would stand out. */
    const options strict = {.ratio = 0.8, .cross_check = true};
    task_clear(&entry->task);
    const operation *a = recall_block(shared, self->row, &entry->task);
    task_count_matches(&entry->task, a, recall_block(shared, self->column, &entry->task),
                       matching_rule(&strict, shared->work->descriptor), self->votes);
    return true;
}

static election *open_election(pairs_work *work, problem *why)
{
    struct job *job = work->call->job;
    const int block_images = work->call->engine->device ? BLOCK_ON_DEVICE : BLOCK_ON_HOST;
    const int blocks = divide_up(work->image_count, block_images);
    const size_t places = (size_t)work->image_count * (size_t)work->call->settings.neighbors;
    election *shared = job_alloc(job, sizeof *shared, why);
    work->ranks = shared ? job_alloc(job, (places + (size_t)blocks) * sizeof(uint64_t), why) : NULL;
    if (!work->ranks) return NULL;
    memset(work->ranks, 0, places * sizeof(uint64_t));
    *shared = (election){work, block_images, blocks, work->ranks + places,
                         .lock = PTHREAD_MUTEX_INITIALIZER};
    for (int i = 0; i < blocks; i++)
        shared->ids[i] = new_features_id();
    return shared;
}

status pairs_count_votes(pairs_work *work, problem *why)
{
    struct job *job = work->call->job;
    if (!work->call->settings.neighbors) return job_add_tasks(job, 0, why);
    for (pairs_image *one = work->images; one < work->images + work->image_count; one++)
        if (one->result->failure) preview_fill(one); /* which has no view, and so is blank */

    const struct engine *engine = work->call->engine;
    const int tasks = engine->device ? 2 * engine->device->lane_count : engine->settings.threads;
    election *shared = open_election(work, why);
    ballot *ballots = shared ? job_alloc(job, (size_t)tasks * sizeof *ballots, why) : NULL;
    if (!ballots || job_add_tasks(job, tasks, why)) return why->code;
    const size_t cells = (size_t)shared->block_images * (size_t)shared->block_images;
    for (int i = 0; i < tasks; i++) {
        ballots[i] = (ballot){shared, .votes = job_alloc(job, cells * sizeof(uint16_t), why)};
        if (!ballots[i].votes) return why->code;
        job->tasks[i].follow_up = count_next_block;
        job->tasks[i].context = &ballots[i];
    }
    return STATUS_OK;
}

status pairs_rank_neighbors(pairs_work *work, problem *why)
{
    pairs_result *out = work->result;
    out->neighbor_count = work->call->settings.neighbors;
    if (!out->neighbor_count) return STATUS_OK;
    const size_t places = (size_t)work->image_count * (size_t)out->neighbor_count;
    out->neighbors = job_alloc(work->call->job, 2 * places * sizeof(int32_t), why);
    if (!out->neighbors) return why->code;
    out->votes = out->neighbors + places;
    for (size_t i = 0; i < places; i++) {
        const uint64_t rank = work->ranks[i];
        out->neighbors[i] = rank ? (int32_t)(UINT32_MAX - (uint32_t)rank) : -1;
        out->votes[i] = (int32_t)(rank >> 32);
    }
    return STATUS_OK;
}
