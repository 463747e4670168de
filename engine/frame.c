#include "engine/frame.h"

#include "core/cancel.h"
#include "engine/warnings.h"
#include "formats/digits.h"

enum {
    NARROW_SHARE = 8
};

status call_add_frames(struct call *call, int tasks, int each, problem *why)
{
    call->frames = job_alloc(call->job, (size_t)(tasks * each) * sizeof(frame), why);
    if (!call->frames || job_add_tasks(call->job, tasks, why)) return why->code;
    call->frame_count = tasks * each;
    for (int i = 0; i < call->frame_count; i++)
        call->frames[i] =
            (frame){.call = call, .entry = &call->job->tasks[i / each], .exif_orientation = 1};
    return STATUS_OK;
}

static status check_pixels(const struct call *call, int width, int height, int upsample,
                           problem *why)
{
    const size_t most = call->engine->settings.max_pixels;
    if ((size_t)width * (size_t)height <= most / (size_t)(upsample * upsample)) return STATUS_OK;
    return problem_set(why, STATUS_TOO_LARGE,
                       "the image is %dx%d%s, past the limit of %zu pixels; send a smaller one, or "
                       "raise --max-pixels",
                       width, height, upsample > 1 ? " and upsample=2 doubles each side" : "",
                       most);
}

static status check_dense_bytes(const struct call *call, int width, int height, problem *why)
{
    const size_t bytes = dense_bytes(width, height, &call->settings);
    const size_t most = call->engine->settings.max_dense_bytes;
    if (bytes <= most) return STATUS_OK;
    return problem_set(why, STATUS_TOO_LARGE,
                       "the dense reply would have %zu bytes, past the limit of %zu; raise "
                       "stride, lower descriptor_bytes, or raise --max-dense-bytes",
                       bytes, most);
}

/* The limits on the size after undistortion. A lookup map's may differ from the image's. */
static status check_frame_size(const struct call *call, int width, int height, problem *why)
{
    if (check_pixels(call, width, height, call->settings.upsample, why)) return why->code;
    return call->kind == CALL_DENSE ? check_dense_bytes(call, width, height, why) : STATUS_OK;
}

static status admit_map(const void *call, int width, int height, problem *why)
{
    if (check_frame_size(call, width, height, why)) return why->code;
    return call_check_map_size(call, width, height, why);
}

static bool has_range(const frame *self)
{
    return self->call->settings.range.kind != RANGE_NONE;
}

static bool has_wide_pixels(const call_input *input)
{
    return input->kind == INPUT_PIXELS && input->given.is_wide;
}

/* These two return NULL on failure. */
static operation *load_file(const frame *self, span file, const decode_settings *how, problem *why)
{
    const bool for_lane = self->call->engine->device && !how->as_mask;
    image_header *header = job_alloc(self->call->job, sizeof *header, why);
    jpeg_layout *layout =
        header && for_lane ? job_alloc(self->call->job, sizeof *layout, why) : NULL;
    if (!header || (for_lane && !layout) || image_probe(file, how, header, layout, why))
        return NULL;
    if (header->in_place.pixels && !how->as_mask) {
        operation *loading = task_load_pixels(&self->entry->task, header->in_place, false);
        loading->load.is_raw_file = true;
        return loading;
    }
    const image shape = {
        .width = header->width, .height = header->height, .channels = header->pixel_bytes};
    return task_load_file(&self->entry->task, header, header->has_layout ? layout : NULL, shape);
}

static operation *load_input(frame *self, const call_input *input, int channels, bool as_mask,
                             problem *why)
{
    decode_settings how = engine_decode_settings(self->call->engine);
    how.channels = channels;
    how.upright = !self->call->settings.ignore_exif;
    how.as_mask = as_mask;
    how.survey = as_mask ? &self->survey : NULL;
    how.keeps_samples = !as_mask && has_range(self);
    if (!as_mask && !has_range(self)) how.measured = &self->samples;
    if (input->kind == INPUT_FILE) return load_file(self, input->file, &how, why);
    if (input->kind == INPUT_PIXELS) {
        const image *pixels = &input->given.pixels;
        const image_header size = {
            .settings = how, .width = pixels->width, .height = pixels->height};
        if (image_check_size(&size, why)) return NULL;
        return task_load_pixels(&self->entry->task, *pixels, input->given.is_on_device);
    }
    if (input->kind == INPUT_FAILED)
        *why = *input->failure;
    else
        refuse_input_kind("an image: a file or pixels", why);
    return NULL;
}

