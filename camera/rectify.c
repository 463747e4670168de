#include "camera/rectify.h"

#include "camera/lens_math.h"

enum {
    OUTLINE_POINTS = 4
};

static vec2 outline_mean(const vec2 outline[OUTLINE_POINTS])
{
    vec2 mean = {0, 0};
    for (int i = 0; i < OUTLINE_POINTS; i++) {
        mean.x += outline[i].x / OUTLINE_POINTS;
        mean.y += outline[i].y / OUTLINE_POINTS;
    }
    return mean;
}

static vec2 on_output_plane(const camera *eye, vec3 ray)
{
    return ray_on_plane(mat3_apply(eye->output.rotation, ray));
}

/* The sensor of focal length `focal` that centres the image's four corners. The rough inverse is
 * deliberate: the exact one would shift the picture from OpenCV's, and may not exist. */
static pinhole centre_corners(const camera *eye, double focal)
{
    const double right = eye->width - 1;
    const double bottom = eye->height - 1;
    vec2 outline[OUTLINE_POINTS] = {{0, 0}, {right, 0}, {0, bottom}, {right, bottom}};
    for (int i = 0; i < OUTLINE_POINTS; i++)
        outline[i] = on_output_plane(eye, lens_unproject_roughly(&eye->lens, outline[i]));
    const vec2 mean = outline_mean(outline);
    if (!isfinite(mean.x + mean.y)) return (pinhole){focal, focal, right / 2, bottom / 2, 0};
    return (pinhole){focal, focal, right / 2 - focal * mean.x, bottom / 2 - focal * mean.y, 0};
}

/* The widest sensor that stays within the middles of the image's four edges. Where those lie 90
 * degrees or more off the axis, no flat sensor reaches them, and the camera keeps its own. */
static pinhole fit_within_edges(const camera *eye)
{
    const vec2 half = {eye->width / 2.0, eye->height / 2.0};
    const vec2 middle = {floor(half.x), floor(half.y)};
    vec2 outline[OUTLINE_POINTS] = {
        {middle.x, 0}, {eye->width, middle.y}, {middle.x, eye->height}, {0, middle.y}};
    const bounded_lens lens = lens_with_bounds(&eye->lens);
    vec2 low = {INFINITY, INFINITY};
    vec2 high = {-INFINITY, -INFINITY};
    for (int i = 0; i < OUTLINE_POINTS; i++) {
        outline[i] = on_output_plane(eye, lens_unproject(&lens, outline[i]));
        low = (vec2){fmin(low.x, outline[i].x), fmin(low.y, outline[i].y)};
        high = (vec2){fmax(high.x, outline[i].x), fmax(high.y, outline[i].y)};
    }
    const vec2 mean = outline_mean(outline);
    if (!isfinite(mean.x + mean.y)) return eye->lens.sensor;

    const double fx = fmax(half.x / fmin(mean.x - low.x, high.x - mean.x),
                           half.y / fmin(mean.y - low.y, high.y - mean.y));
    const double fy = fx * eye->lens.sensor.fy / eye->lens.sensor.fx;
    return (pinhole){fx, fy, half.x - fx * mean.x, half.y - fx * mean.y, 0};
}

/* The sensor that leaves the middle of the picture at its scale and in its place. Edges are no
 * guide for a lens that may see 90 degrees off its axis. */
static pinhole keep_centre(const camera *eye)
{
    pinhole sensor = lens_central_pinhole(&eye->lens);
    const vec2 axis = on_output_plane(eye, (vec3){0, 0, 1});
    if (isnan(axis.x)) return sensor;
    sensor.cx -= sensor.fy * axis.x;
    sensor.cy -= sensor.fy * axis.y;
    return sensor;
}

typedef enum framing {
    CENTRING_CORNERS,
    FITTING_EDGES,
    KEEPING_CENTRE
} framing;

static framing framing_for(const camera pair[2])
{
    if (is_unified(&pair[0].lens) || is_unified(&pair[1].lens)) return KEEPING_CENTRE;
    const bool has_fisheye = pair[0].lens.kind == LENS_FISHEYE || pair[1].lens.kind == LENS_FISHEYE;
    return has_fisheye ? FITTING_EDGES : CENTRING_CORNERS;
}

