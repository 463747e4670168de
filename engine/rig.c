#include "engine/rig.h"

#include "engine/warnings.h"

static const char *const EYE_NAMES[] = {"left", "right"};
static const char *const MAP_NAMES[] = {"left_map", "right_map"};

#define RIG_PARTS                                                                                  \
    {.name = "left"}, {.name = "right"}, {.name = "image"}, {"camera", .repeats = true},           \
        {"left_map", .repeats = true}, {"right_map", .repeats = true},
#define RIG_USAGE                                                                                  \
    "a multipart form with 'left' and 'right' or one side-by-side 'image', and perhaps 'camera' "  \
    "or both 'left_map' and 'right_map'"

const input_rules RIG_INPUTS = {{RIG_PARTS}, RIG_USAGE};
const input_rules MASKED_RIG_INPUTS = {{{.name = "mask"}, RIG_PARTS}, RIG_USAGE ", and 'mask'"};

static int eye_of(int frame_index)
{
    return frame_index == RIGHT_EYE ? RIGHT_EYE : LEFT_EYE;
}

static bool is_side_by_side(const struct call *call)
{
    return call_find_input(call, "image") != NULL;
}

static status check_image_inputs(const struct call *call, problem *why)
{
    for (int eye = LEFT_EYE; eye <= RIGHT_EYE; eye++) {
        const bool is_given = call_find_input(call, EYE_NAMES[eye]) != NULL;
        if (is_given != is_side_by_side(call)) continue;
        return problem_set(why, STATUS_BAD_REQUEST, "part '%s' %s; send %s", EYE_NAMES[eye],
                           is_given ? "comes beside 'image', which holds both eyes" : "is missing",
                           call_usage(call->kind));
    }
    return STATUS_OK;
}

static status check_calibration_inputs(const struct call *call, problem *why)
{
    const bool has_rig = call->settings.camera[0] || call_find_input(call, "camera");
    const int mapped_sides = (call_find_input(call, MAP_NAMES[LEFT_EYE]) != NULL) +
                             (call_find_input(call, MAP_NAMES[RIGHT_EYE]) != NULL);
    if (mapped_sides == 0 || (mapped_sides == 2 && !has_rig)) return STATUS_OK;
    return problem_set(why, STATUS_BAD_REQUEST,
                       "stereo needs one kind of calibration; send either a rig, as 'camera' parts "
                       "or camera=NAME, or both 'left_map' and 'right_map', or none for a pair "
                       "that is rectified");
}

static void keep_half(frame *one, int eye)
{
    const image *whole = &one->source->result.picture;
    const int half = whole->width / 2;
    one->source = task_crop(&one->entry->task, one->source,
                            (rect){eye * half, 0, (eye + 1) * half, whole->height});
}

/* The eyes share what the left frame has loaded. From here on they fare as two images would. */
static status split_frames(struct call *call, problem *why)
{
    frame *frames = call->frames;
    const int width = frames[LEFT_EYE].source->result.picture.width;
    if (width % 2)
        return problem_set(why, STATUS_SIZE_MISMATCH,
                           "the side-by-side image is %d pixels wide, which two equal eyes cannot "
                           "be; send an even width, or 'left' and 'right'",
                           width);
    frames[RIGHT_EYE] = frames[LEFT_EYE];
    /* The file's samples are measured once, for the left frame, which so warns for both. */
    frames[RIGHT_EYE].white = UINT8_MAX;
    for (int i = 0; i < call->frame_count; i++)
        keep_half(&frames[i], eye_of(i));
    return STATUS_OK;
}

status rig_load(struct call *call, bool with_colour, problem *why)
{
    if (check_image_inputs(call, why) || check_calibration_inputs(call, why) ||
        call_add_frames(call, 1, with_colour ? 3 : 2, why))
        return why->code;
    const bool is_split = is_side_by_side(call);
    for (int i = 0; i < call->frame_count; i++) {
        if (is_split && i == RIGHT_EYE) continue;
        frame *one = &call->frames[i];
        one->name = is_split ? "image" : EYE_NAMES[eye_of(i)];
        if (frame_load(one, call_find_input(call, one->name), i == LEFT_IN_COLOUR, why))
            return blame_part(why, one->name);
    }
    if (is_split && split_frames(call, why)) return why->code;
    return frame_take_mask(&call->frames[LEFT_EYE], why);
}

