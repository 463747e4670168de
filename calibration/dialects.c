#include "calibration/dialects.h"

#include "calibration/camera_keys.h"
#include "calibration/readers.h"
#include "core/text.h"

#include <stdio.h>
#include <stdlib.h>

enum {
    MAX_CHAIN_CAMERAS = 64,
    LABEL_SIZE = 16,
    LISTED_KEYS = 8
};

/* A label marks a camera's keys: as the mapping that holds them, their prefix or their suffix. */
static const char *const PAIR_LABELS[][2] = {
    {"left", "right"},         {"left_camera", "right_camera"}, {"camera_left", "camera_right"},
    {"left_cam", "right_cam"}, {"cam_left", "cam_right"},       {"L", "R"},
    {"Camera.", "Camera2."}, /* early ORB-SLAM 3 */
};
static const char *const NUMBERED_LABELS[] = {"", "Camera", "cam"};
static const char *const LONE_PREFIXES[] = {"Camera.", "cam_"};

static void add_camera(calibration *set, const scope *from, camera found, const char *name)
{
    found.file = from->file;
    if (!from->why->code) calibration_add(set, &found, name, from->why);
}

void add_numbered_camera(calibration *set, const scope *from, camera found, int number)
{
    char name[LABEL_SIZE];
    (void)snprintf(name, sizeof name, "cam%d", number);
    add_camera(set, from, found, name);
}

/* A camera of a Kalibr chain, or an EuRoC sensor. */
static camera read_posed_camera(const scope *from)
{
    camera found = read_camera(from);
    const tree_node *link = scope_find(from, "T_cn_cnm1");
    const tree_node *from_body = scope_find(from, "T_cam_imu");
    const tree_node *to_body = scope_find(from, "T_BS T_imu_cam");
    found.has_from_previous = link;
    found.has_from_body = from_body || to_body;
    if (link) found.from_previous = field_pose(from, link);
    if (from_body)
        found.from_body = field_pose(from, from_body);
    else if (to_body)
        found.from_body = pose_inverse(field_pose(from, to_body));
    return found;
}

/* The length of the name at the start of `text`, if it is `cam` and a number; or 0. */
static size_t chain_name_length(const char *text)
{
    const size_t number = strncasecmp(text, "cam", 3) == 0 ? strspn(text + 3, "0123456789") : 0;
    return number ? 3 + number : 0;
}

static int by_number(const void *a, const void *b)
{
    return strverscmp((*(const tree_node *const *)a)->folded_key,
                      (*(const tree_node *const *)b)->folded_key);
}

/* Its order is that of the numbers, wherever the keys stand. */
static bool read_kalibr_chain(calibration *set, const scope *top)
{
    const tree_node *entries[MAX_CHAIN_CAMERAS];
    size_t count = 0;
    for (const tree_node *key = top->mapping->first_child; key; key = key->next) {
        if (!node_is_mapping(key) || !*key->key || key->key[chain_name_length(key->key)]) continue;
        if (count < MAX_CHAIN_CAMERAS)
            entries[count++] = key;
        else
            scope_fail(top, "a chain may have at most %d cameras", MAX_CHAIN_CAMERAS);
    }
    qsort((void *)entries, count, sizeof *entries, by_number);
    for (size_t i = 0; i < count; i++) {
        if (i && by_number((void *)&entries[i - 1], (void *)&entries[i]) == 0)
            scope_fail(top, "%.40s is given twice; keep one", entries[i]->key);
        const scope entry = scope_within(top, entries[i]);
        if (!has_grouped_sensor_key(&entry)) scope_require(&entry, "intrinsics");
        add_camera(set, top, read_posed_camera(&entry), entries[i]->key);
    }
    return count > 0;
}

