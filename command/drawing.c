#include "command/drawing.h"

#include "camera/camera_view.h"
#include "codec/encode.h"
#include "core/text.h"
#include "engine/draw.h"

#include <stdlib.h>

enum {
    BLANK_GREY = 64,
    MOST_BLANK_SIDE = 8192,
    MOST_MATCH_LINES = 150, /* more would hide the photos */
    RANGE_SAMPLES = 4096,
    STRAY_SHARE = 100 /* at each end of the range of colours */
};

static const colour FITTING = {{0, 255, 0}}, STRAYING = {{255, 40, 40}}, NEW = {{255, 255, 0}};

/* What a picture is made of, and in whose memory. */
typedef struct drawing {
    struct engine *engine;
    struct job *job;
    const arguments *given;
    const options *settings;
} drawing;

/* How one image is brought into the frame of its corners. */
typedef struct view_request {
    options settings;
    const char *calibration; /* the role of the files that apply, or NULL */
    int position;            /* of the only one of them that does, or -1 */
} view_request;

static status allocate_picture(const drawing *self, int width, int height, image *out, problem *why)
{
    *out = (image){NULL, 3 * (ptrdiff_t)width, width, height, 3};
    out->pixels = job_alloc(self->job, image_bytes(out), why);
    return out->pixels ? STATUS_OK : why->code;
}

static image columns_of(image whole, int left, int width)
{
    whole.pixels += 3 * (ptrdiff_t)left;
    whole.width = width;
    return whole;
}

static view_request plain_view(const drawing *self)
{
    view_request view = {*self->settings, "camera", -1};
    view.settings.color = true;
    view.settings.filter = FILTER_NONE;
    view.settings.upsample = 1;
    return view;
}

static status make_view(const drawing *self, call_input photo, const view_request *view, image *out,
                        problem *why)
{
    call_input inputs[1 + MAX_CALIBRATION_FILES] = {photo};
    inputs[0].name = span_of("image");
    int count = 1;
    for (int i = 0, position = 0; view->calibration && i < self->given->attached_count; i++) {
        const input_file *file = &self->given->attached[i];
        if (strcmp(file->role, view->calibration) != 0 || count > MAX_CALIBRATION_FILES) continue;
        if (view->position < 0 || view->position == position++)
            inputs[count++] = input_of_file("camera", file);
    }
    struct job *job = job_create(self->engine->memory, why);
    const struct call *call =
        job ? run_call(self->engine, job, CALL_IMAGE, &view->settings, inputs, count, why) : NULL;
    const image *made = call ? &call->result.picture.pixels : NULL;
    const bool is_made = made && !allocate_picture(self, made->width, made->height, out, why);
    if (is_made) image_copy(out, made);
    job_release(job);
    return is_made ? STATUS_OK : why->code;
}

static bool has_rig(const drawing *self)
{
    return self->settings->camera[0] || arguments_attachment(self->given, "camera");
}

/* Stored features come with no photo, and may not say what size it had. */
static status make_blank_view(const drawing *self, const feature_set *set, image *out, problem *why)
{
    float right = (float)set->width, bottom = (float)set->height;
    for (int i = 0; i < set->found.count; i++) {
        right = fmaxf(right, set->found.corners[i].x + 1);
        bottom = fmaxf(bottom, set->found.corners[i].y + 1);
    }
    if (allocate_picture(self, (int)fminf(fmaxf(right, 1), MOST_BLANK_SIDE),
                         (int)fminf(fmaxf(bottom, 1), MOST_BLANK_SIDE), out, why))
        return why->code;
    memset(out->pixels, BLANK_GREY, image_bytes(out));
    return STATUS_OK;
}

static status make_match_views(const drawing *self, const struct call *call, image out[2],
                               problem *why)
{
    const bool has_own_cameras =
        self->given->attached_count == 2 && cameras_go_by_position(self->settings);
    for (int side = 0; side < 2; side++) {
        view_request view = plain_view(self);
        if (has_own_cameras) view.position = side;
        if (input_is_stored(&call->inputs[side])
                ? make_blank_view(self, &call->result.match.pair.sides[side], &out[side], why)
                : make_view(self, call->inputs[side], &view, &out[side], why))
            return why->code;
    }
    return STATUS_OK;
}

