#include "calibration/yaml_fields.h"

#include "calibration/readers.h"

#include <strings.h>

enum {
    OPENCV_TERMS = 14 /* ours, then four of a thin prism and two of a tilted sensor */
};

void field_numbers(const yaml_mapping *from, const char *key, double *numbers, int count,
                   const char *meaning)
{
    const int found = yaml_numbers(from, key, numbers, count);
    if (found != count)
        yaml_fail(from, "%s must have %d numbers (%s); it has %d", key, count, meaning, found);
}

/* The left three columns of three rows of `stride` numbers. */
static mat3 left_square(const double *numbers, size_t stride)
{
    mat3 square;
    for (size_t row = 0; row < 3; row++)
        memcpy(square.at[row], numbers + row * stride, sizeof square.at[row]);
    return square;
}

static pinhole to_sensor(const yaml_mapping *from, const char *key, mat3 m)
{
    const double stray =
        fabs(m.at[1][0]) + fabs(m.at[2][0]) + fabs(m.at[2][1]) + fabs(m.at[2][2] - 1);
    if (stray > 1e-6 || m.at[0][0] <= 0 || m.at[1][1] <= 0) {
        yaml_fail(from,
                  "the rows of %s must begin fx 0 cx, 0 fy cy and 0 0 1, with the focal lengths "
                  "above 0; is it transposed, or the camera not calibrated?",
                  key);
    }
    return (pinhole){m.at[0][0], m.at[1][1], m.at[0][2], m.at[1][2], m.at[0][1]};
}

pinhole field_sensor(const yaml_mapping *from, const char *key)
{
    double numbers[9] = {0};
    field_numbers(from, key, numbers, 9, "a 3x3 matrix");
    return to_sensor(from, key, left_square(numbers, 3));
}

void field_projection(const yaml_mapping *from, const char *key, output_camera *output)
{
    double numbers[12] = {0};
    const bool square = yaml_numbers(from, key, numbers, 12) == 9;
    if (!square) field_numbers(from, key, numbers, 12, "a 3x4 matrix");
    output->sensor = to_sensor(from, key, left_square(numbers, square ? 3 : 4));
    output->offset = square ? (vec3){0, 0, 0} : (vec3){numbers[3], numbers[7], numbers[11]};
}

static bool is_one_of(const char *word, const char *const *choices)
{
    while (*choices && strcasecmp(word, *choices) != 0)
        choices++;
    return *choices != NULL;
}

static lens_kind read_kind(const yaml_mapping *from, const char *model)
{
    static const char *const fisheye[] = {"equidistant", "equi", "fisheye", NULL};
    static const char *const radial[] = {"plumb_bob",         "rational_polynomial", "radtan",
                                         "radial-tangential", "radial_tangential",   NULL};
    if (!model) {
        /* OpenCV's calibration tutorial writes this flag. */
        const char *flag = yaml_text(from, "fisheye_model");
        const bool set = flag && is_one_of(flag, (const char *const[]){"1", "true", NULL});
        if (yaml_has(from, "distortion_model"))
            yaml_fail(from, "distortion_model must be one word");
        return set ? LENS_FISHEYE : LENS_RADIAL_TANGENTIAL;
    }
    if (is_one_of(model, fisheye)) return LENS_FISHEYE;
    if (!is_one_of(model, radial)) {
        yaml_fail(from,
                  "unknown distortion_model '%.40s'; use radtan, radial-tangential, plumb_bob, "
                  "rational_polynomial, equidistant, fisheye or none",
                  model);
    }
    return LENS_RADIAL_TANGENTIAL;
}

