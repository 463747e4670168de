/* POST /v1/stereo */
#include "api/calibration_parts.h"
#include "api/matched_pair.h"
#include "fitting/stereo_depth.h"

#include <float.h>

enum {
    BAND_MATCHING,
    ROW_ERROR_MATCHING
};

static const char *const side_names[] = {"left", "right"};
static const char *const map_names[] = {"left_map", "right_map"};

static status check_calibration_parts(const request *self, const form *parts, problem *why)
{
    const bool has_rig = self->values.camera[0] || form_find(parts, "camera");
    const int mapped_sides =
        (form_find(parts, map_names[0]) != NULL) + (form_find(parts, map_names[1]) != NULL);
    if (mapped_sides == (has_rig ? 0 : 2)) return STATUS_OK;
    return problem_set(why, STATUS_BAD_REQUEST,
                       "stereo needs one kind of calibration; send either a rig, as 'camera' parts "
                       "or camera=NAME, or both 'left_map' and 'right_map'");
}

/* With no size in the calibration, each image would be rectified for its own. */
static status check_sizes(request *self, const rectification *rig, problem *why)
{
    const image *left = &slot_input(slot_of(self, 0, 0))->source;
    const image *right = &slot_input(slot_of(self, 0, 1))->source;
    if (!rig->size_assumed || (left->width == right->width && left->height == right->height))
        return STATUS_OK;
    return problem_set(
        why, STATUS_SIZE_MISMATCH,
        "the left image is %dx%d and the right one %dx%d, but the calibration states "
        "no sizes; send both at the size that the rig was calibrated for",
        left->width, left->height, right->width, right->height);
}

static status rectify_side(request *self, const form *parts, int side, problem *why)
{
    const bool has_maps = form_find(parts, map_names[side]) != NULL;
    camera_choice choice;
    if (choose_camera(self, parts, has_maps ? map_names[side] : "camera", &choice, why))
        return why->code;
    if (!has_maps) choice.wanted.side = side ? RIG_RIGHT : RIG_LEFT;
    const input_slot slot = slot_of(self, 0, side);
    if (pair_want_corners(slot, side_names[side], &choice.wanted, true, why)) return why->code;
    const rectification *rig = camera_view_rectification(slot_view(slot));
    if (!rig) return STATUS_OK;
    if (rig->vertical)
        return problem_set(
            why, STATUS_BAD_REQUEST,
            "one camera of this rig is above the other, but stereo matches along rows; rectify "
            "with /v1/image and view=left or right, then use /v1/match");
    return check_sizes(self, rig, why);
}

static status prepare(request *self, const form *parts, problem *why)
{
    self->work->finish_on_worker = true;
    if (check_calibration_parts(self, parts, why) || request_add_tasks(self, 1, 2, why) ||
        pair_attach_image(slot_of(self, 0, 0), parts, side_names[0], why) ||
        pair_attach_image(slot_of(self, 0, 1), parts, side_names[1], why) ||
        rectify_side(self, parts, 0, why) || rectify_side(self, parts, 1, why) ||
        pair_add_matching(self, (float)self->values.band_px, 0, why))
        return why->code;
    return pair_add_matching(self, ROW_ERROR_BAND, -INFINITY, why);
}

typedef struct stereo_results {
    matched_pair pair;
    const rectification *rig; /* NULL with lookup maps, and then there are no points */
    float *disparities;
    float (*points)[3];
    float row_error;
} stereo_results;

static void triangulate(stereo_results *results)
{
    const matched_pair *pair = &results->pair;
    for (int i = 0; i < pair->count; i++) {
        const keypoint *left = &pair->sides[0].found.corners[pair->indices[i][0]];
        double point[3];
        const bool exists = stereo_point((const double *)results->rig->reprojection, left,
                                         results->disparities[i], point) &&
                            fabs(point[0]) + fabs(point[1]) + fabs(point[2]) < FLT_MAX;
        for (int axis = 0; axis < 3; axis++)
            results->points[i][axis] = exists ? (float)point[axis] : NAN;
    }
}

static void describe_rectification(document *doc, const rectification *rig)
{
    document_open_object(doc, "rectification");
    document_table(doc, "R1", packed_table(ELEMENT_REAL, &rig->rotation[0], 3, 3));
    document_table(doc, "R2", packed_table(ELEMENT_REAL, &rig->rotation[1], 3, 3));
    document_table(doc, "P1", packed_table(ELEMENT_REAL, rig->projection[0], 3, 4));
    document_table(doc, "P2", packed_table(ELEMENT_REAL, rig->projection[1], 3, 4));
    document_table(doc, "Q", packed_table(ELEMENT_REAL, rig->reprojection, 4, 4));
    document_close(doc);
}

static void describe_stereo(document *doc, const void *subject)
{
    const stereo_results *results = subject;
    const int count = results->pair.count;
    describe_pair(doc, &results->pair);
    document_table(doc, "disparities",
                   packed_table(ELEMENT_DECIMAL, results->disparities, count, 0));
    if (results->rig) {
        document_table(doc, "points", packed_table(ELEMENT_SIGNIFICANT, results->points, count, 3));
        describe_rectification(doc, results->rig);
    }
    document_decimal(doc, "row_error_px", results->row_error);
}

static status finish(request *self, problem *why)
{
    stereo_results results = {.rig = camera_view_rectification(slot_view(slot_of(self, 0, 0)))};
    if (pair_collect(self, side_names, &results.pair, why)) return why->code;
    const size_t count = (size_t)results.pair.count;
    results.points = job_alloc(self->work, count * (sizeof *results.points + sizeof(float)), why);
    if (!results.points) return why->code;
    results.disparities = (float *)(results.points + count);

    const matched_views near_rows = pair_views(self, BAND_MATCHING);
    const matched_views far_rows = pair_views(self, ROW_ERROR_MATCHING);
    stereo_disparities(&near_rows, results.disparities);
    results.row_error = (float)stereo_row_error(&far_rows);
    if (results.rig) triangulate(&results);
    return request_reply(self, describe_stereo, &results, why);
}

static const form_rules taken = {
    {{"left", .required = true},
     {"right", .required = true},
     {"camera", .repeats = true},
     {"left_map", .repeats = true},
     {"right_map", .repeats = true}},
    "a multipart form with 'left' and 'right', and either 'camera' or both 'left_map' and "
    "'right_map'",
    NULL,
};

const route_handler stereo_route = {"/v1/stereo", &taken, prepare, finish};
