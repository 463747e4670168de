/* From the inputs that a user gives to those of the engine's call. */
#include "core/cancel.h"
#include "core/text.h"
#include "formats/features.h"
#include "library/tracker.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    /* More than these take longer than a submitting thread should spend. */
    MOST_QUICK_FILE_BYTES = 4 << 20,
    MOST_QUICK_CORNERS = 4000,
    READ_PIECE_BYTES = 4 << 20
};

cornerd_input cornerd_from_bytes(const void *content, size_t size)
{
    return (cornerd_input){CORNERD_INPUT_BYTES, .data = content, .size = size};
}

cornerd_input cornerd_from_path(const char *path)
{
    return (cornerd_input){CORNERD_INPUT_PATH, .data = path};
}

cornerd_input cornerd_from_pixels(const void *pixels, cornerd_pixel_format format, int32_t width,
                                  int32_t height, size_t stride)
{
    return (cornerd_input){CORNERD_INPUT_PIXELS, format, pixels, 0, width, height, stride, NULL};
}

cornerd_input cornerd_from_device_pixels(const void *pixels, cornerd_pixel_format format,
                                         int32_t width, int32_t height, size_t stride, void *stream)
{
    return (cornerd_input){
        CORNERD_INPUT_DEVICE_PIXELS, format, pixels, 0, width, height, stride, stream};
}

cornerd_input cornerd_from_points(const float *rows, size_t count, int32_t columns)
{
    return (cornerd_input){CORNERD_INPUT_POINTS, .data = rows, .size = count, .width = columns};
}

cornerd_input cornerd_from_pairs(const int32_t *rows, size_t count)
{
    return (cornerd_input){CORNERD_INPUT_PAIRS, .data = rows, .size = count};
}

cornerd_input cornerd_from_right_half(void)
{
    return (cornerd_input){.kind = CORNERD_INPUT_RIGHT_HALF};
}

cornerd_input cornerd_from_sized_features(const cornerd_features *stored, size_t struct_size)
{
    return (cornerd_input){CORNERD_INPUT_FEATURES, .data = stored, .size = struct_size};
}

/* The format with the same samples at 8 bits. */
static cornerd_pixel_format layout_of(cornerd_pixel_format format)
{
    return format >= CORNERD_GREY16 ? format - CORNERD_GREY16 + CORNERD_GREY : format;
}

static pixel_input pixels_of(const cornerd_input *given)
{
    const cornerd_pixel_format format = layout_of(given->format);
    const bool is_wide = format != given->format;
    const int channels = format == CORNERD_GREY ? 1 : format <= CORNERD_BGR ? 3 : 4;
    image pixels = {(uint8_t *)given->data, (ptrdiff_t)given->stride, given->width, given->height,
                    is_wide ? 2 * channels : channels};
    if (!pixels.stride) pixels.stride = (ptrdiff_t)image_row_bytes(&pixels);
    return (pixel_input){pixels, format == CORNERD_BGR || format == CORNERD_BGRA,
                         given->kind == CORNERD_INPUT_DEVICE_PIXELS, is_wide};
}

static status admit_pixels(struct engine *engine, const cornerd_input *given, problem *why)
{
    if (given->format < CORNERD_GREY || layout_of(given->format) > CORNERD_BGRA)
        return problem_set(why, STATUS_BAD_REQUEST, "%d is not a cornerd_pixel_format",
                           (int)given->format);
    if (given->width < 1 || given->height < 1)
        return problem_set(why, STATUS_BAD_REQUEST,
                           "the image is %dx%d; it needs at least one pixel", given->width,
                           given->height);
    if (!given->data) return refuse_argument("the address of the pixels", why);
    const image pixels = pixels_of(given).pixels;
    if (given->stride > INT32_MAX || (size_t)pixels.stride < image_row_bytes(&pixels))
        return problem_set(why, STATUS_BAD_REQUEST,
                           "the stride is %zu bytes, but must be from a row's %zu to %d",
                           given->stride, image_row_bytes(&pixels), INT32_MAX);
    if (given->kind == CORNERD_INPUT_PIXELS) return STATUS_OK;
    if (engine->device)
        return engine->device->admit_pixels(engine->device, &pixels, given->stream, why);
    return problem_set(why, STATUS_BAD_REQUEST,
                       "the pixels are on a GPU, but this engine runs on the CPU; copy them to the "
                       "host, or open it with backend=cuda");
}

