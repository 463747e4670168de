/* The YAML that OpenCV, ROS, Kalibr and the EuRoC data set use, told apart by their keys. */
#include "calibration/readers.h"

#include "calibration/dataset_formats.h"
#include "calibration/yaml_fields.h"

#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

enum {
    MAX_CHAIN_CAMERAS = 64
};

static const char digits[] = "0123456789";

static void add_camera(calibration *set, const yaml_mapping *from, camera *found, const char *name)
{
    found->file = from->file;
    field_size(from, found);
    if (!from->why->code) calibration_add(set, found, name, from->why);
}

/* A camera of a Kalibr chain, or an EuRoC sensor file, which differs only in two keys. */
static void read_kalibr_camera(calibration *set, const yaml_mapping *from, const char *name)
{
    const char *model = yaml_text(from, "camera_model");
    if (model && strcasecmp(model, "pinhole") != 0)
        yaml_fail(from, "unknown camera_model '%.40s'; only pinhole is supported", model);
    double intrinsics[4] = {0};
    field_numbers(from, "intrinsics", intrinsics, 4, "fx, fy, cx, cy");
    camera found = {.lens.sensor = {intrinsics[0], intrinsics[1], intrinsics[2], intrinsics[3], 0}};

    /* Four terms fit either kind of lens, and these tools always say which. */
    (void)yaml_child(from, "distortion_model");
    const bool euroc_key = yaml_has(from, "distortion_coefficients") ||
                           (!from->key && !yaml_has(from, "distortion_coeffs"));
    field_distortion(from, euroc_key ? "distortion_coefficients" : "distortion_coeffs",
                     &found.lens);
    (void)yaml_child(from, "resolution");

    found.has_from_previous = yaml_has(from, "T_cn_cnm1");
    if (found.has_from_previous) found.from_previous = field_pose(from, "T_cn_cnm1");
    found.has_from_body = HAS_ANY(from, "T_cam_imu", "T_imu_cam", "T_BS");
    if (yaml_has(from, "T_cam_imu"))
        found.from_body = field_pose(from, "T_cam_imu");
    else if (found.has_from_body)
        found.from_body =
            pose_inverse(field_pose(from, yaml_has(from, "T_BS") ? "T_BS" : "T_imu_cam"));
    add_camera(set, from, &found, name);
}

/* The length of the name at the start of `text`, if it is `cam` and a number; or 0. */
static size_t chain_name_length(const char *text)
{
    const size_t number = strncasecmp(text, "cam", 3) == 0 ? strspn(text + 3, digits) : 0;
    return number ? 3 + number : 0;
}

static int by_number(const void *a, const void *b)
{
    return strverscmp(*(const char *const *)a, *(const char *const *)b);
}

/* Returns whether there was a chain. Its order is that of the numbers, wherever the keys stand. */
static bool read_kalibr_chain(calibration *set, const yaml_mapping *top)
{
    const char *names[MAX_CHAIN_CAMERAS];
    size_t count = 0;
    for (int i = 0; i < yaml_key_count(top); i++) {
        const char *key = yaml_key_at(top, i);
        if (!*key || chain_name_length(key) != strlen(key)) continue;
        if (count < MAX_CHAIN_CAMERAS)
            names[count++] = key;
        else
            yaml_fail(top, "a chain may have at most %d cameras", MAX_CHAIN_CAMERAS);
    }
    qsort((void *)names, count, sizeof *names, by_number);
    for (size_t i = 0; i < count; i++) {
        const yaml_mapping entry = yaml_child(top, names[i]);
        read_kalibr_camera(set, &entry, names[i]);
    }
    return count > 0;
}

/* EuRoC names a camera only in passing: "comment: VI-Sensor cam0 (MT9M034)". */
static void read_euroc_sensor(calibration *set, const yaml_mapping *top)
{
    const char *name = yaml_text(top, "camera_id");
    const char *comment = yaml_text(top, "comment");
    char mentioned[16];
    for (const char *word = comment; word && *word && !name; word++) {
        const size_t length = word == comment || word[-1] == ' ' ? chain_name_length(word) : 0;
        if (!length || length >= sizeof mentioned) continue;
        (void)snprintf(mentioned, sizeof mentioned, "%.*s", (int)length, word);
        name = mentioned;
    }
    read_kalibr_camera(set, top, name);
}

typedef struct camera_keys {
    const char *matrix, *terms, *rotation, *projection;
} camera_keys;