/* EuRoC names a camera only in passing: "comment: VI-Sensor cam0 (MT9M034)". */
static bool read_euroc_sensor(calibration *set, const scope *top)
{
    if (scope_find(top, "camera_matrix") || !scope_find(top, "intrinsics") ||
        !scope_find(top, "T_BS distortion_model"))
        return false;
    const char *name = scope_text(top, "camera_id");
    const char *comment = scope_text(top, "comment");
    char mentioned[LABEL_SIZE];
    for (const char *word = comment; word && *word && !name; word++) {
        const size_t length = word == comment || word[-1] == ' ' ? chain_name_length(word) : 0;
        if (!length || length >= sizeof mentioned) continue;
        (void)snprintf(mentioned, sizeof mentioned, "%.*s", (int)length, word);
        name = mentioned;
    }
    add_camera(set, top, read_posed_camera(top), name);
    return true;
}

/* ROS's calibrator calls the sections of a pair narrow_stereo/left and narrow_stereo/right. */
static const char *lone_camera_name(const scope *from)
{
    const char *section = scope_text(from, OST_SECTION_KEY);
    if (!section) {
        const camera_keys keys = camera_keys_in(from);
        const tree_node *name = camera_key(&keys, "camera_name", NULL);
        if (name && name->kind == NODE_UNREADABLE)
            scope_fail(from, "%.40s is %s", name->key, name->text);
        return name && name->kind == NODE_TEXT ? name->text : NULL;
    }
    const char *last = strrchr(section, '/') ? strrchr(section, '/') + 1 : section;
    if (name_is_among(last, "left")) return "cam0";
    return name_is_among(last, "right") ? "cam1" : section;
}

/* ORB-SLAM describes a rectified pair as one camera and a baseline. With a depth camera, that
 * baseline is made up. */
static void add_implied_camera(calibration *set, const scope *top)
{
    if (top->why->code || scope_find(top, "DepthMapFactor RGBD.DepthMapFactor")) return;
    camera *left = &set->cameras[set->count - 1];
    const pinhole sensor = left->lens.sensor;
    const double shift =
        field_number(top, scope_find(top, "Camera.bf"),
                     sensor.fx * field_number(top, scope_find(top, "Stereo.b"), 0));
    bool is_ideal = left->lens.kind == LENS_RADIAL_TANGENTIAL && !left->has_output;
    for (int i = 0; i < MAX_LENS_TERMS; i++)
        is_ideal &= left->lens.terms[i] == 0;
    if (!is_ideal || shift <= 0) return;
    left->has_output = left->is_rectified = true;
    camera right = *left;
    right.output.offset.x = -shift;
    right.is_implied = true;
    add_camera(set, top, right, NULL);
}

static bool add_lone_camera(calibration *set, const scope *from)
{
    add_camera(set, from, read_camera(from), lone_camera_name(from));
    return true;
}

/* These names make a file one camera's, whatever else it holds. */
static bool read_opencv_camera(calibration *set, const scope *top)
{
    return (scope_find(top, "camera_matrix distortion_coefficients") ||
            scope_find_if(top, "K D", node_is_array)) &&
           add_lone_camera(set, top);
}

static bool read_lone_camera(calibration *set, const scope *top)
{
    /* stella_vslam's Camera is then the rectified one, though the images are raw. */
    if (scope_find_if(top, "StereoRectifier", node_is_group))
        scope_fail(top, "StereoRectifier is not read; for raw images, send its keys alone, with "
                        "P_left and P_right; for rectified ones, remove it");
    if (has_grouped_sensor_key(top)) return add_lone_camera(set, top);
    for (size_t i = 0; i < ARRAY_LEN(LONE_PREFIXES); i++) {
        const scope from = scope_affixed(top, LONE_PREFIXES[i], "");
        if (!has_sensor_key(&from)) continue;
        add_lone_camera(set, &from);
        add_implied_camera(set, top);
        return true;
    }
    /* A VINS camera without a focal length has a model to refuse by name. */
    return scope_find(top, "model_type") && add_lone_camera(set, top);
}

static void claim(const char **owner, const scope *top, const char *keys)
{
    if (*owner) scope_fail(top, "%s are also defined in %s; remove one", keys, *owner);
    *owner = top->file;
}