/* A filter needs the colours even of a picture that ends up grey. */
static int channels_to_load(const frame *self)
{
    return self->call->settings.filter != FILTER_NONE ? 3 : self->channels;
}

status frame_load(frame *self, const call_input *input, bool in_colour, problem *why)
{
    self->channels = in_colour ? 3 : 1;
    self->is_bgr = input->kind == INPUT_PIXELS && input->given.is_bgr;
    self->source = load_input(self, input, channels_to_load(self), false, why);
    if (!self->source) return why->code;
    const image_header *file = self->source->load.file;
    if (file) self->exif_orientation = file->exif_orientation;
    const int white_pixel = has_wide_pixels(input) ? UINT16_MAX : UINT8_MAX;
    self->white = file ? file->white : white_pixel;
    self->sample_bytes = self->white > UINT8_MAX && (!file || has_range(self)) ? 2 : 1;
    const image *size = &self->source->result.picture;
    return check_pixels(self->call, size->width, size->height, self->call->settings.upsample, why);
}

/* A file is surveyed as it is decoded. */
static void survey_given_mask(frame *self, const pixel_input *mask)
{
    const int most_colour_bytes = mask->is_wide ? 6 : 3;
    if (mask->is_on_device) return;
    mask_survey_image(&self->survey, &mask->pixels,
                      min_int(mask->pixels.channels, most_colour_bytes));
}

status frame_take_mask(frame *self, problem *why)
{
    const call_input *mask = call_find_input(self->call, "mask");
    if (mask) {
        self->mask = load_input(self, mask, 1, true, why);
        if (!self->mask) return blame_part(why, "mask");
        if (mask->kind == INPUT_PIXELS) survey_given_mask(self, &mask->given);
        if (has_wide_pixels(mask))
            self->mask = task_range(&self->entry->task, self->mask,
                                    (range_arguments){{RANGE_GIVEN, {0, 1}}, .sample_bytes = 2});
        if (self->mask->result.picture.channels > 1)
            self->mask =
                task_unpack(&self->entry->task, self->mask, (unpack_arguments){.as_mask = true}, 1);
    }
    return STATUS_OK;
}

status frame_take_mask_and_points(frame *self, problem *why)
{
    if (frame_take_mask(self, why)) return why->code;
    const call_input *points = call_find_input(self->call, "points");
    self->has_points = points != NULL;
    if (points && call_read_points(self->call, points, &self->call->settings, &self->points, why))
        return blame_part(why, "points");
    return STATUS_OK;
}

static status check_mask_size(const frame *self, int width, int height, problem *why)
{
    const image *mask = self->mask ? &self->mask->result.picture : NULL;
    if (!mask || (mask->width == width && mask->height == height)) return STATUS_OK;
    return problem_set(why, STATUS_SIZE_MISMATCH,
                       "the mask is %dx%d, but the image is %dx%d once upright and undistorted; "
                       "send a mask of that size",
                       mask->width, mask->height, width, height);
}

static const lens_map *map_of(const frame *self)
{
    return self->view ? camera_view_map(self->view) : NULL;
}

/* With no range, a file's decoder has already brought its samples to 8 bits. */
static operation *ranged(frame *self)
{
    if (self->sample_bytes == 1 && !has_range(self)) return self->source;
    const range_arguments how = {self->call->settings.range, self->sample_bytes,
                                 has_range(self) ? NULL : &self->samples};
    return task_range(&self->entry->task, self->source, how);
}

/* Preparing takes RGB as it is, and grey where that will do. */
static operation *as_grey_or_rgb(const frame *self, operation *from)
{
    const int has = from->result.picture.channels;
    const int wanted = channels_to_load(self);
    if (!self->is_bgr && (has == 3 || has == wanted)) return from;
    return task_unpack(&self->entry->task, from, (unpack_arguments){.is_bgr = self->is_bgr},
                       wanted);
}

