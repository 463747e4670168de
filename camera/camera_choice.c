/* Which of a calibration's cameras a query means, and the ideal camera that it is mapped onto. */
#include "camera/camera_files.h"

#include "calibration/calibration.h"
#include "camera/rectify.h"

#include <stdio.h>
#include <strings.h>

/* Ends the detail in `why` with as many of the cameras as fit. */
static status list_choices(const calibration *set, problem *why)
{
    const size_t room_for_count = 32;
    size_t used = strlen(why->detail);
    for (int i = 0; i < set->count; i++) {
        const camera *choice = &set->cameras[i];
        char *end = why->detail + used;
        const size_t room = sizeof why->detail - used;
        const bool new_file = i == 0 || choice->file != choice[-1].file;
        const size_t length = (size_t)snprintf(end, room, "%s%s%s%s%s", i ? ", " : " ",
                                               choice->name, new_file ? " (in " : "",
                                               new_file ? choice->file : "", new_file ? ")" : "");
        if (length + room_for_count > room) {
            (void)snprintf(end, room, " and %d more", set->count - i);
            break;
        }
        used += length;
    }
    return why->code;
}

/* Letter case is ignored, as in other parameter values, unless that is ambiguous. */
static const camera *find_by_name(const calibration *set, const char *name)
{
    const camera *similar = NULL;
    int similar_count = 0;
    for (int i = 0; i < set->count; i++) {
        if (strcmp(set->cameras[i].name, name) == 0) return &set->cameras[i];
        if (strcasecmp(set->cameras[i].name, name) != 0) continue;
        similar = &set->cameras[i];
        similar_count++;
    }
    return similar_count == 1 ? similar : NULL;
}

static status take(const camera *found, const camera_query *query, camera *chosen, problem *why)
{
    if (found->width && query->width &&
        (found->width != query->width || found->height != query->height)) {
        const bool turned = found->width == query->height && found->height == query->width;
        return problem_set(why, STATUS_SIZE_MISMATCH,
                           "the image is %dx%d, but camera %s in %s is calibrated for %dx%d; %s",
                           query->width, query->height, found->name, found->file, found->width,
                           found->height,
                           turned ? "if its EXIF tag turned it, pass orientation=stored"
                                  : "send an image of that size, or its own calibration");
    }
    *chosen = *found;
    return STATUS_OK;
}

static bool pose_between(const camera pair[2], pose *between)
{
    if (pair[1].has_from_previous) {
        *between = pair[1].from_previous;
        return true;
    }
    if (!pair[0].has_from_body || !pair[1].has_from_body) return false;
    *between = pose_then(pose_inverse(pair[0].from_body), pair[1].from_body);
    return true;
}

static status rectify(camera pair[2], rectification *rig, problem *why)
{
    if (pair[0].has_output && pair[1].has_output && rectification_from_outputs(pair, rig))
        return STATUS_OK;
    pose between;
    if (!pose_between(pair, &between)) {
        return problem_set(why, STATUS_BAD_REQUEST,
                           "the calibration does not say where camera %s stands relative to %s: a "
                           "rig needs R and T, "
                           "T_cn_cnm1, T_cam_imu, T_imu_cam, T_BS, or projection matrices with a "
                           "baseline; camera_id undistorts one camera alone",
                           pair[1].name, pair[0].name);
    }
    rectify_pair(pair, between);
    if (rectification_from_outputs(pair, rig)) return STATUS_OK;
    return problem_set(
        why, STATUS_BAD_REQUEST,
        "cameras %s and %s cannot be rectified: they need a translation between them, and "
        "less than a half turn",
        pair[0].name, pair[1].name);
}

static status choose_side(const calibration *set, const camera_query *query, camera *chosen,
                          rectification *rig, problem *why)
{
    if (set->count != 2) {
        problem_set(why, STATUS_BAD_REQUEST,
                    "view and /v1/stereo need a rig of two cameras, and the calibration has %d:",
                    set->count);
        return list_choices(set, why);
    }
    camera pair[2] = {set->cameras[0], set->cameras[1]};
    for (int i = 0; i < 2; i++) {
        if (pair[i].width) continue;
        pair[i].width = query->width;
        pair[i].height = query->height;
    }
    if (rectify(pair, rig, why)) return why->code;
    rig->size_assumed = !set->cameras[0].width || !set->cameras[1].width;
    return take(&pair[query->side == RIG_RIGHT], query, chosen, why);
}

status camera_choose(const calibration *set, const camera_query *query, camera *chosen,
                     rectification *rig, problem *why)
{
    if (query->side && query->camera_id)
        return problem_set(why, STATUS_BAD_REQUEST, "pass camera_id or view, not both");
    if (query->side) return choose_side(set, query, chosen, rig, why);
    if (query->camera_id) {
        const camera *found = find_by_name(set, query->camera_id);
        if (found) return take(found, query, chosen, why);
        problem_set(why, STATUS_BAD_REQUEST,
                    "camera_id '%.64s' is not in the calibration, which has", query->camera_id);
        return list_choices(set, why);
    }
    if (set->count == 1) return take(set->cameras, query, chosen, why);
    problem_set(why, STATUS_BAD_REQUEST,
                "the calibration has %d cameras; %spick one with camera_id:", set->count,
                set->count == 2 ? "rectify them with view=left or view=right, or " : "");
    return list_choices(set, why);
}