/* Returns whether the file says where the second camera stands. */
static bool read_rig_pose(opencv_rig *rig, const scope *top)
{
    static const char rotation_names[] = "R rotation_matrix rotation";
    static const char shift_names[] =
        "T translation_vector translation_matrix translation translation_m translation_mm";
    const tree_node *to_first = scope_find(top, "Stereo.T_c1_c2 Tlr"); /* ORB-SLAM 3 */
    const tree_node *baseline = scope_find(top, "Stereo.b");
    const tree_node *to_body = scope_find(top, "body_T_cam1"); /* VINS-Fusion */
    const bool has_motion = scope_find_if(top, "R T", node_is_array) ||
                            (scope_find(top, rotation_names) && scope_find(top, shift_names));
    if (!has_motion && !to_first && !to_body && !baseline) return false;
    claim(&rig->pose_file, top, "R and T");
    if (has_motion)
        rig->between = field_motion(top, rotation_names, shift_names);
    else if (to_first)
        rig->between = pose_inverse(field_pose(top, to_first));
    else if (to_body)
        rig->between = pose_then(field_pose(top, scope_require(top, "body_T_cam0")),
                                 pose_inverse(field_pose(top, to_body)));
    else
        rig->between = (pose){mat3_identity(), {-field_number(top, baseline, 0), 0, 0}};
    return true;
}

/* Returns whether the file has them. Q is not read, since P1 and P2 imply it. */
static bool read_rig_outputs(opencv_rig *rig, const scope *top)
{
    if (!scope_find_if(top, "R1 R2 P1 P2", node_is_array)) return false;
    claim(&rig->outputs_file, top, "R1, R2, P1 and P2");
    rig->lacks_rotations = !scope_find(top, "R1 R2");
    for (int i = 0; i < 2; i++) {
        const mat3 rotation =
            field_rotation(top, rig->lacks_rotations ? NULL : scope_require(top, i ? "R2" : "R1"));
        rig->outputs[i] = field_projection(top, scope_require(top, i ? "P2" : "P1"));
        rig->outputs[i].rotation = rotation;
    }
    return true;
}

static bool read_rig(opencv_rig *rig, const scope *top)
{
    const bool is_posed = read_rig_pose(rig, top);
    return read_rig_outputs(rig, top) || is_posed;
}

/* A file that leaves the cameras to others. */
static bool read_rig_alone(calibration *set, const scope *top)
{
    if (!read_rig(&set->rig, top)) return false;
    const camera_keys keys = camera_keys_in(top);
    camera sized = {.lens.sensor = set->rig.outputs[0].sensor};
    read_size(&keys, &sized);
    if (sized.width) {
        set->rig.width = sized.width;
        set->rig.height = sized.height;
    }
    return true;
}

static bool read_rectification_alone(calibration *set, const scope *top)
{
    return scope_find_if(top, "P1 P2", node_is_array) && read_rig_alone(set, top);
}

/* The cameras of OpenCV's stereo sample are called 1 and 2. */
static bool read_opencv_pair(calibration *set, const scope *top)
{
    if (!scope_find_if(top, "D1", node_is_array) || !scope_find_if(top, "M1 K1", node_is_array) ||
        scope_find_if(top, "M0 K0", node_is_array))
        return false;
    for (int i = 0; i < 2; i++) {
        const scope eye = scope_affixed(top, "", i ? "2" : "1");
        scope_require(&eye, "M K");
        add_camera(set, top, read_camera(&eye), eye.suffix);
    }
    read_rig(&set->rig, top);
    return true;
}

/* `shared` is the document's keys that begin with "Camera.", which ORB-SLAM's cameras share. */
static bool find_labelled(const scope *shared, const char *label, scope *out)
{
    const scope *top = shared->outer;
    const scope places[] = {scope_within(top, scope_find_if(top, label, node_is_mapping)),
                            scope_affixed(shared, label, ""), scope_affixed(top, "", label)};
    for (size_t i = 0; i < ARRAY_LEN(places); i++) {
        *out = places[i];
        if (has_grouped_sensor_key(out)) return true;
    }
    return false;
}