static status admit(struct engine *engine, const cornerd_input *given, problem *why)
{
    switch (given->kind) {
    case CORNERD_INPUT_BYTES:
        return given->data || !given->size ? STATUS_OK : refuse_argument("the content", why);
    case CORNERD_INPUT_PATH:
        return given->data ? STATUS_OK : refuse_argument("the path", why);
    case CORNERD_INPUT_PIXELS:
    case CORNERD_INPUT_DEVICE_PIXELS:
        return admit_pixels(engine, given, why);
    case CORNERD_INPUT_POINTS:
        if (given->width < 2 || given->width > 4)
            return problem_set(
                why, STATUS_BAD_REQUEST,
                "points have %d columns, but must have 2, or 3 with an angle, or 4 with a size too",
                given->width);
        return given->data || !given->size ? STATUS_OK
                                           : refuse_argument("the points' address", why);
    case CORNERD_INPUT_PAIRS:
        return given->data || !given->size ? STATUS_OK : refuse_argument("the pairs' address", why);
    case CORNERD_INPUT_RIGHT_HALF:
        return problem_set(why, STATUS_BAD_REQUEST,
                           "cornerd_from_right_half() serves only as the right image of a call for "
                           "stereo or disparity");
    case CORNERD_INPUT_FEATURES:
        if (given->data && given->size < offsetof(cornerd_features, angles))
            return problem_set(why, STATUS_BAD_REQUEST, "%zu is not the size of a cornerd_features",
                               given->size);
        return given->data ? STATUS_OK : refuse_argument("the features' address", why);
    }
    return problem_set(why, STATUS_BAD_REQUEST,
                       "the input is of no known kind; make it with a cornerd_from_ function");
}

/* The only image of a call needs no name. */
static status blame_input(const named_input *input, problem *why)
{
    return strcmp(input->name, "image") != 0 ? blame_part(why, input->name) : why->code;
}

status admit_input(struct engine *engine, const named_input *input, problem *why)
{
    return admit(engine, &input->given, why) ? blame_input(input, why) : STATUS_OK;
}

static status cannot_read(const char *path, read_failure *out)
{
    out->system_error = errno;
    return problem_set(&out->why, STATUS_UNREADABLE, "cannot read %.400s: %m", path);
}

static status read_whole(const struct engine *engine, allocator memory, int file, const char *path,
                         span *out, read_failure *failure)
{
    struct stat about;
    if (fstat(file, &about)) return cannot_read(path, failure);
    if (!S_ISREG(about.st_mode)) { /* a pipe or a device could hold a worker for ever */
        errno = S_ISDIR(about.st_mode) ? EISDIR : EINVAL;
        cannot_read(path, failure);
        return problem_append(&failure->why, "; it is not a regular file");
    }
    const size_t size = (size_t)about.st_size;
    if (engine_check_body_size(engine, size, &failure->why)) return failure->why.code;
    uint8_t *content = allocate_from(memory, size, &failure->why);
    if (!content) return failure->why.code;
    *out = (span){content, 0};
    for (ssize_t got = 1; got && out->size < size; out->size += (size_t)got) {
        if (check_cancelled(&failure->why)) return failure->why.code;
        got = read(file, content + out->size, min_size(size - out->size, READ_PIECE_BYTES));
        if (got < 0) return cannot_read(path, failure);
    }
    return STATUS_OK;
}

status read_file(const struct engine *engine, allocator memory, const char *path, span *out,
                 read_failure *failure)
{
    const int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    if (file < 0) return cannot_read(path, failure);
    const status result = read_whole(engine, memory, file, path, out, failure);
    close(file);
    return result;
}

static bool is_one_of_many(const struct call *call, const named_input *input)
{
    return call_image_limit(call->engine, call->kind) && strcmp(input->name, "image") == 0;
}

static status keep_failure(struct call *call, const read_failure *failure, call_input *out,
                           problem *why)
{
    read_failure *kept = job_alloc(call->job, sizeof *kept, why);
    if (!kept) return why->code;
    *kept = *failure;
    out->kind = INPUT_FAILED;
    out->failure = &kept->why;
    return STATUS_OK;
}

static status take_path(struct call *call, const named_input *input, call_input *out, problem *why)
{
    const char *path = input->given.data;
    const char *slash = strrchr(path, '/');
    out->filename = span_of(slash ? slash + 1 : path);
    read_failure failure = {0};
    if (read_file(call->engine, call_allocator(call), path, &out->file, &failure) == STATUS_OK)
        return STATUS_OK;
    if (failure.why.code == STATUS_UNREADABLE && is_one_of_many(call, input))
        return keep_failure(call, &failure, out, why);
    ((cornerd_call *)call->client_state)->system_error = failure.system_error;
    *why = failure.why;
    return why->code;
}

