/* From the result of each kind of call to the body of its reply. */
#include "api/api.h"
#include "codec/encode.h"
#include "core/cancel.h"
#include "core/text.h"
#include "formats/features.h"
#include "formats/npy.h"

typedef void result_writer(document *doc, const struct call *call);

static void write_features(document *doc, const struct call *call)
{
    features_write(doc, &call->result.features);
}

static void write_images(document *doc, const char *name, const batch_result *batch)
{
    document_open_list(doc, name);
    for (int i = 0; i < batch->count && !cancelled(); i++) {
        const struct image_result *one = &batch->images[i];
        if (one->was_stored && !one->failure) {
            document_null(doc, NULL);
            continue;
        }
        document_open_object(doc, NULL);
        if (one->failure) {
            document_open_object(doc, "error");
            problem_write(doc, one->failure);
            document_close(doc);
        } else {
            features_write(doc, &one->found);
        }
        document_close(doc);
    }
    document_close(doc);
}

static void write_batch(document *doc, const struct call *call)
{
    write_images(doc, "results", &call->result.batch);
}

static void write_matches(document *doc, const match_list *list)
{
    document_table(doc, "matches", packed_table(ELEMENT_INT32, list->indices, list->count, 2));
    document_table(doc, "distances", packed_table(ELEMENT_INT32, list->distances, list->count, 0));
}

static void write_pair(document *doc, const pair_result *pair, const char *first,
                       const char *second)
{
    for (int side = 0; side < 2; side++) {
        document_open_object(doc, side ? second : first);
        features_write(doc, &pair->sides[side]);
        document_close(doc);
    }
    write_matches(doc, &pair->matched);
}

static void write_model(document *doc, const fitted_model *model, const bool *inliers, int count)
{
    if (!model || model->kind == MODEL_NONE) {
        document_null(doc, "model");
        return;
    }
    document_open_object(doc, "model");
    document_text(doc, "type", MODEL_NAMES[model->kind]);
    document_table(doc, "matrix", packed_table(ELEMENT_REAL, model->matrix, 3, 3));
    document_table(doc, "inliers", packed_table(ELEMENT_FLAG, inliers, count, 0));
    if (model->kind == MODEL_ESSENTIAL) {
        document_table(doc, "rotation", packed_table(ELEMENT_REAL, model->rotation, 3, 3));
        document_table(doc, "translation", packed_table(ELEMENT_REAL, model->translation, 3, 0));
    }
    document_close(doc);
}

static void write_match(document *doc, const struct call *call)
{
    const match_result *result = &call->result.match;
    write_pair(doc, &result->pair, "a", "b");
    write_model(doc, &result->model, result->inliers, result->pair.matched.count);
}

static void write_pairs(document *doc, const struct call *call)
{
    const pairs_result *result = &call->result.pairs;
    write_images(doc, "features", &result->images);
    document_open_list(doc, "pairs");
    for (int i = 0; i < result->count && !cancelled(); i++) {
        const listed_pair *pair = &result->pairs[i];
        document_open_object(doc, NULL);
        document_integer(doc, "a", pair->a);
        document_integer(doc, "b", pair->b);
        write_matches(doc, &pair->matched);
        write_model(doc, pair->model, pair->inliers, pair->matched.count);
        document_close(doc);
    }
    document_close(doc);
    if (!result->neighbor_count) return;
    const int rows = result->images.count, width = result->neighbor_count;
    document_table(doc, "neighbors", packed_table(ELEMENT_INT32, result->neighbors, rows, width));
    document_table(doc, "votes", packed_table(ELEMENT_INT32, result->votes, rows, width));
}

static void write_rectification(document *doc, const rectification *rig)
{
    document_open_object(doc, "rectification");
    document_table(doc, "R1", packed_table(ELEMENT_REAL, &rig->rotation[0], 3, 3));
    document_table(doc, "R2", packed_table(ELEMENT_REAL, &rig->rotation[1], 3, 3));
    document_table(doc, "P1", packed_table(ELEMENT_REAL, rig->projection[0], 3, 4));
    document_table(doc, "P2", packed_table(ELEMENT_REAL, rig->projection[1], 3, 4));
    document_table(doc, "Q", packed_table(ELEMENT_REAL, rig->reprojection, 4, 4));
    document_close(doc);
}

static void write_stereo(document *doc, const struct call *call)
{
    const stereo_result *result = &call->result.stereo;
    const int count = result->pair.matched.count;
    write_pair(doc, &result->pair, "left", "right");
    document_table(doc, "disparities",
                   packed_table(ELEMENT_DECIMAL, result->disparities, count, 0));
    if (result->rig) {
        document_table(doc, "points", packed_table(ELEMENT_SIGNIFICANT, result->points, count, 3));
        write_rectification(doc, result->rig);
    }
    document_decimal(doc, "row_error_px", result->row_error);
}

static void write_points(document *doc, const frame_points *points, const char *const names[3])
{
    const void *arrays[] = {points->positions, points->undistorted, points->disparities};
    for (int i = 0; i < 3; i++)
        if (arrays[i])
            document_table(doc, names[i],
                           packed_table(ELEMENT_DECIMAL, arrays[i], points->count, i < 2 ? 2 : 0));
}

