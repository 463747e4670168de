/* Adding a task's operations to a batch, and handing out their results. */
#pragma once

#include "codec/jpeg_layout.h"
#include "core/plan.h"
#include "gpu/batch.h"
#include "gpu/detect.h"
#include "gpu/flow.h"
#include "gpu/match.h"

/* Where an operation's result will lie on the device. */
typedef struct placement {
    union {
        image picture;
        device_features found;
        struct {
            const match *matches;
            device_features matched[2];
        };
        device_tracks tracks;
        const uint16_t *match_counts;
    };
    const sample_extent *measured; /* by a RANGE, if that is wanted */
    const int *text_size;          /* of features, if their text is wanted */
    int last_launch;               /* that writes it, or -1 */
} placement;

typedef struct task_placement {
    const task_report *report;
    placement results[MAX_TASK_OPERATIONS];
} task_placement;

/* plan_task.c */
void plan_task(struct batch *batch, const struct task *task, int task_index, task_placement *out);

/* Whether the task has a file that is neither decoded nor one for the GPU's decoder. */
bool task_needs_host_decoding(const struct task *task);

/* Copies the small results of a batch that has run to where the task wants them. */
task_outcome collect_task(const struct batch *batch, const task_placement *placed,
                          struct task *task);

/* An operation, with the places of its inputs. */
typedef struct gpu_operands {
    const operation *self;
    const struct task *task;
    const placement *inputs[MAX_OPERATION_INPUTS];
    task_report *report;
    int task_index, index;
} gpu_operands;

typedef placement gpu_method(struct batch *batch, const gpu_operands *on);

/* plan_prepare.c */
gpu_method plan_load, plan_crop, plan_unpack, plan_filter, plan_remap, plan_upsample;
image plan_mask(struct batch *batch, const placement *given, const plan *shape);
image plan_resize(struct batch *batch, const image *from, const level_plan *level, int depth,
                  bool is_mask);

/* plan_contrast.c */
gpu_method plan_range, plan_equalize, plan_relight;
void collect_range(const struct batch *batch, const placement *placed, operation *self);

/* jpeg/plan_decode.c */
bool plan_can_decode(const jpeg_layout *layout);
image plan_decode(struct batch *batch, const jpeg_layout *layout, const image *upright,
                  task_report *report);

/* plan_detect.c. The first returns shape->level_count levels. */
const level_record *plan_levels_and_selection(struct batch *batch, const gpu_operands *on,
                                              const plan *shape);
gpu_method plan_thin;

/* plan_describe.c */
gpu_method plan_detect, plan_describe, plan_dense;
/* What a plan needs of the operation's map, on the device. NULL if it has no fill to avoid. */
const lens_map *place_clearance(struct batch *batch, const gpu_operands *on, lens_map *out);
/* Places the operation's features, and leaves them in the device's cache if they have an id. */
placement keep_features(struct batch *batch, const gpu_operands *on, device_features found);

/* plan_sift.c */
gpu_method plan_detect_sift, plan_describe_sift;

/* plan_match.c */
gpu_method plan_recall, plan_match, plan_count_matches;

/* plan_flow.c */
gpu_method plan_flow_pyramid, plan_track;

/* plan_disparity.c */
gpu_method plan_disparity;