/* With no size in a calibration, each image would be rectified for its own. */
static status check_sizes(const struct call *call, problem *why)
{
    const camera_view *view = call->frames[LEFT_EYE].view;
    const rectification *rig = view ? camera_view_rectification(view) : NULL;
    const image *left = &call->frames[LEFT_EYE].source->result.picture;
    const image *right = &call->frames[RIGHT_EYE].source->result.picture;
    const bool may_differ = view && !(rig && rig->size_assumed);
    if (may_differ || (left->width == right->width && left->height == right->height))
        return STATUS_OK;
    return problem_set(why, STATUS_SIZE_MISMATCH,
                       "the left image is %dx%d and the right one %dx%d, but %s", left->width,
                       left->height, right->width, right->height,
                       view ? "the calibration states no sizes; send both at the size that the rig "
                              "was calibrated for"
                            : "a rectified pair has one size; send such a pair, or a 'camera'");
}

static status rectify(struct call *call, int index, problem *why)
{
    const char *maps = MAP_NAMES[eye_of(index)];
    const bool has_maps = call_find_input(call, maps) != NULL;
    camera_choice choice;
    if (choose_camera(call, has_maps ? maps : "camera", &choice, why)) return why->code;
    if (!has_maps) choice.wanted.side = index == RIGHT_EYE ? RIG_RIGHT : RIG_LEFT;
    frame *one = &call->frames[index];
    if (frame_prepare(one, &choice.wanted, why) == STATUS_OK)
        return index == LEFT_EYE ? check_sizes(call, why) : STATUS_OK;
    if (why->code != STATUS_SIZE_MISMATCH) return why->code;
    if (is_side_by_side(call)) problem_append(why, "; each half of it counts as an image");
    return blame_part(why, one->name);
}

status rig_prepare(struct call *call, problem *why)
{
    for (int i = 0; i < call->frame_count; i++)
        if (rectify(call, i, why)) return why->code;
    return rig_warn_if_reversed(call, why);
}

rig_geometry rig_geometry_of(const struct call *call)
{
    const options *settings = &call->settings;
    const camera_view *view = call->frames[call->frame_count - 1].view;
    rig_geometry rig = {.rectified = view ? camera_view_rectification(view) : NULL};
    if (rig.rectified) {
        const double(*projection)[3][4] = rig.rectified->projection;
        const int along = rig.vertical = rig.rectified->vertical;
        rig.reversed = projection[1][along][3] > projection[0][along][3];
        rig.at_infinity = projection[0][along][2] - projection[1][along][2];
    }
    const bool has_min = option_is_given(settings, call->kind, "min_disparity");
    const bool has_max = option_is_given(settings, call->kind, "max_disparity");
    rig.min_disparity = has_min ? settings->min_disparity : rig.at_infinity;
    rig.max_disparity = has_max ? settings->max_disparity : INFINITY;
    return rig;
}

status rig_warn_if_reversed(struct call *call, problem *why)
{
    const rig_geometry rig = rig_geometry_of(call);
    if (!rig.reversed) return STATUS_OK;
    const char *place = rig.vertical ? "above" : "left of";
    const char *first = rig.rectified->names[0];
    const char *second = rig.rectified->names[1];
    if (strcmp(first, second) == 0)
        return call_warn(call, &call->warnings, WARNING_REVERSED_RIG, NULL, why,
                         "the rig's second camera stands %s its first, and camera_id cannot tell "
                         "them apart; send its calibration first, and its image as the left one",
                         place);
    return call_warn(call, &call->warnings, WARNING_REVERSED_RIG, NULL, why,
                     "the rig's second camera stands %s its first; give camera_id=%s,%s, and send "
                     "the image of the camera that then comes first as the left one",
                     place, second, first);
}

status rig_warn_of_swapped_eyes(struct call *call, problem *why)
{
    return call_warn(call, &call->warnings, WARNING_SWAPPED_EYES, NULL, why,
                     "most of the pair matches behind the cameras, or fits them only the other way "
                     "round, so the left and right images are probably swapped; exchange them, or "
                     "if the cameras converge, give a negative min_disparity");
}