void field_distortion(const yaml_mapping *from, const char *key, lens_model *lens)
{
    const char *model = yaml_text(from, "distortion_model");
    if (model && strcasecmp(model, "none") == 0) return;
    lens->kind = read_kind(from, model);

    double terms[OPENCV_TERMS] = {0};
    const int count = yaml_numbers(from, key, terms, OPENCV_TERMS);
    /* Tools pad the list with zeros, up to the length of a richer model's. */
    int used = min_int(count, OPENCV_TERMS);
    while (used > 0 && terms[used - 1] == 0)
        used--;
    if (lens->kind == LENS_FISHEYE) {
        if (count < 4 || count > OPENCV_TERMS || used > 4)
            yaml_fail(from, "%s must have 4 numbers for a fisheye (k1 k2 k3 k4); it has %d", key,
                      count);
    } else if (count != 0 && count != 4 && count != 5 && count != 8 && count != 12 && count != 14) {
        yaml_fail(from, "%s must have 4, 5 or 8 numbers (k1 k2 p1 p2 k3 k4 k5 k6); it has %d", key,
                  count);
    } else if (used > MAX_LENS_TERMS) {
        yaml_fail(from,
                  "%s has thin-prism or tilt terms, which are not supported; send a lookup map "
                  "from cv2.initUndistortRectifyMap instead",
                  key);
    }
    memcpy(lens->terms, terms, sizeof lens->terms);
}

mat3 field_rotation(const yaml_mapping *from, const char *key)
{
    double numbers[9] = {0};
    const bool vector = yaml_numbers(from, key, numbers, 9) == 3;
    if (!vector) field_numbers(from, key, numbers, 9, "a 3x3 matrix");
    const mat3 rotation = vector ? rotation_from_vector((vec3){numbers[0], numbers[1], numbers[2]})
                                 : left_square(numbers, 3);
    if (!rotation_is_valid(rotation)) yaml_fail(from, "%s is not a rotation matrix", key);
    return rotation;
}

pose field_motion(const yaml_mapping *from, const char *rotation_key, const char *shift_key)
{
    const mat3 rotation = field_rotation(from, rotation_key);
    double shift[3] = {0};
    field_numbers(from, shift_key, shift, 3, "x, y, z");
    return (pose){rotation, {shift[0], shift[1], shift[2]}};
}

pose field_pose(const yaml_mapping *from, const char *key)
{
    double m[16] = {0};
    field_numbers(from, key, m, 16, "a 4x4 matrix");
    const pose motion = {left_square(m, 4), {m[3], m[7], m[11]}};
    if (!rotation_is_valid(motion.rotation) ||
        fabs(m[12]) + fabs(m[13]) + fabs(m[14]) + fabs(m[15] - 1) > 1e-6)
        yaml_fail(from, "%s must be a rotation beside a translation, above a row of 0 0 0 1", key);
    return motion;
}

static void take_sides(const yaml_mapping *from, const char *keys, const double size[2], int *width,
                       int *height)
{
    if (!calibration_is_side(size[0]) || !calibration_is_side(size[1])) {
        yaml_fail(from, "%s must be whole numbers above 0", keys);
        return;
    }
    *width = (int)size[0];
    *height = (int)size[1];
}

void field_sides(const yaml_mapping *from, const char *key, int *width, int *height)
{
    double size[2] = {0};
    field_numbers(from, key, size, 2, "width and height");
    take_sides(from, key, size, width, height);
}

void field_size(const yaml_mapping *from, camera *found)
{
    if (yaml_has(from, "resolution")) {
        field_sides(from, "resolution", &found->width, &found->height);
        return;
    }
    const bool is_prefixed = HAS_ANY(from, "image_width", "image_height");
    if (!is_prefixed && !(yaml_has(from, "width") && yaml_has(from, "height"))) return;
    double size[2] = {0};
    field_numbers(from, is_prefixed ? "image_width" : "width", &size[0], 1, "pixels");
    field_numbers(from, is_prefixed ? "image_height" : "height", &size[1], 1, "pixels");
    take_sides(from, is_prefixed ? "image_width and image_height" : "width and height", size,
               &found->width, &found->height);
}