static pinhole common_sensor(const camera pair[2], framing rule, bool vertical)
{
    const pinhole *first = &pair[0].lens.sensor;
    const pinhole *second = &pair[1].lens.sensor;
    const double mean_focal = (vertical ? first->fx + second->fx : first->fy + second->fy) / 2;
    pinhole wanted[2];
    for (int i = 0; i < 2; i++) {
        if (rule == CENTRING_CORNERS)
            wanted[i] = centre_corners(&pair[i], mean_focal);
        else
            wanted[i] = rule == FITTING_EDGES ? fit_within_edges(&pair[i]) : keep_centre(&pair[i]);
    }
    const double focal = fmin(wanted[0].fy, wanted[1].fy);
    return (pinhole){focal, focal, (wanted[0].cx + wanted[1].cx) / 2,
                     (wanted[0].cy + wanted[1].cy) / 2, 0};
}

/* Bouguet's method: each camera makes half the turn between them, and then both turn to lay the
 * baseline along the nearer image axis. For fisheyes OpenCV always takes the rows. */
void rectify_pair(camera pair[2], pose between)
{
    const framing rule = framing_for(pair);
    const mat3 half = rotation_halve(between.rotation);
    const mat3 half_back = mat3_transpose(half);
    const vec3 baseline = mat3_apply(half_back, between.shift);
    const bool vertical = rule != FITTING_EDGES && fabs(baseline.y) >= fabs(baseline.x);
    const vec3 axis =
        vertical ? (vec3){0, baseline.y > 0 ? 1 : -1, 0} : (vec3){baseline.x > 0 ? 1 : -1, 0, 0};
    const mat3 level = rotation_between(baseline, axis);

    pair[0].output = (output_camera){.rotation = mat3_multiply(level, half)};
    pair[1].output = (output_camera){.rotation = mat3_multiply(level, half_back)};
    const pinhole sensor = common_sensor(pair, rule, vertical);
    pair[0].output.sensor = pair[1].output.sensor = sensor;
    pair[1].output.offset = vec3_scale(axis, vec3_length(baseline) * sensor.fx);
}

static bool all_finite(const double (*rows)[4], int count)
{
    double sum = 0;
    for (int row = 0; row < count; row++)
        sum += rows[row][0] + rows[row][1] + rows[row][2] + rows[row][3];
    return isfinite(sum);
}

static bool projection_matrix(const output_camera *eye, double out[3][4])
{
    const double projection[3][4] = {
        {eye->sensor.fx, eye->sensor.skew, eye->sensor.cx, eye->offset.x},
        {0, eye->sensor.fy, eye->sensor.cy, eye->offset.y},
        {0, 0, 1, eye->offset.z}};
    memcpy(out, projection, sizeof projection);
    return all_finite(projection, 3) && eye->sensor.fx > 0 && rotation_is_valid(eye->rotation);
}

bool rectification_from_outputs(const camera pair[2], rectification *out)
{
    for (int i = 0; i < 2; i++) {
        out->rotation[i] = pair[i].output.rotation;
        if (!projection_matrix(&pair[i].output, out->projection[i])) return false;
    }
    const pinhole *left = &pair[0].output.sensor;
    const pinhole *right = &pair[1].output.sensor;
    const vec3 offset = vec3_add(pair[1].output.offset, vec3_scale(pair[0].output.offset, -1));
    out->vertical = fabs(offset.y) > fabs(offset.x);
    const double focal = out->vertical ? left->fy : left->fx;
    const double baseline = (out->vertical ? offset.y : offset.x) / focal;
    const double far_disparity = out->vertical ? left->cy - right->cy : left->cx - right->cx;
    const double reprojection[4][4] = {
        {focal / left->fx, 0, 0, -left->cx * (focal / left->fx)},
        {0, focal / left->fy, 0, -left->cy * (focal / left->fy)},
        {0, 0, 0, focal},
        {0, 0, -1 / baseline, far_disparity == 0 ? 0 : far_disparity / baseline}};
    memcpy(out->reprojection, reprojection, sizeof reprojection);
    return all_finite(reprojection, 4);
}
