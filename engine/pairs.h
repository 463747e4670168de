/* What the parts of the call that matches many images share. It goes in rounds of tasks, whose
 * follow-ups do the host's part on all workers. Private to this folder. */
#pragma once

#include "engine/verification.h"

typedef struct pairs_image {
    struct pairs_work *work;
    const call_input *input;
    const call_input *camera; /* its own, or NULL */
    struct image_result *result;
    frame *planned;
    json_text text; /* of stored JSON, once it is checked */
    model_view view;
} pairs_image;

typedef struct pairs_work {
    struct call *call;
    pairs_result *result;
    pairs_image *images;
    int image_count;
    descriptor_kind descriptor; /* of them all */
    int descriptor_bytes;
    features previews; /* with neighbors: PREVIEW_CORNERS rows for each image */
    uint64_t *ranks;   /* and the best of its partners so far, as `neighbors` will have them */

    _Atomic(const problem *) failure; /* of a follow-up, which ends the call */
} pairs_work;

/* For a follow-up that has filled its task's failure. It returns false, to end that task. */
static inline bool pairs_fail(pairs_work *work, const job_task *entry)
{
    atomic_store(&work->failure, &entry->failure);
    return false;
}

static inline bool pairs_will_add_neighbors(const options *settings)
{
    return settings->neighbors && settings->match_neighbors;
}

static inline bool pairs_may_be_matched(const pairs_work *work)
{
    return work->result->count || pairs_will_add_neighbors(&work->call->settings);
}

/* pairs_images.c. These are the first two rounds, with a task for each image. */
status pairs_read_stored(pairs_work *work, problem *why);
status pairs_find_features(pairs_work *work, problem *why);
/* After either of them, it gives each image the failure of its task. */
void pairs_note_failures(pairs_work *work);

/* pairs_neighbors.c */
status previews_allocate(pairs_work *work, problem *why);
void preview_fill(const pairs_image *of);
status pairs_count_votes(pairs_work *work, problem *why);
status pairs_rank_neighbors(pairs_work *work, problem *why);

/* pairs_choice.c. The first lists what the inputs alone decide, and checks the limit on pairs. The
 * second adds the neighbours, and drops the pairs of bad images. */
status pairs_choose(pairs_work *work, problem *why);
status pairs_complete_choice(pairs_work *work, problem *why);

/* pairs_matching.c */
status pairs_match(pairs_work *work, problem *why);