static void write_track(document *doc, const struct call *call)
{
    const track_result *result = &call->result.track;
    const int count = result->tracked.count;
    document_integer(doc, "width", result->width);
    document_integer(doc, "height", result->height);
    document_table(doc, "corners", packed_table(ELEMENT_DECIMAL, result->corners, count, 2));
    write_points(doc, &result->tracked, (const char *[]){"tracked", "undistorted", "disparities"});
    document_table(doc, "lost", (table){ELEMENT_LOSS, result->losses, 1, .rows = count});
    write_points(doc, &result->added,
                 (const char *[]){"added", "added_undistorted", "added_disparities"});
}

static void write_side(document *doc, const char *name, int size)
{
    if (size)
        document_integer(doc, name, size);
    else
        document_null(doc, name);
}

static void write_camera(document *doc, const struct call *call)
{
    const camera_result *result = &call->result.camera;
    document_text(doc, "name", result->name);
    write_side(doc, "width", result->width);
    write_side(doc, "height", result->height);
    document_text(doc, "model", result->model);
    document_table(doc, "camera_matrix", packed_table(ELEMENT_REAL, result->matrix, 3, 3));
    document_table(doc, "distortion",
                   packed_table(ELEMENT_REAL, result->distortion, result->distortion_count, 0));
    if (!isnan(result->xi)) document_real(doc, "xi", result->xi);
    if (!isnan(result->alpha)) document_real(doc, "alpha", result->alpha);
    if (!isnan(result->beta)) document_real(doc, "beta", result->beta);
}

static size_t run_writer(document *doc, result_writer *write, const struct call *call,
                         api_preface preface, void *buffer)
{
    document_begin(doc, call->settings.format, buffer);
    if (preface.write) preface.write(doc, preface.context);
    write(doc, call);
    document_warnings(doc, call->warnings);
    return document_end(doc);
}

/* The text stays where it is, unless warnings make the rest too long for its margins. */
static status fill_gap(struct call *call, size_t head_size, span *body, problem *why)
{
    const feature_text *text = call->result.features.text;
    const size_t text_size = (size_t)text->size;
    const span tail = span_after(*body, head_size);
    const bool stays = max_size(head_size, tail.size) <= FEATURE_TEXT_MARGIN;
    char *whole =
        stays ? text->start - head_size : job_alloc(call->job, body->size + text_size, why);
    if (!whole) return why->code;
    memcpy(whole, body->data, head_size);
    if (!stays) memcpy(whole + head_size, text->start, text_size);
    memcpy(whole + head_size + text_size, tail.data, tail.size);
    *body = (span){(const uint8_t *)whole, body->size + text_size};
    return STATUS_OK;
}

static status reply_with_document(struct call *call, result_writer *write, api_preface preface,
                                  api_reply *out, problem *why)
{
    document doc;
    uint8_t *buffer = job_alloc(call->job, run_writer(&doc, write, call, preface, NULL), why);
    if (!buffer) return why->code;
    *out = (api_reply){document_media_type(call->settings.format),
                       {buffer, run_writer(&doc, write, call, preface, buffer)}};
    return doc.gap ? fill_gap(call, (size_t)(doc.gap - doc.start), &out->body, why) : STATUS_OK;
}

_Static_assert((int)NPY_HEADER_BYTES <= (int)DENSE_HEADROOM, "the header goes before the data");

static api_reply dense_reply(const dense_result *dense)
{
    const int shape[] = {dense->rows, dense->columns, dense->descriptor_bytes};
    const size_t bytes = (size_t)shape[0] * (size_t)shape[1] * (size_t)shape[2];
    uint8_t *file = dense->descriptors - NPY_HEADER_BYTES;
    npy_write_header((char *)file, "|u1", shape, ARRAY_LEN(shape));
    return (api_reply){"application/x-npy", {file, NPY_HEADER_BYTES + bytes}};
}

static api_reply disparity_reply(const struct call *call)
{
    static const char *const types[] = {[DISPARITY_NPY] = "application/x-npy",
                                        [DISPARITY_PNG] = "image/png",
                                        [DISPARITY_PLY] = "application/x-ply"};
    return (api_reply){types[call->settings.disparity_format], call->result.disparity.file};
}

status api_write_reply(struct call *call, api_preface preface, api_reply *out, problem *why)
{
    static result_writer *const writers[CALL_KIND_COUNT] = {
        [CALL_FEATURES] = write_features, [CALL_BATCH] = write_batch,
        [CALL_MATCH] = write_match,       [CALL_PAIRS] = write_pairs,
        [CALL_STEREO] = write_stereo,     [CALL_CAMERA] = write_camera,
        [CALL_TRACK] = write_track};
    if (call->kind == CALL_IMAGE) {
        if (call_encode_picture(call, why)) return why->code;
        *out =
            (api_reply){image_media_type(call->settings.picture_format), call->result.picture.file};
        return STATUS_OK;
    }
    if (writers[call->kind])
        return reply_with_document(call, writers[call->kind], preface, out, why);
    *out = call->kind == CALL_DENSE ? dense_reply(&call->result.dense) : disparity_reply(call);
    return STATUS_OK;
}
