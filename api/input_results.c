#include "api/input_results.h"

#include "formats/digits.h"

static status undistort_corners(input_slot slot, feature_set *set, problem *why)
{
    set->undistorted =
        job_alloc(slot.owner->work, (size_t)set->found.count * sizeof *set->undistorted, why);
    if (!set->undistorted) return why->code;
    const camera_view *view = slot_view(slot);
    for (int i = 0; i < set->found.count; i++) {
        const vec2 raw = {set->found.corners[i].x, set->found.corners[i].y};
        vec2 point;
        const bool exists = camera_view_undistort_point(view, raw, &point) &&
                            fabs(point.x) <= DECIMAL_LIMIT && fabs(point.y) <= DECIMAL_LIMIT;
        set->undistorted[i][0] = exists ? (float)point.x : NAN;
        set->undistorted[i][1] = exists ? (float)point.y : NAN;
    }
    return STATUS_OK;
}

static status list_valid(const request *owner, feature_set *set, problem *why)
{
    if (owner->values.format != FORMAT_NPZ || set->descriptor == DESCRIPTOR_NONE) return STATUS_OK;
    set->valid = job_alloc(owner->work, (size_t)set->found.count, why);
    if (!set->valid) return why->code;
    for (int i = 0; i < set->found.count; i++)
        set->valid[i] = !set->found.corners[i].undescribed;
    return STATUS_OK;
}

status input_results(input_slot slot, feature_set *out, problem *why)
{
    const task_input *input = slot_input(slot);
    if (input->wanted == FEATURES_STORED) {
        *out = *slot.owner->stored[slot.index];
        return list_valid(slot.owner, out, why);
    }
    const options *settings = &slot.item->work.settings;
    const bool detected = input->wanted == FEATURES_DETECTED;
    const bool has_levels = detected && settings->detector == DETECTOR_ORB;
    *out = (feature_set){
        .width = input_frame_width(input),
        .height = input_frame_height(input),
        .exif_orientation = slot.item->exif_orientation[slot.index],
        .detector = detector_names[settings->detector],
        .descriptor = settings->descriptor,
        .descriptor_bytes = settings->descriptor_bytes,
        .found = input->found,
        .has_scores = detected,
        .has_angles = has_levels || settings->descriptor == DESCRIPTOR_ORB,
        .has_levels = has_levels,
    };
    if (!detected && list_valid(slot.owner, out, why)) return why->code;
    return slot.owner->values.undistort_points ? undistort_corners(slot, out, why) : STATUS_OK;
}
