/* From the engine's results to the user's. Each is one block from malloc(), so that it holds none
 * of the engine's budget and outlives it. A packer runs twice: to measure, and then to fill. */
#include "core/arena.h"
#include "core/cancel.h"
#include "library/tracker.h"

#include <stdlib.h>

enum {
    COPY_PIECE_BYTES = 8 << 20
};

void cornerd_free(const void *result)
{
    free((void *)result);
}

/* Returns `place`, which is NULL while measuring. */
static void *fill(void *place, const void *contents, size_t bytes)
{
    for (size_t done = 0; place && done < bytes && (!done || !cancelled());
         done += COPY_PIECE_BYTES)
        memcpy((uint8_t *)place + done, (const uint8_t *)contents + done,
               min_size(bytes - done, COPY_PIECE_BYTES));
    return place;
}

static void *pack_array(arena *block, const void *contents, int rows, size_t row_bytes)
{
    return fill(arena_take(block, (size_t)rows, row_bytes), contents, (size_t)rows * row_bytes);
}

static inline void *pack_field(arena *block, const features *found, size_t offset, size_t bytes)
{
    uint8_t *packed = arena_take(block, (size_t)found->count, bytes);
    for (size_t i = 0; packed && i < (size_t)found->count; i++)
        memcpy(packed + i * bytes, (const uint8_t *)&found->corners[i] + offset, bytes);
    return packed;
}

static const uint16_t *pack_levels(arena *block, const features *found)
{
    uint16_t *levels = arena_take(block, (size_t)found->count, sizeof *levels);
    for (int i = 0; levels && i < found->count; i++)
        levels[i] = found->corners[i].level;
    return levels;
}

static const float *pack_sizes(arena *block, const features *found)
{
    float *sizes = arena_take(block, (size_t)found->count, sizeof *sizes);
    for (int i = 0; sizes && i < found->count; i++)
        sizes[i] = unpack_size(found->corners[i].size);
    return sizes;
}

static const cornerd_warning *pack_warnings(arena *block, const warning *list)
{
    const cornerd_warning *first = NULL;
    const cornerd_warning **link = &first;
    for (; list; list = list->next) {
        cornerd_warning *place = arena_take(block, 1, sizeof *place);
        const char *detail = pack_array(block, list->detail, 1, strlen(list->detail) + 1);
        if (!place) continue;
        *place = (cornerd_warning){NULL, list->type, detail};
        *link = place;
        link = &place->next;
    }
    return first;
}

uint64_t seal_of(const cornerd_features *set, const void *address)
{
    const uint64_t words[] = {(uintptr_t)address,      set->private_id,
                              (uint64_t)set->count,    (uint64_t)set->descriptor_bytes,
                              (uintptr_t)set->corners, (uintptr_t)set->descriptors,
                              (uintptr_t)set->valid};
    uint64_t seal = 0;
    for (size_t i = 0; i < ARRAY_LEN(words); i++) {
        seal = (seal ^ words[i]) * 0x9E3779B97F4A7C15ULL;
        seal ^= seal >> 32;
    }
    return seal;
}

static const cornerd_features *pack_set(arena *block, const feature_set *set)
{
    cornerd_features *place = arena_take(block, 1, sizeof *place);
    const features *found = &set->found;
    cornerd_features out = {
        .width = set->width,
        .height = set->height,
        .exif_orientation = set->exif_orientation,
        .count = found->count,
        .descriptor_bytes = set->descriptor_bytes,
        .detector = set->detector,
        .descriptor = descriptor_name(set->descriptor),
        .private_id = set->id || !place ? set->id : new_features_id(),
    };
    out.corners = pack_field(block, found, offsetof(keypoint, x), 2 * sizeof(float));
    if (set->has_scores)
        out.scores = pack_field(block, found, offsetof(keypoint, score), sizeof(float));
    if (set->has_angles)
        out.angles = pack_field(block, found, offsetof(keypoint, angle), sizeof(float));
    if (set->has_levels) out.levels = pack_levels(block, found);
    if (set->has_sizes) out.sizes = pack_sizes(block, found);
    if (set->descriptor != DESCRIPTOR_NONE)
        out.descriptors =
            pack_array(block, found->descriptors, found->count, (size_t)set->descriptor_bytes);
    if (set->valid) out.valid = pack_array(block, set->valid, found->count, sizeof(bool));
    if (set->undistorted)
        out.undistorted = pack_array(block, set->undistorted, found->count, 2 * sizeof(float));
    out.warnings = pack_warnings(block, set->warnings);
    out.private_seal = seal_of(&out, place);
    return fill(place, &out, sizeof out);
}