status frame_prepare(frame *self, const camera_query *wanted, problem *why)
{
    struct call *call = self->call;
    const image *source = &self->source->result.picture;
    if (has_camera(wanted)) {
        camera_query sized = *wanted;
        sized.width = source->width;
        sized.height = source->height;
        sized.admit = admit_map;
        sized.context = call;
        if (call_hold_view(call, &sized, &self->view, why)) return why->code;
    }
    const lens_map *map = map_of(self);
    const int width = map ? map->width : source->width;
    const int height = map ? map->height : source->height;
    if (check_frame_size(call, width, height, why) || check_mask_size(self, width, height, why))
        return why->code;
    self->prepared = task_prepare(&self->entry->task, as_grey_or_rgb(self, ranged(self)),
                                  &call->settings, map, self->channels);
    return STATUS_OK;
}

status frame_keep_picture(frame *self, problem *why)
{
    image *picture = &self->prepared->result.picture;
    picture->pixels = job_alloc(self->call->job, image_bytes(picture), why);
    return picture->pixels ? STATUS_OK : why->code;
}

operation *frame_before_upsampling(const frame *self)
{
    struct task *task = &self->entry->task;
    if (self->prepared->kind != OPERATION_UPSAMPLE) return self->prepared;
    return &task->operations[task_index_of(task, self->prepared->inputs[0])];
}

/* Pixels that need no preparing are on the host already, and need not come down again. */
status frame_keep_twin(const frame *self, image *out, problem *why)
{
    operation *maker = frame_before_upsampling(self);
    if (maker->kind == OPERATION_LOAD && !maker->load.file && !maker->load.is_on_device) {
        *out = maker->load.given;
        return STATUS_OK;
    }
    image *picture = &maker->result.picture;
    picture->pixels = job_alloc(self->call->job, image_bytes(picture), why);
    *out = *picture;
    return picture->pixels ? STATUS_OK : why->code;
}

bool frame_is_quick_to_repeat(const frame *self)
{
    return self->source->load.jpeg || self->source->load.is_on_device;
}

status frame_repeat(frame *self, problem *why)
{
    if (frame_load(self, call_find_input(self->call, self->name), false, why)) return why->code;
    options settings = self->call->settings;
    settings.upsample = 1;
    self->prepared = task_prepare(&self->entry->task, as_grey_or_rgb(self, ranged(self)), &settings,
                                  map_of(self), self->channels);
    return STATUS_OK;
}

feature_arguments frame_feature_arguments(const frame *self)
{
    return (feature_arguments){&self->call->settings, map_of(self)};
}

status frame_find_features(frame *self, problem *why)
{
    struct task *task = &self->entry->task;
    const feature_arguments how = frame_feature_arguments(self);
    features room = {0};
    if (self->has_points) {
        self->found = task_describe(task, self->prepared, how, self->points);
    } else {
        if (features_allocate(call_allocator(self->call), how.settings->max_corners,
                              how.settings->descriptor_bytes, &room, why))
            return why->code;
        self->found = task_detect(task, self->prepared, self->mask, how, room);
    }
    if (self->call->keeps_on_device) self->found->result.features.id = new_features_id();
    return STATUS_OK;
}

status frame_plan_among_many(frame *self, const call_input *input, const camera_query *wanted,
                             problem *why)
{
    problem *failure = &self->entry->failure;
    const bool is_image = frame_load(self, input, false, failure) == STATUS_OK;
    if (is_image && frame_prepare(self, wanted, failure) == STATUS_OK)
        return frame_find_features(self, why);
    if (is_image ? failure->code == STATUS_SIZE_MISMATCH : !is_transient(failure->code))
        return STATUS_OK;
    *why = *failure;
    return why->code;
}

void frame_recall(frame *self, const feature_set *stored)
{
    self->stored = stored;
    self->found =
        task_recall(&self->entry->task, stored->found, stored->descriptor_bytes, stored->id);
}

status call_check_outcome(const struct call *call, problem *why)
{
    const job_task *entry = &call->job->tasks[0];
    if (entry->failure.code == STATUS_OK) return STATUS_OK;
    *why = entry->failure;
    if (!entry->failed) return why->code;
    const bool is_the_files_fault =
        why->code == STATUS_DAMAGED_IMAGE || why->code == STATUS_UNSUPPORTED_IMAGE;
    for (const frame *one = call->frames; one < call->frames + call->frame_count; one++) {
        if (entry->failed == one->mask) return blame_part(why, "mask");
        if (entry->failed == one->source && one->name && is_the_files_fault)
            return blame_part(why, one->name);
    }
    return why->code;
}