/* Only what comes before the split in /v1/stereo is applied to the whole image. */
static status split_eyes(const drawing *self, call_input both, call_input out[2], problem *why)
{
    view_request view = {options_for(DETECTOR_FAST), NULL, -1};
    view.settings.color = true;
    view.settings.timeout_ms = self->settings->timeout_ms;
    view.settings.ignore_exif = self->settings->ignore_exif;
    view.settings.range = self->settings->range;
    image whole;
    if (make_view(self, both, &view, &whole, why)) return why->code;
    const int half = whole.width / 2;
    for (int eye = 0; eye < 2; eye++)
        out[eye] = (call_input){.kind = INPUT_PIXELS,
                                .given = {.pixels = columns_of(whole, eye * half, half)}};
    return STATUS_OK;
}

static status make_stereo_views(const drawing *self, const struct call *call, image out[2],
                                problem *why)
{
    const bool is_split = text_is(call->inputs[0].name, "image");
    call_input eyes[2] = {call->inputs[0], call->inputs[!is_split]};
    if (is_split && split_eyes(self, eyes[0], eyes, why)) return why->code;
    for (int eye = 0; eye < 2; eye++) {
        view_request view = plain_view(self);
        if (is_split) view.settings.range.kind = RANGE_NONE;
        if (has_rig(self))
            view.settings.view = eye ? RIG_RIGHT : RIG_LEFT;
        else
            view.calibration = eye ? "right_map" : "left_map";
        if (make_view(self, eyes[eye], &view, &out[eye], why)) return why->code;
    }
    return STATUS_OK;
}

static status join_views(const drawing *self, const image views[2], image *out, problem *why)
{
    if (allocate_picture(self, views[0].width + views[1].width,
                         max_int(views[0].height, views[1].height), out, why))
        return why->code;
    memset(out->pixels, 0, image_bytes(out));
    for (int side = 0; side < 2; side++) {
        image place = columns_of(*out, side * views[0].width, views[side].width);
        place.height = views[side].height;
        image_copy(&place, &views[side]);
    }
    return STATUS_OK;
}

/* The values that get the ends of the scale of colours. */
typedef struct colour_range {
    float low, high;
    bool is_depth; /* then it is of their inverses, so that it looks as disparities do */
} colour_range;

static float nearness(const colour_range *range, float value)
{
    return range->is_depth ? 1 / value : value;
}

static int compare_floats(const void *first, const void *second)
{
    const float a = *(const float *)first, b = *(const float *)second;
    return (a > b) - (a < b);
}

/* A few false values must not take most of the colours. */
static colour_range measure_range(const float *values, size_t count, bool is_depth)
{
    colour_range range = {.is_depth = is_depth};
    float samples[RANGE_SAMPLES];
    size_t known = 0, taken = 0;
    for (size_t i = 0; i < count; i++)
        known += isfinite(values[i]) != 0;
    const size_t step = known / RANGE_SAMPLES + 1;
    for (size_t i = 0, skipped = 0; i < count; i++) {
        if (!isfinite(values[i]) || ++skipped < step) continue;
        samples[taken++] = nearness(&range, values[i]);
        skipped = 0;
    }
    if (!taken) return range;
    qsort(samples, taken, sizeof *samples, compare_floats);
    range.low = samples[taken / STRAY_SHARE];
    range.high = samples[taken - 1 - taken / STRAY_SHARE];
    return range;
}

static colour colour_in(const colour_range *range, float value)
{
    const float extent = range->high - range->low;
    return scale_colour(extent > 0 ? (nearness(range, value) - range->low) / extent : 0.5F);
}

static status draw_values(const drawing *self, const disparity_result *result, image *out,
                          problem *why)
{
    if (allocate_picture(self, result->width, result->height, out, why)) return why->code;
    const bool is_depth =
        self->settings->gives_depth || self->settings->disparity_format == DISPARITY_PLY;
    const size_t count = image_area(out);
    const colour_range range = measure_range(result->values, count, is_depth);
    for (size_t i = 0; i < count; i++) {
        const float value = result->values[i];
        const colour shown = isfinite(value) ? colour_in(&range, value) : (colour){{0, 0, 0}};
        memcpy(out->pixels + 3 * i, shown.rgb, sizeof shown.rgb);
    }
    return STATUS_OK;
}

/* Every match gets its dots. Those that are joined by a line are spread evenly over the list. */
static void draw_match(const image *canvas, int offset, const pair_result *pair, int index,
                       colour ink, bool may_join)
{
    const keypoint *a = &pair->sides[0].found.corners[pair->matched.indices[index][0]];
    const keypoint *b = &pair->sides[1].found.corners[pair->matched.indices[index][1]];
    const position_row from = {a->x, a->y}, to = {b->x + (float)offset, b->y};
    if (may_join && index % divide_up(pair->matched.count, MOST_MATCH_LINES) == 0)
        draw_line(canvas, from, to, ink);
    draw_dot(canvas, from, ink);
    draw_dot(canvas, to, ink);
}

