/* Which of a calibration's cameras a query means, and the ideal camera that it is mapped onto. */
#include "camera/camera_files.h"

#include "calibration/calibration.h"
#include "camera/rectify.h"
#include "core/text.h"

#include <stdio.h>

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

typedef struct name_search {
    int count;
    const camera *first, *second;
} name_search;

static name_search search(const calibration *set, span name, bool (*equals)(span, const char *))
{
    name_search found = {0};
    for (const camera *one = set->cameras; one < set->cameras + set->count; one++) {
        if (!equals(name, one->name)) continue;
        if (found.count == 0) found.first = one;
        if (found.count == 1) found.second = one;
        found.count++;
    }
    return found;
}

/* Letter case is ignored, as in other parameter values, unless a name fits exactly. */
static name_search search_name(const calibration *set, span name)
{
    const name_search exact = search(set, name, text_is);
    return exact.count ? exact : search(set, name, text_is_like);
}

/* NULL on failure. */
static const camera *find_by_name(const calibration *set, span name, problem *why)
{
    const name_search found = search_name(set, name);
    if (found.count == 1) return found.first;
    if (found.count) {
        problem_set(why, STATUS_BAD_REQUEST,
                    "camera %s is defined twice, in %s and in %s, so camera_id cannot pick it; "
                    "remove or rename one",
                    found.first->name, found.first->file, found.second->file);
        return NULL;
    }
    const bool is_pair = name.size && memchr(name.data, ',', name.size);
    problem_set(why, STATUS_BAD_REQUEST, "%scamera_id '%.*s' is not in the calibration, which has",
                is_pair ? "only a rig takes two names, as with view=left or view=right, and " : "",
                QUOTED(name));
    list_choices(set, why);
    return NULL;
}

/* A name may hold commas itself, so the first name is the shortest that the calibration has. */
static status find_pair(const calibration *set, const char *names, const camera *pair[2],
                        problem *why)
{
    const char *comma = strchr(names, ',');
    if (!comma) {
        problem_set(why, STATUS_BAD_REQUEST,
                    "a rig's camera_id is two names, the left one first, as in camera_id=A,B, but "
                    "it is '%.64s'; the calibration has",
                    names);
        return list_choices(set, why);
    }
    span first = {(const uint8_t *)names, (size_t)(comma - names)};
    for (const char *next = comma; next; next = strchr(next + 1, ',')) {
        const span longer = {first.data, (size_t)(next - names)};
        if (!search_name(set, text_trimmed(longer)).count) continue;
        first = longer;
        break;
    }
    pair[0] = find_by_name(set, text_trimmed(first), why);
    pair[1] =
        pair[0] ? find_by_name(set, text_trimmed(span_of(names + first.size + 1)), why) : NULL;
    if (!pair[1]) return why->code;
    if (pair[0] != pair[1]) return STATUS_OK;
    return problem_set(why, STATUS_BAD_REQUEST,
                       "camera_id names camera %s twice; a rig needs two cameras", pair[0]->name);
}

/* Where a file states the rectified size too, an image of that size is rectified already. */
static camera camera_of_image(const camera *found, const camera_query *query)
{
    const bool is_raw = found->width == query->width && found->height == query->height;
    if (!found->output_width || is_raw || found->output_width != query->width ||
        found->output_height != query->height)
        return *found;
    camera rectified = rectified_camera(found->output);
    memcpy(rectified.name, found->name, sizeof rectified.name);
    rectified.file = found->file;
    rectified.width = query->width;
    rectified.height = query->height;
    return rectified;
}

static status refuse_size(const camera *found, const camera_query *query, problem *why)
{
    problem_set(why, STATUS_SIZE_MISMATCH,
                "the image is %dx%d, but camera %s in %s is calibrated for %dx%d", query->width,
                query->height, found->name, found->file, found->width, found->height);
    if (found->output_width)
        problem_append(why, ", or %dx%d once rectified", found->output_width, found->output_height);
    const bool turned = found->width == query->height && found->height == query->width;
    return problem_append(why, "; %s",
                          turned ? "if its EXIF tag turned it, pass orientation=stored"
                                 : "send an image of that size, or its own calibration");
}

