#include "engine/eye_check.h"

#include "camera/warp_inverse.h"
#include "engine/verification.h"

enum {
    CORNERS = 256,
    LEAST_VOTES = 8, /* chance puts fewer on their own rows */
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
    call->matcher = task_match(task, call->frames[LEFT_EYE].found, call->frames[RIGHT_EYE].found,
                               matching_rule(settings, settings->descriptor), matches);
    return STATUS_OK;
}

typedef struct corner_pair {
    vec2 left, right;
} corner_pair;

static double disparity_of(const rig_geometry *rig, corner_pair pair)
{
    return rig->vertical ? pair.left.y - pair.right.y : pair.left.x - pair.right.x;
}

static bool is_aligned(const rig_geometry *rig, corner_pair pair)
{
    return fabs(rig->vertical ? pair.left.x - pair.right.x : pair.left.y - pair.right.y) <=
           MOST_ACROSS_PX;
}

/* Lists up to CORNERS of the matches, evenly, and returns their number. */
static int sample_matches(const operation *matched, corner_pair out[CORNERS])
{
    const features *left = &matched->inputs[0]->result.features.found;
    const features *right = &matched->inputs[1]->result.features.found;
    int count = 0;
    for (int i = 0; i < left->count; i += divide_up(left->count, CORNERS)) {
        const int partner = matched->result.matches[i].partner;
        if (partner < 0) continue;
        out[count++] = (corner_pair){{left->corners[i].x, left->corners[i].y},
                                     {right->corners[partner].x, right->corners[partner].y}};
    }
    return count;
}

/* Where a rectified point lies in the raw image. */
static vec2 look_up(const void *context, vec2 point)
{
    const lens_map *map = context;
    if (!(point.x >= 0 && point.x < map->width - 1 && point.y >= 0 && point.y < map->height - 1))
        return (vec2){NAN, NAN};
    vec2 raw = {0, 0};
    for (int tap = 0; tap < 4; tap++) {
        const int x = (int)point.x + tap % 2;
        const int y = (int)point.y + tap / 2;
        const size_t at = (size_t)y * (size_t)map->width + (size_t)x;
        const map_entry entry =
            map->entries ? map->entries[at] : entry_from_offset(map->offsets[at], x, y);
        const double weight = (1 - fabs(point.x - x)) * (1 - fabs(point.y - y)) / MAP_ONE;
        raw = (vec2){raw.x + weight * entry.x, raw.y + weight * entry.y};
    }
    return raw;
}

static vec2 through_other_map(vec2 point, const lens_map *taken, const lens_map *other)
{
    return warp_invert(look_up, other, point, look_up(taken, point));
}

static bool is_most(int some, int all)
{
    return some >= LEAST_VOTES && 2 * some > all;
}

bool eyes_fit_when_exchanged(const struct call *call, const operation *matched)
{
    const rig_geometry rig = rig_geometry_of(call);
    const lens_map *left_map = frame_feature_arguments(&call->frames[LEFT_EYE]).map;
    const lens_map *right_map = frame_feature_arguments(&call->frames[RIGHT_EYE]).map;
    if (!left_map || !right_map) return false;
    corner_pair pairs[CORNERS];
    const int count = sample_matches(matched, pairs);
    int astray = 0;
    for (int i = 0; i < count; i++)
        astray += !is_aligned(&rig, pairs[i]);
    if (!is_most(astray, count)) return false;
    int fitting = 0;
    for (int i = 0; i < count; i++) {
        const corner_pair exchanged = {through_other_map(pairs[i].right, right_map, left_map),
                                       through_other_map(pairs[i].left, left_map, right_map)};
        fitting += is_aligned(&rig, exchanged) &&
                   disparity_of(&rig, exchanged) > rig.at_infinity - MARGIN_PX;
    }
    return is_most(fitting, count);
}

static bool lies_behind(const rig_geometry *rig, const operation *matched)
{
    const double limit = fmin(rig->at_infinity, rig->min_disparity) - MARGIN_PX;
    corner_pair pairs[CORNERS];
    const int count = sample_matches(matched, pairs);
    int aligned = 0;
    int behind = 0;
    for (int i = 0; i < count; i++) {
        if (!is_aligned(rig, pairs[i])) continue;
        aligned++;
        behind += disparity_of(rig, pairs[i]) <= limit;
    }
    return is_most(behind, aligned);
}

status eye_check_warn(struct call *call, problem *why)
{
    const rig_geometry rig = rig_geometry_of(call);
    if (rig.reversed) return STATUS_OK; /* it has its own warning, and another remedy */
    const operation *matched = call->matcher;
    if (!lies_behind(&rig, matched) && !eyes_fit_when_exchanged(call, matched)) return STATUS_OK;
    return rig_warn_of_swapped_eyes(call, why);
}