static void interleave_corners(const cornerd_features *given, keypoint *out)
{
    for (ptrdiff_t i = 0; i < given->count; i++)
        out[i] = (keypoint){
            .x = given->corners[2 * i],
            .y = given->corners[2 * i + 1],
            .score = given->scores ? given->scores[i] : 0,
            .angle = given->angles ? given->angles[i] : 0,
            .level = given->levels ? (uint8_t)min_int(given->levels[i], UINT8_MAX) : 0,
            .size = given->sizes ? pack_given_size(given->sizes[i]) : 0,
            .undescribed = given->valid && !given->valid[i],
        };
}

static status take_features(struct call *call, const cornerd_input *input, feature_set *set,
                            problem *why)
{
    cornerd_features given = {0}; /* the user's may be from an older or a newer header */
    memcpy(&given, input->data, min_size(input->size, sizeof given));
    if (!call->on_worker && given.count > MOST_QUICK_CORNERS) return call_needs_worker(call, why);
    if (given.count < 0)
        return problem_set(why, STATUS_BAD_REQUEST, "'count' is %d, which is negative",
                           given.count);
    *set = (feature_set){
        .width = given.width,
        .height = given.height,
        .exif_orientation = given.exif_orientation,
        .descriptor_bytes = given.descriptor_bytes,
        .found = {given.count, NULL, (uint8_t *)given.descriptors},
        .has_scores = given.scores,
        .has_angles = given.angles,
        .has_levels = given.levels,
        .has_sizes = given.sizes,
        .undistorted = (float(*)[2])given.undistorted,
        .id = given.private_seal == seal_of(&given, input->data) ? given.private_id : 0,
    };
    const bool has_arrays = !given.count || (given.corners && given.descriptors);
    if (call_check_point_count(call, (size_t)given.count, why)) return why->code;
    if (!has_arrays) return features_name(set, given.detector, NULL, why); /* which refuses */
    if (features_name(set, given.detector, given.descriptor, why)) return why->code;
    set->found.corners = job_alloc(call->job, (size_t)given.count * sizeof(keypoint), why);
    if (!set->found.corners) return why->code;
    if (has_arrays) interleave_corners(&given, set->found.corners);
    return features_check(set, why);
}

static status take_input(struct call *call, const named_input *input, call_input *out, problem *why)
{
    const cornerd_input *given = &input->given;
    *out = (call_input){.name = span_of(input->name), .kind = INPUT_FILE};
    switch (given->kind) {
    case CORNERD_INPUT_BYTES:
        out->file = (span){given->data ? given->data : "", given->size};
        if (!call->on_worker && given->size > MOST_QUICK_FILE_BYTES)
            return call_needs_worker(call, why);
        return engine_check_body_size(call->engine, given->size, why);
    case CORNERD_INPUT_PATH:
        return call->on_worker ? take_path(call, input, out, why) : call_needs_worker(call, why);
    case CORNERD_INPUT_PIXELS:
    case CORNERD_INPUT_DEVICE_PIXELS:
        out->kind = INPUT_PIXELS;
        out->given = pixels_of(given);
        break;
    case CORNERD_INPUT_POINTS:
        out->kind = INPUT_POINTS;
        out->points = (point_input){given->data, given->size, given->width};
        break;
    case CORNERD_INPUT_PAIRS:
        out->kind = INPUT_PAIRS;
        out->pairs = (pair_input){given->data, given->size};
        break;
    case CORNERD_INPUT_RIGHT_HALF: /* it was not admitted */
        break;
    case CORNERD_INPUT_FEATURES: {
        feature_set *set = job_alloc(call->job, sizeof *set, why);
        out->kind = INPUT_FEATURES;
        out->stored = set;
        if (!set) return why->code;
        if (take_features(call, given, set, why) == STATUS_OK) return STATUS_OK;
        if (why->code == STATUS_BAD_REQUEST && is_one_of_many(call, input))
            return keep_failure(call, &(read_failure){.why = *why}, out, why);
        return blame_input(input, why);
    }
    }
    return STATUS_OK;
}

status gather_inputs(struct call *call, problem *why)
{
    const cornerd_call *asked = call->client_state;
    call->keeps_on_device = asked->keeps_on_device;
    /* Their results take a while to copy out. */
    call->job->finish_on_worker = call->kind == CALL_DENSE || call->kind == CALL_DISPARITY;
    if (asked->tracker && tracker_gather(asked->tracker, call, why)) return why->code;
    for (size_t i = 0; i < asked->input_count; i++) {
        call_input input;
        if (take_input(call, &asked->inputs[i], &input, why) || call_add_input(call, input, why))
            return why->code;
    }
    return STATUS_OK;
}