static status draw_matches(const drawing *self, const struct call *call, image *out, problem *why)
{
    image views[2] = {0};
    if (make_match_views(self, call, views, why) || join_views(self, views, out, why))
        return why->code;
    const match_result *result = &call->result.match;
    const bool was_fitted = self->settings->model != MODEL_NONE;
    for (int i = 0; i < result->pair.matched.count; i++) {
        const bool fits = !was_fitted || (result->model.kind != MODEL_NONE && result->inliers[i]);
        draw_match(out, views[0].width, &result->pair, i, fits ? FITTING : STRAYING, fits);
    }
    return STATUS_OK;
}

static status draw_stereo(const drawing *self, const struct call *call, image *out, problem *why)
{
    image views[2] = {0};
    if (make_stereo_views(self, call, views, why) || join_views(self, views, out, why))
        return why->code;
    const stereo_result *result = &call->result.stereo;
    const int count = result->pair.matched.count;
    const colour_range range = measure_range(result->disparities, (size_t)count, false);
    for (int i = 0; i < count; i++)
        draw_match(out, views[0].width, &result->pair, i, colour_in(&range, result->disparities[i]),
                   true);
    return STATUS_OK;
}

static void draw_trail(const image *canvas, const trail *one)
{
    for (int i = 1; i < one->length; i++)
        draw_line(canvas, one->points[i - 1], one->points[i], FITTING);
    draw_dot(canvas, one->points[0], one->length > 1 ? FITTING : NEW);
}

/* With a rig's right frame, the others are its left camera's. */
static status make_frame_view(const drawing *self, call_input frame, bool has_right, image *out,
                              problem *why)
{
    view_request view = plain_view(self);
    if (has_right && has_rig(self)) view.settings.view = RIG_LEFT;
    return make_view(self, frame, &view, out, why);
}

static status draw_flow(const drawing *self, const struct call *call, image *out, problem *why)
{
    if (make_frame_view(self, call->inputs[1], arguments_attachment(self->given, "right"), out,
                        why))
        return why->code;
    const track_result *result = &call->result.track;
    for (int i = 0; i < result->tracked.count; i++) {
        const float *from = result->corners[i], *to = result->tracked.positions[i];
        if (result->losses[i])
            draw_dot(out, from, STRAYING);
        else
            draw_trail(out, &(trail){.length = 2, .points = {{to[0], to[1]}, {from[0], from[1]}}});
    }
    for (int i = 0; i < result->added.count; i++)
        draw_dot(out, result->added.positions[i], NEW);
    return STATUS_OK;
}

static status draw_features(const drawing *self, const struct call *call, image *out, problem *why)
{
    const view_request view = plain_view(self);
    if (make_view(self, call->inputs[0], &view, out, why)) return why->code;
    draw_corners(out, &call->result.features.found, 1);
    return STATUS_OK;
}

static status draw_result(const drawing *self, const struct call *call, image *out, problem *why)
{
    switch (call->kind) {
    case CALL_MATCH:
        return draw_matches(self, call, out, why);
    case CALL_STEREO:
        return draw_stereo(self, call, out, why);
    case CALL_TRACK:
        return draw_flow(self, call, out, why);
    case CALL_DISPARITY:
        return draw_values(self, &call->result.disparity, out, why);
    default:
        return draw_features(self, call, out, why);
    }
}

static status encode(struct job *job, image_format format, const image *picture, span *out,
                     problem *why)
{
    const size_t capacity = image_encoded_bound(format, picture);
    uint8_t *file = job_alloc(job, capacity, why);
    out->data = file;
    return file ? image_encode(format, picture, file, capacity, &out->size, why) : why->code;
}

status draw_call(const worklist *work, const struct call *call, span *out, problem *why)
{
    const drawing self = {call->engine, call->job, &work->given, &work->settings};
    image canvas = {0};
    if (draw_result(&self, call, &canvas, why)) return why->code;
    return encode(call->job, work->picture_format, &canvas, out, why);
}

status draw_frame(const run *owner, struct job *job, const options *settings,
                  const input_file *frame, const trail *trails, int count, span *out, problem *why)
{
    const drawing self = {owner->engine, job, &owner->work->given, settings};
    const input_file in_colour = {.path = frame->path, .content = frame->content};
    image canvas = {0};
    if (make_frame_view(&self, input_of_file("image", &in_colour),
                        owner->work->given.operand_count == 2, &canvas, why))
        return why->code;
    for (int i = 0; i < count; i++)
        draw_trail(&canvas, &trails[i]);
    return encode(job, owner->work->picture_format, &canvas, out, why);
}