/* OpenCV's and ROS's files, and ROS's CameraInfo message as `rostopic echo` prints it. */
static const camera_keys file_keys = {"camera_matrix", "distortion_coefficients",
                                      "rectification_matrix", "projection_matrix"};
static const camera_keys message_keys = {"K", "D", "R", "P"};

static void read_lone_camera(calibration *set, const yaml_mapping *top, const camera_keys *keys)
{
    camera found = {.lens.sensor = field_sensor(top, keys->matrix)};
    field_distortion(top, keys->terms, &found.lens);
    found.output = (output_camera){.rotation = mat3_identity(), .sensor = found.lens.sensor};
    const bool projected = yaml_has(top, keys->projection);
    /* With no P beside it, a key named R is as likely to be the camera's pose. */
    const bool turned = yaml_has(top, keys->rotation) && (projected || keys == &file_keys);
    if (projected) field_projection(top, keys->projection, &found.output);
    if (turned) found.output.rotation = field_rotation(top, keys->rotation);
    found.has_output = projected || turned;
    add_camera(set, top, &found, yaml_text(top, "camera_name"));
}

static void read_opencv_cameras(calibration *set, const yaml_mapping *top)
{
    static const struct {
        const char *name, *matrix, *other_matrix, *terms;
    } eyes[] = {{"1", "M1", "K1", "D1"}, {"2", "M2", "K2", "D2"}};
    for (size_t i = 0; i < ARRAY_LEN(eyes); i++) {
        const bool other = !yaml_has(top, eyes[i].matrix) && yaml_has(top, eyes[i].other_matrix);
        camera found = {.lens.sensor =
                            field_sensor(top, other ? eyes[i].other_matrix : eyes[i].matrix)};
        field_distortion(top, eyes[i].terms, &found.lens);
        add_camera(set, top, &found, eyes[i].name);
    }
}

static void claim(const char **owner, const yaml_mapping *top, const char *keys)
{
    if (*owner) yaml_fail(top, "%s are also defined in %s; remove one", keys, *owner);
    *owner = top->file;
}

/* Returns whether there was any of a rig. Q is not read, since P1 and P2 imply it. */
static bool read_opencv_rig(calibration *set, const yaml_mapping *top)
{
    opencv_rig *rig = &set->rig;
    const bool cameras = HAS_ANY(top, "M1", "D1", "M2", "D2");
    const bool posed = HAS_ANY(top, "R", "T");
    const bool rectified = HAS_ANY(top, "R1", "R2", "P1", "P2");
    if (cameras) read_opencv_cameras(set, top);
    if (posed) {
        claim(&rig->pose_file, top, "R and T");
        rig->between = field_motion(top, "R", "T");
    }
    if (rectified) {
        claim(&rig->outputs_file, top, "R1, R2, P1 and P2");
        rig->lacks_rotations = !HAS_ANY(top, "R1", "R2");
        for (int i = 0; i < 2; i++) {
            rig->outputs[i].rotation =
                rig->lacks_rotations ? mat3_identity() : field_rotation(top, i ? "R2" : "R1");
            field_projection(top, i ? "P2" : "P1", &rig->outputs[i]);
        }
        camera sized = {0};
        if (!cameras && !posed) field_size(top, &sized);
        rig->width = sized.width;
        rig->height = sized.height;
    }
    return cameras || posed || rectified;
}

static void read_document(void *context, const yaml_mapping *top)
{
    calibration *set = context;
    if (read_middlebury(set, top) || read_kalibr_chain(set, top)) return;
    if (!yaml_has(top, file_keys.matrix) && HAS_ANY(top, "intrinsics", "T_BS"))
        read_euroc_sensor(set, top);
    else if (HAS_ANY(top, file_keys.matrix, file_keys.terms))
        read_lone_camera(set, top, &file_keys);
    else if (HAS_ANY(top, message_keys.matrix, message_keys.terms))
        read_lone_camera(set, top, &message_keys);
    else if (!read_kitti(set, top) && !read_opencv_rig(set, top))
        yaml_fail(top,
                  "no calibration found: it has none of camera_matrix (OpenCV, ROS), M1, R or P1 "
                  "(an OpenCV rig), cam0 (Kalibr, Middlebury), intrinsics (EuRoC) and P0 or "
                  "P_rect_00 (KITTI), and is not COLMAP's cameras.txt");
}

status calibration_read_yaml(calibration *set, const char *file, char *text, problem *why)
{
    return yaml_visit_documents(text, file, read_document, set, why);
}
