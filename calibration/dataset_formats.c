/* The calibrations of KITTI and Middlebury, whose images mostly come rectified, and Basalt's. */
#include "calibration/dialects.h"

#include "calibration/camera_keys.h"

enum {
    MAX_KITTI_CAMERAS = 10,
    MAX_BASALT_CAMERAS = 64
};

static const double DOFFS_TOLERANCE = 0.1; /* pixels; the files round each number by itself */

/* The rectified camera, with its size where the file states it. */
static camera read_projection(const scope *from, const char *name)
{
    camera found = rectified_camera(field_projection(from, scope_require(from, name)));
    read_sides(from, scope_find(from, "S_rect"), &found.width, &found.height);
    return found;
}

/* calib_cam_to_cam.txt describes the raw camera too. */
static camera read_raw_camera(const scope *from)
{
    const camera_keys keys = camera_keys_in(from);
    camera found = {0};
    scope_require(from, "D");
    read_lens(&keys, &found);
    read_sides(from, scope_require(from, "S"), &found.width, &found.height);
    found.has_from_body = scope_find(from, "T");
    if (found.has_from_body) found.from_body = field_motion(from, "R", "T");
    found.has_output = scope_find(from, "P_rect");
    if (!found.has_output) return found;
    const camera rectified = read_projection(from, "P_rect");
    found.output = rectified.output;
    found.output.rotation = field_rotation(from, scope_require(from, "R_rect"));
    found.output_width = rectified.width;
    found.output_height = rectified.height;
    return found;
}

bool read_kitti(calibration *set, const scope *top)
{
    /* OpenCV's rigs have a P1 and a P2 as well. */
    const bool is_odometry =
        scope_find_if(top, "P0 P3", node_is_array) && !scope_find(top, "M1 D1 R1");
    const int before = set->count;
    for (int i = 0; i < MAX_KITTI_CAMERAS; i++) {
        const char suffix[] = {'_', '0', (char)('0' + i), '\0'};
        const scope raw = scope_affixed(top, "", suffix);
        const scope odometry = scope_affixed(top, "", suffix + 2);
        if (scope_find_if(&raw, "K", node_is_array))
            add_numbered_camera(set, top, read_raw_camera(&raw), i);
        else if (scope_find(&raw, "P_rect"))
            add_numbered_camera(set, top, read_projection(&raw, "P_rect"), i);
        else if (is_odometry && scope_find(&odometry, "P"))
            add_numbered_camera(set, top, read_projection(&odometry, "P"), i);
    }
    return set->count > before;
}

bool read_middlebury(calibration *set, const scope *top)
{
    const tree_node *first = scope_find(top, "cam0");
    if (!first || !scope_find(top, "baseline doffs ndisp")) return false;
    /* In a Kalibr chain, this key holds a whole camera. */
    const scope inner = scope_within(top, first);
    if (has_grouped_sensor_key(&inner)) return false;

    const pinhole left = field_sensor(top, first);
    const pinhole right = field_sensor(top, scope_require(top, "cam1"));
    const double baseline = field_number(top, scope_require(top, "baseline"), 0);
    const double doffs = field_number(top, scope_find(top, "doffs"), right.cx - left.cx);
    if (fabs(doffs - (right.cx - left.cx)) > DOFFS_TOLERANCE)
        scope_fail(top, "doffs is %g, but cam1's cx less cam0's is %g; make them agree", doffs,
                   right.cx - left.cx);
    const output_camera eyes[] = {{.sensor = left},
                                  {.sensor = right, .offset.x = -right.fx * baseline}};
    const camera_keys keys = camera_keys_in(top);
    for (int i = 0; i < 2; i++) {
        camera found = rectified_camera(eyes[i]);
        read_size(&keys, &found);
        add_numbered_camera(set, top, found, i);
    }
    return true;
}

static pose read_basalt_pose(const scope *from)
{
    static const char *const names[] = {"px", "py", "pz", "qx", "qy", "qz", "qw"};
    double n[ARRAY_LEN(names)];
    for (size_t i = 0; i < ARRAY_LEN(names); i++)
        n[i] = field_number(from, scope_require(from, names[i]), 0);
    const mat3 rotation = rotation_from_quaternion(n[6], (vec3){n[3], n[4], n[5]});
    if (!rotation_is_valid(rotation)) scope_fail(from, "T_imu_cam has no rotation in qx to qw");
    return (pose){rotation, {n[0], n[1], n[2]}};
}

static const tree_node *first_item(const tree_node *list)
{
    return list && list->kind == NODE_LIST ? list->first_child : NULL;
}

/* Basalt has three lists, with an entry for each camera. */
bool read_basalt(calibration *set, const scope *top)
{
    const scope lists = scope_within(top, scope_find(top, "value0"));
    const tree_node *lens = first_item(scope_find(&lists, "intrinsics"));
    if (!lens) return false;
    const tree_node *size = first_item(scope_require(&lists, "resolution"));
    const tree_node *place = first_item(scope_require(&lists, "T_imu_cam"));
    for (int i = 0; lens && size && place && i < MAX_BASALT_CAMERAS; i++) {
        const scope lens_keys = scope_within(top, lens);
        const scope pose_keys = scope_within(top, place);
        camera found = read_camera(&lens_keys);
        tree_node named_size = *size;
        named_size.key = "resolution";
        read_sides(&lists, &named_size, &found.width, &found.height);
        found.has_from_body = true;
        found.from_body = pose_inverse(read_basalt_pose(&pose_keys));
        add_numbered_camera(set, top, found, i);
        lens = lens->next;
        size = size->next;
        place = place->next;
    }
    if (lens)
        scope_fail(&lists, "intrinsics may list %d cameras, each with its resolution and T_imu_cam",
                   MAX_BASALT_CAMERAS);
    return true;
}
