#include "engine/eye_check.h"

#include "engine/verification.h"

enum {
    CORNERS = 256,
    LEAST_BEHIND = 8, /* chance puts fewer on their own rows */
    MOST_ACROSS_PX = 3,
    MARGIN_PX = 2 /* two corners at whole pixels may be this far out */
};

status eye_check_plan(struct call *call, problem *why)
{
    struct task *task = &call->job->tasks[0].task;
    options *settings = job_alloc(call->job, sizeof *settings, why);
    match *matches = settings ? job_alloc(call->job, CORNERS * sizeof *matches, why) : NULL;
    if (!matches) return why->code;
    *settings = options_for(DETECTOR_SHI_TOMASI);
    settings->max_corners = CORNERS;
    for (frame *eye = &call->frames[LEFT_EYE]; eye <= &call->frames[RIGHT_EYE]; eye++) {
        features room;
        if (features_allocate(call_allocator(call), CORNERS, settings->descriptor_bytes, &room,
                              why))
            return why->code;
        const feature_arguments how = {settings, frame_feature_arguments(eye).map};
        eye->found = task_detect(task, eye->prepared, NULL, how, room);
    }
    call->matchings[0] =
        task_match(task, call->frames[LEFT_EYE].found, call->frames[RIGHT_EYE].found,
                   matching_rule(settings, settings->descriptor), matches);
    return STATUS_OK;
}

status eye_check_warn(struct call *call, problem *why)
{
    const rig_geometry rig = rig_geometry_of(call);
    if (rig.reversed) return STATUS_OK; /* it has its own warning, and another remedy */
    const features *left = &call->frames[LEFT_EYE].found->result.features.found;
    const features *right = &call->frames[RIGHT_EYE].found->result.features.found;
    const double limit = fmin(rig.at_infinity, rig.min_disparity) - MARGIN_PX;
    int aligned = 0;
    int behind = 0;
    for (int i = 0; i < left->count; i++) {
        const int partner = call->matchings[0]->result.matches[i].partner;
        if (partner < 0) continue;
        const float shift[] = {left->corners[i].x - right->corners[partner].x,
                               left->corners[i].y - right->corners[partner].y};
        if (fabsf(shift[!rig.vertical]) > MOST_ACROSS_PX) continue;
        aligned++;
        behind += shift[rig.vertical] <= limit;
    }
    if (behind < LEAST_BEHIND || 2 * behind <= aligned) return STATUS_OK;
    return rig_warn_of_swapped_eyes(call, why);
}