/* Each takes the place of the result's struct first, since that is what the user frees. */
typedef void result_packer(arena *block, const struct call *call);

static void pack_features(arena *block, const struct call *call)
{
    feature_set set = call->result.features;
    set.warnings = call->warnings;
    pack_set(block, &set);
}

static const cornerd_error *pack_error(arena *block, const problem *why, const call_input *input)
{
    cornerd_error *place = arena_take(block, 1, sizeof *place);
    const bool is_unread = input->kind == INPUT_FAILED;
    report_problem(why, is_unread ? ((const read_failure *)input->failure)->system_error : 0,
                   place);
    return place;
}

static cornerd_batch pack_images(arena *block, const struct call *call, const batch_result *batch)
{
    const cornerd_features **sets = arena_take(block, (size_t)batch->count, sizeof(void *));
    const cornerd_error **errors = arena_take(block, (size_t)batch->count, sizeof(void *));
    for (int i = 0; i < batch->count && !cancelled(); i++) {
        const struct image_result *one = &batch->images[i];
        const problem *failure = one->failure;
        const cornerd_features *set =
            failure || one->was_stored ? NULL : pack_set(block, &one->found);
        /* A call's images are its first inputs. */
        const cornerd_error *error = failure ? pack_error(block, failure, &call->inputs[i]) : NULL;
        if (!sets) continue;
        sets[i] = set;
        errors[i] = error;
    }
    return (cornerd_batch){batch->count, sets, errors, pack_warnings(block, call->warnings)};
}

static void pack_batch(arena *block, const struct call *call)
{
    cornerd_batch *place = arena_take(block, 1, sizeof *place);
    const cornerd_batch out = pack_images(block, call, &call->result.batch);
    fill(place, &out, sizeof out);
}

static void pack_picture(arena *block, const struct call *call)
{
    const image *picture = &call->result.picture.pixels;
    const span file = call->result.picture.file;
    cornerd_picture *place = arena_take(block, 1, sizeof *place);
    cornerd_picture out = {picture->width, picture->height, picture->channels,
                           .file_size = file.size};
    out.pixels = pack_array(block, picture->pixels, picture->height, image_row_bytes(picture));
    if (file.data) out.file = pack_array(block, file.data, 1, file.size);
    out.warnings = pack_warnings(block, call->warnings);
    fill(place, &out, sizeof out);
}

static void pack_dense(arena *block, const struct call *call)
{
    const dense_result *dense = &call->result.dense;
    cornerd_dense *place = arena_take(block, 1, sizeof *place);
    cornerd_dense out = {dense->rows, dense->columns, .descriptor_bytes = dense->descriptor_bytes};
    out.descriptors = pack_array(block, dense->descriptors, dense->rows,
                                 (size_t)dense->columns * (size_t)dense->descriptor_bytes);
    out.warnings = pack_warnings(block, call->warnings);
    fill(place, &out, sizeof out);
}

static cornerd_pair pack_pair(arena *block, const listed_pair *pair)
{
    const match_list *list = &pair->matched;
    const fitted_model *model = pair->model;
    cornerd_pair out = {pair->a, pair->b, .count = list->count};
    out.matches = pack_array(block, list->indices, list->count, sizeof *list->indices);
    out.distances = pack_array(block, list->distances, list->count, sizeof(int32_t));
    if (!model || model->kind == MODEL_NONE) return out;
    out.model = MODEL_NAMES[model->kind];
    out.matrix = pack_array(block, model->matrix, 1, sizeof model->matrix);
    out.inliers = pack_array(block, pair->inliers, list->count, sizeof(bool));
    if (model->kind != MODEL_ESSENTIAL) return out;
    out.rotation = pack_array(block, model->rotation, 1, sizeof model->rotation);
    out.translation = pack_array(block, model->translation, 1, sizeof model->translation);
    return out;
}

static void pack_matches(arena *block, const struct call *call)
{
    const match_result *result = &call->result.match;
    cornerd_matches *place = arena_take(block, 1, sizeof *place);
    const cornerd_pair pair = pack_pair(
        block, &(listed_pair){0, 1, result->pair.matched, &result->model, result->inliers});
    cornerd_matches out = {.count = pair.count,
                           .matches = pair.matches,
                           .distances = pair.distances,
                           .model = pair.model,
                           .matrix = pair.matrix,
                           .inliers = pair.inliers,
                           .rotation = pair.rotation,
                           .translation = pair.translation};
    out.a = pack_set(block, &result->pair.sides[0]);
    out.b = pack_set(block, &result->pair.sides[1]);
    out.warnings = pack_warnings(block, call->warnings);
    fill(place, &out, sizeof out);
}

