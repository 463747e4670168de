#include "calibration/camera_keys.h"

#include "calibration/readers.h"
#include "core/text.h"

static const char *const GROUP_NAMES[] = {
    "projection_parameters intrinsics intrinsic intrinsic_parameters camera_intrinsics",
    "distortion_parameters distortion dist distortion_coefficients distortion_coeffs dist_coeffs",
    "mirror_parameters",
    "camera_matrix",
    "camera cam camera_info camera_parameters camera_params",
    "calibration camera_calibration",
    "lens",
    "image",
    "metadata meta",
    "ros__parameters",
};

static void add_scope(camera_keys *keys, const scope *from)
{
    if (keys->count < MAX_CAMERA_SCOPES) keys->scopes[keys->count++] = *from;
}

static void add_groups(camera_keys *keys, const scope *from)
{
    for (size_t i = 0; i < ARRAY_LEN(GROUP_NAMES); i++) {
        const tree_node *group = scope_find_if(from, GROUP_NAMES[i], node_is_group);
        if (!group) continue;
        const scope within = scope_within(from, group);
        add_scope(keys, &within);
    }
}

/* Groups may have groups, as `camera` may hold `intrinsics` and `distortion`. */
static camera_keys own_keys_in(const scope *from)
{
    camera_keys keys = {0};
    add_scope(&keys, from);
    add_groups(&keys, from);
    const int outer_count = keys.count;
    for (int i = 1; i < outer_count; i++) {
        const int first_added = keys.count;
        add_groups(&keys, &keys.scopes[i]);
        /* The keys are returned by value, so none may point into them. */
        for (int j = first_added; j < keys.count; j++)
            keys.scopes[j].outer = from;
    }
    keys.own_count = keys.count;
    return keys;
}

camera_keys camera_keys_in(const scope *from)
{
    camera_keys keys = own_keys_in(from);
    for (const scope *outer = from->outer; outer; outer = outer->outer) {
        add_scope(&keys, outer);
        add_groups(&keys, outer);
    }
    return keys;
}

const tree_node *camera_key(const camera_keys *keys, const char *names, node_test *accepts)
{
    const tree_node *found = NULL;
    for (int i = 0; i < keys->own_count && !found; i++)
        found = scope_find_if(&keys->scopes[i], names, accepts);
    return found;
}

bool has_grouped_sensor_key(const scope *from)
{
    const camera_keys keys = own_keys_in(from);
    for (int i = 0; i < keys.own_count; i++)
        if (has_sensor_key(&keys.scopes[i])) return true;
    return false;
}

/* Beside camera_matrix, a key named P may as well be that matrix times a pose. */
static const tree_node *find_projection(const camera_keys *keys, const char *name)
{
    const tree_node *value = camera_key(keys, name, node_is_number_list);
    if (!value || !camera_key(keys, "camera_matrix", NULL)) return value;
    problem fault = {0};
    const scope tentative = scope_reporting_to(keys->scopes, &fault);
    field_projection(&tentative, value);
    return fault.code ? NULL : value;
}

static void read_output(const camera_keys *keys, camera *found)
{
    const scope *from = keys->scopes;
    const tree_node *rotation =
        camera_key(keys, "rectification_matrix rectification", node_is_number_list);
    const tree_node *projection = camera_key(keys, "projection_matrix", NULL);
    /* R1 and P1 belong to the rig, which may count its cameras from another number. */
    const bool is_numbered = *from->suffix >= '0' && *from->suffix <= '9';
    if (!projection && !is_numbered) {
        projection = find_projection(keys, "P");
        /* With no P beside it, a key named R is as likely to be the camera's pose. */
        if (projection && !rotation) rotation = camera_key(keys, "R", NULL);
    }
    if (!projection) projection = find_projection(keys, "projection");
    found->has_output = rotation || projection;
    found->output = projection ? field_projection(from, projection)
                               : (output_camera){.sensor = found->lens.sensor};
    found->output.rotation = field_rotation(from, rotation);
}

static int read_count(const scope *from, const tree_node *value)
{
    const double number = field_number(from, value, 0);
    if (number == 0 || calibration_is_side(number)) return (int)number;
    scope_fail(from, "%.40s must be a whole number of at least 0", value->key);
    return 0;
}

static void crop_and_bin(pinhole *sensor, vec2 corner, vec2 binning)
{
    *sensor = (pinhole){sensor->fx / binning.x, sensor->fy / binning.y,
                        (sensor->cx - corner.x) / binning.x, (sensor->cy - corner.y) / binning.y,
                        sensor->skew / binning.x};
}

/* The corner of the region, whose size becomes the camera's. All zeros mean the whole sensor. */
static vec2 read_region(const camera_keys *keys, camera *found)
{
    const scope region = scope_within(keys->scopes, camera_key(keys, "roi", node_is_mapping));
    /* OpenCV's tutorial has a roi too, but that is the valid part of the output. */
    if (!scope_find(&region, "x_offset y_offset")) return (vec2){0, 0};
    const vec2 corner = {read_count(&region, scope_find(&region, "x_offset")),
                         read_count(&region, scope_find(&region, "y_offset"))};
    const int width = read_count(&region, scope_find(&region, "width"));
    const int height = read_count(&region, scope_find(&region, "height"));
    if (corner.x + corner.y + width + height == 0) return corner;
    if (!width || !height ||
        (found->width && (corner.x + width > found->width || corner.y + height > found->height)))
        scope_fail(keys->scopes, "roi must be all zeros, or a region within the image");
    found->width = width;
    found->height = height;
    return corner;
}

/* ROS states a calibration for the whole sensor, of which images may be a binned region. This
 * adjusts it as image_geometry does. */
static void read_sensor_mode(const camera_keys *keys, camera *found)
{
    const scope *from = keys->scopes;
    const vec2 corner = read_region(keys, found);
    const int across = max_int(1, read_count(from, camera_key(keys, "binning_x", NULL)));
    const int down = max_int(1, read_count(from, camera_key(keys, "binning_y", NULL)));
    if (found->width && (across > found->width || down > found->height))
        scope_fail(from, "binning_x and binning_y must not exceed the image's size");
    found->width /= across;
    found->height /= down;
    crop_and_bin(&found->lens.sensor, corner, (vec2){across, down});
    crop_and_bin(&found->output.sensor, corner, (vec2){across, down});
    found->output.offset.x /= across;
    found->output.offset.y /= down;
}

camera read_camera(const scope *from)
{
    const camera_keys keys = camera_keys_in(from);
    camera found = {.file = from->file};
    read_lens(&keys, &found);
    read_size(&keys, &found);
    read_output(&keys, &found);
    read_sensor_mode(&keys, &found);
    return found;
}