/* Returns how many there are. */
static int read_numbered_cameras(calibration *set, const scope *shared, const char *stem)
{
    int count = 0;
    for (int number = 0; number < 10; number++) {
        char label[LABEL_SIZE];
        (void)snprintf(label, sizeof label, "%s%d%s", stem, number, *stem ? "." : "");
        scope from;
        if (find_labelled(shared, label, &from))
            add_numbered_camera(set, &from, read_camera(&from), count++);
    }
    return count;
}

static bool read_labelled_cameras(calibration *set, const scope *top)
{
    const scope shared = scope_affixed(top, "Camera.", "");
    int count = 0;
    for (size_t i = 0; i < ARRAY_LEN(PAIR_LABELS) && !count; i++) {
        scope eyes[2];
        if (!find_labelled(&shared, PAIR_LABELS[i][0], &eyes[0]) ||
            !find_labelled(&shared, PAIR_LABELS[i][1], &eyes[1]))
            continue;
        for (; count < 2; count++)
            add_numbered_camera(set, top, read_camera(&eyes[count]), count);
    }
    for (size_t i = 0; i < ARRAY_LEN(NUMBERED_LABELS) && !count; i++)
        count = read_numbered_cameras(set, &shared, NUMBERED_LABELS[i]);
    if (count == 1 && has_sensor_key(top))
        scope_fail(top, "one camera's keys have a number and another's have none; number both");
    if (count == 1) add_implied_camera(set, top);
    if (count == 2) read_rig(&set->rig, top);
    return count > 0;
}

/* Cameras under keys of the author's own choosing, which name them if there are several. */
static bool read_wrapped_cameras(calibration *set, const scope *top)
{
    scope entries[MAX_CHAIN_CAMERAS];
    int count = 0;
    for (const tree_node *key = top->mapping->first_child; key; key = key->next) {
        if (!node_is_group(key)) continue;
        const scope entry = scope_within(top, key);
        if (!has_grouped_sensor_key(&entry)) continue;
        if (count < MAX_CHAIN_CAMERAS)
            entries[count++] = entry;
        else
            scope_fail(top, "a file may have at most %d named cameras", MAX_CHAIN_CAMERAS);
    }
    for (const scope *entry = entries; entry < entries + count; entry++)
        add_camera(set, top, read_posed_camera(entry),
                   count > 1 ? entry->mapping->key : lone_camera_name(entry));
    return count > 0;
}

static void refuse_document(const scope *top)
{
    const tree_node *found = top->mapping;
    if (top->why->code) return;
    scope_fail(top, "no calibration found; it holds ");
    if (!node_is_mapping(found) || !found->first_child) {
        if (found->kind == NODE_TEXT)
            problem_append(top->why, "the text '%.60s'", found->text);
        else
            problem_append(top->why, "%s", found->kind == NODE_LIST ? "a list" : "no keys");
        return;
    }
    const tree_node *key = found->first_child;
    for (int i = 0; key && i < LISTED_KEYS; i++, key = key->next)
        problem_append(top->why, "%s%.24s", i ? ", " : "the keys ", key->key);
    if (key) problem_append(top->why, " and more");
}

void read_document(calibration *set, const scope *top)
{
    /* A file may hold keys of several kinds, so the more telling kinds come first. */
    static bool (*const dialects[])(calibration *, const scope *) = {
        read_middlebury,  read_kalibr_chain, read_euroc_sensor,     read_opencv_camera,
        read_kitti,       read_opencv_pair,  read_labelled_cameras, read_rectification_alone,
        read_lone_camera, read_basalt,       read_rig_alone,        read_wrapped_cameras};
    for (size_t i = 0; node_is_mapping(top->mapping) && i < ARRAY_LEN(dialects); i++)
        if (dialects[i](set, top) || top->why->code) return;
    refuse_document(top);
}