static void pack_pairs(arena *block, const struct call *call)
{
    const pairs_result *result = &call->result.pairs;
    cornerd_pairs *place = arena_take(block, 1, sizeof *place);
    const cornerd_batch images = pack_images(block, call, &result->images);
    const cornerd_pair **pairs = arena_take(block, (size_t)result->count, sizeof(void *));
    for (int i = 0; i < result->count && !cancelled(); i++) {
        const cornerd_pair pair = pack_pair(block, &result->pairs[i]);
        const cornerd_pair *packed = pack_array(block, &pair, 1, sizeof pair);
        if (pairs) pairs[i] = packed;
    }
    cornerd_pairs out = {images.count,
                         images.features,
                         images.errors,
                         result->count,
                         pairs,
                         result->neighbor_count,
                         .warnings = images.warnings};
    if (result->neighbor_count) {
        const size_t row_bytes = (size_t)result->neighbor_count * sizeof(int32_t);
        out.neighbors = pack_array(block, result->neighbors, images.count, row_bytes);
        out.votes = pack_array(block, result->votes, images.count, row_bytes);
    }
    fill(place, &out, sizeof out);
}

static const cornerd_rectification *pack_rectification(arena *block, const rectification *rig)
{
    cornerd_rectification out;
    memcpy(out.R1, &rig->rotation[0], sizeof out.R1);
    memcpy(out.R2, &rig->rotation[1], sizeof out.R2);
    memcpy(out.P1, rig->projection[0], sizeof out.P1);
    memcpy(out.P2, rig->projection[1], sizeof out.P2);
    memcpy(out.Q, rig->reprojection, sizeof out.Q);
    return pack_array(block, &out, 1, sizeof out);
}

static void pack_stereo(arena *block, const struct call *call)
{
    const stereo_result *result = &call->result.stereo;
    const pair_result *pair = &result->pair;
    cornerd_stereo *place = arena_take(block, 1, sizeof *place);
    cornerd_stereo out = {.count = pair->matched.count, .row_error_px = result->row_error};
    out.left = pack_set(block, &pair->sides[0]);
    out.right = pack_set(block, &pair->sides[1]);
    out.matches = pack_array(block, pair->matched.indices, pair->matched.count,
                             sizeof *pair->matched.indices);
    out.distances =
        pack_array(block, pair->matched.distances, pair->matched.count, sizeof(int32_t));
    out.disparities = pack_array(block, result->disparities, pair->matched.count, sizeof(float));
    if (result->rig) {
        out.points = pack_array(block, result->points, pair->matched.count, sizeof *result->points);
        out.rectification = pack_rectification(block, result->rig);
    }
    out.warnings = pack_warnings(block, call->warnings);
    fill(place, &out, sizeof out);
}

static void pack_disparity(arena *block, const struct call *call)
{
    const disparity_result *result = &call->result.disparity;
    cornerd_disparity *place = arena_take(block, 1, sizeof *place);
    cornerd_disparity out = {.width = result->width, .height = result->height};
    out.values = pack_array(block, result->values, out.height, (size_t)out.width * sizeof(float));
    if (call->settings.disparity_format != DISPARITY_NPY) {
        out.file = pack_array(block, result->file.data, 1, result->file.size);
        out.file_size = result->file.size;
    }
    if (result->rig) out.rectification = pack_rectification(block, result->rig);
    out.warnings = pack_warnings(block, call->warnings);
    fill(place, &out, sizeof out);
}

const char *cornerd_loss_name(int reason)
{
    return reason > 0 && reason < LOSS_COUNT ? loss_name((loss)reason) : NULL;
}

static const float *pack_floats(arena *block, const void *rows, int count, size_t columns)
{
    return rows ? pack_array(block, rows, count, columns * sizeof(float)) : NULL;
}

static void pack_flow(arena *block, const struct call *call)
{
    const track_result *result = &call->result.track;
    const frame_points *tracked = &result->tracked;
    const frame_points *added = &result->added;
    cornerd_flow *place = arena_take(block, 1, sizeof *place);
    cornerd_flow out = {result->width, result->height, tracked->count, .added_count = added->count};
    out.corners = pack_floats(block, result->corners, out.count, 2);
    out.tracked = pack_floats(block, tracked->positions, out.count, 2);
    out.lost = pack_array(block, result->losses, out.count, 1);
    out.undistorted = pack_floats(block, tracked->undistorted, out.count, 2);
    out.disparities = pack_floats(block, tracked->disparities, out.count, 1);
    out.added = pack_floats(block, added->positions, added->count, 2);
    out.added_undistorted = pack_floats(block, added->undistorted, added->count, 2);
    out.added_disparities = pack_floats(block, added->disparities, added->count, 1);
    out.warnings = pack_warnings(block, call->warnings);
    fill(place, &out, sizeof out);
}

