/* Adding a task's stages to a batch. Images and other pointers here lie on the device. */
#pragma once

#include "codec/jpeg_layout.h"
#include "core/plan.h"
#include "gpu/batch.h"
#include "gpu/detect.h"
#include "gpu/match.h"

/* Where a task's small results will lie. */
typedef struct task_results {
    task_report *report;
    device_features found[MAX_TASK_INPUTS];
    const match *matches[MAX_TASK_MATCHINGS];
} task_results;

/* An input after preparation: what the detector sees. */
typedef struct prepared_input {
    task_input input; /* its map is `map`, its mask is still the host's */
    lens_map map;
    image pixels;
    const options *settings;
    task_report *report;
} prepared_input;

task_results plan_task(batch *work, const task *job, int index);

bool plan_can_decode(const jpeg_layout *layout);
image plan_decode(batch *work, const task_input *input, task_report *outcome);

void plan_preparation(batch *work, prepared_input *prepared);
image plan_mask(batch *work, const image *given, const plan *shape);
image plan_resize(batch *work, const image *from, const level_plan *level, int depth, bool is_mask);

/* Returns shape->level_count levels. */
const level_record *plan_detection(batch *work, const prepared_input *prepared, const plan *shape);
device_features plan_features(batch *work, const prepared_input *prepared, int *count);
void plan_dense(batch *work, const prepared_input *prepared);