static status take(camera found, const camera_query *query, camera *chosen, problem *why)
{
    if (found.width && query->width &&
        (found.width != query->width || found.height != query->height))
        return refuse_size(&found, query, why);
    /* Only the image's size has passed the limits. */
    if ((int64_t)found.output_width * found.output_height > (int64_t)found.width * found.height)
        found.output_width = found.output_height = 0;
    *chosen = found;
    if (!found.has_output && !query->side)
        chosen->output.sensor = lens_central_pinhole(&found.lens);
    return STATUS_OK;
}

/* Along the links of a chain, or else through the frame that the rig shares. */
static bool pose_between(const camera *from, const camera *to, pose *between)
{
    const camera *earlier = from < to ? from : to;
    const camera *later = from < to ? to : from;
    pose chained = later->from_previous;
    bool is_chained = later->has_from_previous;
    for (const camera *link = later - 1; is_chained && link > earlier; link--) {
        is_chained = link->has_from_previous;
        chained = pose_then(link->from_previous, chained);
    }
    if (is_chained) {
        *between = from < to ? chained : pose_inverse(chained);
        return true;
    }
    if (!from->has_from_body || !to->has_from_body) return false;
    *between = pose_then(pose_inverse(from->from_body), to->from_body);
    return true;
}

/* Cameras that come rectified look the same way. If their scales or rows differ all the same, the
 * second is resampled to fit the first. */
static void align_outputs(const output_camera *first, output_camera *second)
{
    const pinhole own = second->sensor;
    second->offset.x *= first->sensor.fx / own.fx;
    second->offset.y *= first->sensor.fy / own.fy;
    second->sensor = first->sensor;
    if (fabs(second->offset.y - first->offset.y) > fabs(second->offset.x - first->offset.x))
        second->sensor.cy = own.cy;
    else
        second->sensor.cx = own.cx;
}

/* `listed` are the two in their calibration, and `pair` the copies that get their outputs. */
static status rectify(const camera *const listed[2], camera pair[2], rectification *rig,
                      problem *why)
{
    if (pair[0].is_rectified && pair[1].is_rectified)
        align_outputs(&pair[0].output, &pair[1].output);
    if (pair[0].has_output && pair[1].has_output && rectification_from_outputs(pair, rig))
        return STATUS_OK;
    pose between;
    if (!pose_between(listed[0], listed[1], &between)) {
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

static status refuse_count(const calibration *set, problem *why)
{
    problem_set(why, STATUS_BAD_REQUEST,
                "view and stereo need a rig of two cameras, and the calibration has %d",
                set->count);
    if (set->count > 2)
        problem_append(why, "; pick two, as in camera_id=%.40s,%.40s", set->cameras[0].name,
                       set->cameras[1].name);
    problem_append(why, ":");
    return list_choices(set, why);
}

static status choose_side(const calibration *set, const camera_query *query, camera *chosen,
                          rectification *rig, problem *why)
{
    const camera *listed[2] = {set->cameras, set->cameras + 1};
    if (query->camera_id && find_pair(set, query->camera_id, listed, why)) return why->code;
    if (!query->camera_id && set->count != 2) return refuse_count(set, why);
    camera pair[2];
    for (int i = 0; i < 2; i++) {
        pair[i] = camera_of_image(listed[i], query);
        memcpy(rig->names[i], pair[i].name, sizeof rig->names[i]);
        if (pair[i].width) continue;
        pair[i].width = query->width;
        pair[i].height = query->height;
    }
    if (rectify(listed, pair, rig, why)) return why->code;
    rig->size_assumed = !listed[0]->width || !listed[1]->width;
    camera side = pair[query->side == RIG_RIGHT];
    side.is_lens_assumed = pair[0].is_lens_assumed || pair[1].is_lens_assumed;
    return take(side, query, chosen, why);
}

status camera_choose(const calibration *set, const camera_query *query, camera *chosen,
                     rectification *rig, problem *why)
{
    if (query->side) return choose_side(set, query, chosen, rig, why);
    if (query->camera_id) {
        const camera *found = find_by_name(set, span_of(query->camera_id), why);
        return found ? take(camera_of_image(found, query), query, chosen, why) : why->code;
    }
    if (set->count == 1 || (set->count == 2 && set->cameras[1].is_implied))
        return take(camera_of_image(set->cameras, query), query, chosen, why);
    problem_set(why, STATUS_BAD_REQUEST,
                "the calibration has %d cameras; %spick one with camera_id:", set->count,
                set->count == 2 ? "rectify them with view=left or view=right, or " : "");
    return list_choices(set, why);
}