/* The `old` rows of the tracks that survive, and then the `new` rows; NULL if there is no `old`. */
static inline void *pack_survivors(arena *block, const track_result *result, const void *old,
                                   const void *new, size_t row_bytes)
{
    const size_t most = (size_t)result->tracked.count + (size_t)result->added.count;
    uint8_t *packed = old ? arena_take(block, most, row_bytes) : NULL;
    if (!packed) return NULL;
    uint8_t *next = packed;
    for (size_t i = 0; i < (size_t)result->tracked.count; i++)
        if (!result->losses[i])
            next = mempcpy(next, (const uint8_t *)old + i * row_bytes, row_bytes);
    if (new) memcpy(next, new, (size_t)result->added.count * row_bytes);
    return packed;
}

static void pack_tracks(arena *block, const struct call *call)
{
    const cornerd_tracker *tracker = ((const cornerd_call *)call->client_state)->tracker;
    const track_result *result = &call->result.track;
    const frame_points *tracked = &result->tracked;
    const frame_points *added = &result->added;
    cornerd_tracks *place = arena_take(block, 1, sizeof *place);
    int64_t *ids = pack_survivors(block, result, tracker->ids, NULL, sizeof *ids);
    int32_t *ages = pack_survivors(block, result, tracker->ages, NULL, sizeof *ages);
    cornerd_tracks out = {.ids = ids, .ages = ages};
    for (int i = 0; place && i < tracked->count; i++)
        if (!result->losses[i]) ages[out.count++]++;
    for (int i = 0; place && i < added->count; i++) {
        ids[out.count] = tracker->next_id + i;
        ages[out.count++] = 0;
    }
    out.positions =
        pack_survivors(block, result, tracked->positions, added->positions, sizeof(position_row));
    out.undistorted = pack_survivors(block, result, tracked->undistorted, added->undistorted,
                                     sizeof(position_row));
    out.disparities =
        pack_survivors(block, result, tracked->disparities, added->disparities, sizeof(float));
    out.warnings = pack_warnings(block, call->warnings);
    fill(place, &out, sizeof out);
}

static void pack_camera(arena *block, const struct call *call)
{
    const camera_result *result = &call->result.camera;
    cornerd_camera *place = arena_take(block, 1, sizeof *place);
    cornerd_camera out = {.model = result->model,
                          .width = result->width,
                          .height = result->height,
                          .distortion_count = result->distortion_count,
                          .xi = result->xi,
                          .alpha = result->alpha,
                          .beta = result->beta};
    out.name = pack_array(block, result->name, 1, strlen(result->name) + 1);
    out.distortion = pack_array(block, result->distortion, out.distortion_count, sizeof(double));
    memcpy(out.camera_matrix, result->matrix, sizeof out.camera_matrix);
    out.warnings = pack_warnings(block, call->warnings);
    fill(place, &out, sizeof out);
}

status export_result(struct call *call, problem *why)
{
    static result_packer *const packers[CALL_KIND_COUNT] = {
        [CALL_FEATURES] = pack_features,  [CALL_BATCH] = pack_batch,   [CALL_IMAGE] = pack_picture,
        [CALL_DENSE] = pack_dense,        [CALL_MATCH] = pack_matches, [CALL_STEREO] = pack_stereo,
        [CALL_CAMERA] = pack_camera,      [CALL_PAIRS] = pack_pairs,   [CALL_TRACK] = pack_flow,
        [CALL_DISPARITY] = pack_disparity};
    cornerd_call *asked = call->client_state;
    if (asked->encodes_picture && call_encode_picture(call, why)) return why->code;
    if (asked->tracker && tracker_keep_frame(asked->tracker, call, why)) return why->code;
    result_packer *pack = asked->tracker ? pack_tracks : packers[call->kind];
    arena measured = {0};
    pack(&measured, call);
    if (check_cancelled(why)) return why->code;
    asked->result = malloc(measured.used);
    if (!asked->result) return refuse_for_memory(why);
    pack(&(arena){asked->result, 0}, call);
    return STATUS_OK;
}
