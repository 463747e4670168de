#include "calibration/dataset_formats.h"

#include "calibration/yaml_fields.h"

#include <stdio.h>

enum {
    MAX_KITTI_CAMERAS = 10,
    KEY_SIZE = 16
};

static const double DOFFS_TOLERANCE = 0.1; /* pixels; the files round each number by itself */

typedef struct numbered_key {
    char text[KEY_SIZE];
} numbered_key;

static numbered_key numbered(const char *stem, int number)
{
    numbered_key key;
    (void)snprintf(key.text, sizeof key.text, "%s%c", stem, '0' + number);
    return key;
}

static void add_numbered(calibration *set, const yaml_mapping *top, camera found, int number)
{
    found.file = top->file;
    if (!top->why->code) calibration_add(set, &found, numbered("cam", number).text, top->why);
}

/* The rectified camera, with its size where the file states it. */
static camera read_projection(const yaml_mapping *top, const char *stem, int number)
{
    output_camera output = {0};
    field_projection(top, numbered(stem, number).text, &output);
    camera found = rectified_camera(output);
    const numbered_key size = numbered("S_rect_0", number);
    if (yaml_has(top, size.text)) field_sides(top, size.text, &found.width, &found.height);
    return found;
}

/* calib_cam_to_cam.txt describes the raw camera too. */
static camera read_raw_camera(const yaml_mapping *top, int number)
{
    camera found = {.lens.sensor = field_sensor(top, numbered("K_0", number).text)};
    field_distortion(top, numbered("D_0", number).text, &found.lens);
    field_sides(top, numbered("S_0", number).text, &found.width, &found.height);
    found.has_from_body = yaml_has(top, numbered("T_0", number).text);
    if (found.has_from_body)
        found.from_body =
            field_motion(top, numbered("R_0", number).text, numbered("T_0", number).text);
    found.has_output = yaml_has(top, numbered("P_rect_0", number).text);
    if (!found.has_output) return found;
    const camera rectified = read_projection(top, "P_rect_0", number);
    found.output = rectified.output;
    found.output.rotation = field_rotation(top, numbered("R_rect_0", number).text);
    found.output_width = rectified.width;
    found.output_height = rectified.height;
    return found;
}

bool read_kitti(calibration *set, const yaml_mapping *top)
{
    /* OpenCV's rigs have a P1 and a P2 as well. */
    const bool is_odometry = HAS_ANY(top, "P0", "P3") && !HAS_ANY(top, "M1", "D1", "R1");
    const int before = set->count;
    for (int i = 0; i < MAX_KITTI_CAMERAS; i++) {
        if (yaml_has(top, numbered("K_0", i).text))
            add_numbered(set, top, read_raw_camera(top, i), i);
        else if (yaml_has(top, numbered("P_rect_0", i).text))
            add_numbered(set, top, read_projection(top, "P_rect_0", i), i);
        else if (is_odometry && yaml_has(top, numbered("P", i).text))
            add_numbered(set, top, read_projection(top, "P", i), i);
    }
    return set->count > before;
}

bool read_middlebury(calibration *set, const yaml_mapping *top)
{
    /* In a Kalibr chain, these keys hold mappings. */
    if (!yaml_has(top, "cam0") || !HAS_ANY(top, "baseline", "doffs", "ndisp")) return false;
    const yaml_mapping first = yaml_child(top, "cam0");
    if (yaml_has(&first, "intrinsics")) return false;

    const pinhole left = field_sensor(top, "cam0");
    const pinhole right = field_sensor(top, "cam1");
    double baseline = 0;
    double doffs = right.cx - left.cx;
    field_numbers(top, "baseline", &baseline, 1, "a length");
    if (yaml_has(top, "doffs")) field_numbers(top, "doffs", &doffs, 1, "pixels");
    if (fabs(doffs - (right.cx - left.cx)) > DOFFS_TOLERANCE)
        yaml_fail(top, "doffs is %g, but cam1's cx less cam0's is %g; make them agree", doffs,
                  right.cx - left.cx);
    const output_camera eyes[] = {{.sensor = left},
                                  {.sensor = right, .offset.x = -right.fx * baseline}};
    for (int i = 0; i < 2; i++) {
        camera found = rectified_camera(eyes[i]);
        field_size(top, &found);
        add_numbered(set, top, found, i);
    }
    return true;
}