static status warn_of_range(const frame *self, warning **list, problem *why)
{
    const int used = self->samples.greatest - self->samples.least;
    if (self->white <= UINT8_MAX || has_range(self) || used * NARROW_SHARE >= self->white)
        return STATUS_OK;
    return call_warn(
        self->call, list, WARNING_NARROW_RANGE, self->name, why,
        "the image's 16-bit samples span under an eighth of their scale, so it has little contrast "
        "at 8 bits; give range=auto, or the camera's own, as in range=0,4095 for 12 bits");
}

static status warn_of_mask(const frame *self, warning **list, problem *why)
{
    if (!mask_varies_but_allows_all(&self->survey)) return STATUS_OK;
    return call_warn(self->call, list, WARNING_MASK_ALLOWS_ALL, "mask", why,
                     "the mask has several colours or alpha values, yet excludes nothing, as only "
                     "pure black does that; make it black wherever corners are unwanted");
}

static status warn_of_view(const frame *self, warning **list, problem *why)
{
    const bool is_assumed = self->view && camera_view_assumes_lens(self->view);
    return is_assumed ? warn_of_assumed_lens(self->call, list, why) : STATUS_OK;
}

static status warn_of_frame(const frame *self, warning **list, problem *why)
{
    if (warn_of_range(self, list, why) || warn_of_mask(self, list, why)) return why->code;
    return warn_of_view(self, list, why);
}

status call_warn_of_frames(struct call *call, problem *why)
{
    const bool each_has_a_result = call_takes_many_images(call);
    for (const frame *one = call->frames; one < call->frames + call->frame_count; one++)
        if ((one->stored || !each_has_a_result) && warn_of_frame(one, &call->warnings, why))
            return why->code;
    return STATUS_OK;
}

static status undistort_corners(const frame *self, feature_set *set, problem *why)
{
    set->undistorted =
        job_alloc(self->call->job, (size_t)set->found.count * sizeof *set->undistorted, why);
    if (!set->undistorted) return why->code;
    for (int i = 0; i < set->found.count && !cancelled(); i++) {
        const vec2 raw = {set->found.corners[i].x, set->found.corners[i].y};
        vec2 point;
        const bool exists = camera_view_undistort_point(self->view, raw, &point) &&
                            fabs(point.x) <= DECIMAL_LIMIT && fabs(point.y) <= DECIMAL_LIMIT;
        set->undistorted[i][0] = exists ? (float)point.x : NAN;
        set->undistorted[i][1] = exists ? (float)point.y : NAN;
    }
    return check_cancelled(why);
}

static status list_valid(const frame *self, feature_set *set, problem *why)
{
    if (set->descriptor == DESCRIPTOR_NONE) return STATUS_OK;
    set->valid = job_alloc(self->call->job, (size_t)set->found.count, why);
    if (!set->valid) return why->code;
    for (int i = 0; i < set->found.count; i++)
        set->valid[i] = !set->found.corners[i].undescribed;
    return STATUS_OK;
}

status frame_collect_features(const frame *self, feature_set *out, problem *why)
{
    if (self->stored) {
        *out = *self->stored;
        return list_valid(self, out, why);
    }
    const options *settings = &self->call->settings;
    const bool detected = !self->has_points;
    const keypoint_fields fields =
        detected ? detected_fields(settings) : described_fields(settings);
    const feature_text *text = self->found->result.features.text;
    *out = (feature_set){
        .width = self->prepared->result.picture.width / settings->upsample,
        .height = self->prepared->result.picture.height / settings->upsample,
        .exif_orientation = self->exif_orientation,
        .detector = detector_of(settings)->name,
        .descriptor = settings->descriptor,
        .descriptor_bytes = settings->descriptor_bytes,
        .found = self->found->result.features.found,
        .has_scores = detected,
        .has_angles = fields.angle,
        .has_levels = fields.level,
        .has_sizes = fields.size,
        .text = text && text->size ? text : NULL,
        .id = self->found->result.features.id,
    };
    if (call_takes_many_images(self->call) && warn_of_frame(self, &out->warnings, why))
        return why->code;
    if (!detected && list_valid(self, out, why)) return why->code;
    return settings->undistort_points ? undistort_corners(self, out, why) : STATUS_OK;
}
