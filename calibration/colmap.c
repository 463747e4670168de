/* COLMAP's cameras.txt and cameras.bin: each camera's id, model, width, height and parameters. */
#include "calibration/readers.h"
#include "core/cancel.h"
#include "core/text.h"

#include <stdio.h>

enum {
    MAX_NUMBERS = 2 + 4 + MAX_LENS_TERMS
};

/* The parameters are the focal lengths, the principal point, and then terms in OpenCV's order, or
 * alpha and beta. */
typedef struct colmap_model {
    const char *name;
    lens_kind kind;
    int focal_lengths, terms; /* no focal lengths for a model that is not supported */
} colmap_model;

/* In the order of their numbers in cameras.bin. */
static const colmap_model models[] = {
    {"SIMPLE_PINHOLE", LENS_RADIAL_TANGENTIAL, 1, 0},
    {"PINHOLE", LENS_RADIAL_TANGENTIAL, 2, 0},
    {"SIMPLE_RADIAL", LENS_RADIAL_TANGENTIAL, 1, 1},
    {"RADIAL", LENS_RADIAL_TANGENTIAL, 1, 2},
    {"OPENCV", LENS_RADIAL_TANGENTIAL, 2, 4},
    {"OPENCV_FISHEYE", LENS_FISHEYE, 2, 4},
    {"FULL_OPENCV", LENS_RADIAL_TANGENTIAL, 2, 8},
    {.name = "FOV"},
    {"SIMPLE_RADIAL_FISHEYE", LENS_FISHEYE, 1, 1},
    {"RADIAL_FISHEYE", LENS_FISHEYE, 1, 2},
    {.name = "THIN_PRISM_FISHEYE"},
    {.name = "RAD_TAN_THIN_PRISM_FISHEYE"},
    {.name = "SIMPLE_DIVISION"},
    {.name = "DIVISION"},
    {"SIMPLE_FISHEYE", LENS_FISHEYE, 1, 0},
    {"FISHEYE", LENS_FISHEYE, 2, 0},
    {"EUCM", LENS_EXTENDED_UNIFIED, 2, 2},
    {.name = "EQUIRECTANGULAR"},
};

static int parameter_count(const colmap_model *model)
{
    return model->focal_lengths + 2 + model->terms;
}

static status list_models(problem *why)
{
    const char *separator = "; COLMAP's that are read: ";
    for (size_t i = 0; i < ARRAY_LEN(models); i++) {
        if (!models[i].focal_lengths) continue;
        problem_append(why, "%s%s", separator, models[i].name);
        separator = ", ";
    }
    return why->code;
}

/* `numbers` are the width, the height and the parameters. */
static status add_camera(calibration *set, const char *file, const char *id,
                         const colmap_model *model, const double *numbers, problem *why)
{
    if (!calibration_is_side(numbers[0]) || !calibration_is_side(numbers[1])) {
        return problem_set(why, STATUS_BAD_REQUEST,
                           "%s, camera %.40s: width and height must be whole numbers above 0", file,
                           id);
    }
    const double *centre = &numbers[2 + model->focal_lengths];
    camera found = {.file = file, .width = (int)numbers[0], .height = (int)numbers[1]};
    found.lens.kind = model->kind;
    /* COLMAP's first pixel has its centre at (0.5, 0.5). */
    found.lens.sensor = (pinhole){numbers[2], centre[-1], centre[0] - 0.5, centre[1] - 0.5, 0};
    if (model->kind == LENS_EXTENDED_UNIFIED) {
        found.lens.alpha = centre[2];
        found.lens.beta = centre[3];
    } else {
        memcpy(found.lens.terms, centre + 2, (size_t)model->terms * sizeof *centre);
    }
    return calibration_add(set, &found, id, why);
}

typedef struct colmap_line {
    const char *file;
    int number;
    char *rest;
} colmap_line;

static const char *next_token(colmap_line *line)
{
    return strtok_r(NULL, " \t", &line->rest);
}

static const colmap_model *read_model(colmap_line *line, problem *why)
{
    const char *name = next_token(line);
    for (size_t i = 0; name && i < ARRAY_LEN(models); i++) {
        if (models[i].focal_lengths && strcasecmp(name, models[i].name) == 0) return &models[i];
    }
    double number = 0;
    if (name && calibration_number(name, &number)) {
        problem_set(why, STATUS_BAD_REQUEST,
                    "%s, line %d holds numbers with no names, and no model as a line of COLMAP's "
                    "cameras.txt would; say what they are",
                    line->file, line->number);
        return NULL;
    }
    problem_set(why, STATUS_BAD_REQUEST,
                "%s, line %d: unknown camera model '%.40s'; a line of cameras.txt is an id, a "
                "model, width, height and parameters",
                line->file, line->number, name ? name : "");
    list_models(why);
    return NULL;
}

static status read_numbers(colmap_line *line, const colmap_model *model,
                           double numbers[MAX_NUMBERS], problem *why)
{
    int count = 0;
    for (const char *token = next_token(line); token; token = next_token(line), count++) {
        if (check_cancelled(why)) return why->code;
        double number = 0;
        if (!calibration_number(token, &number)) {
            return problem_set(why, STATUS_BAD_REQUEST,
                               "%s, line %d: '%.40s' is not a finite number; write decimals with a "
                               "point, and spaces between numbers",
                               line->file, line->number, token);
        }
        if (count < MAX_NUMBERS) numbers[count] = number;
    }
    const int parameters = parameter_count(model);
    if (count != 2 + parameters) {
        return problem_set(
            why, STATUS_BAD_REQUEST,
            "%s, line %d: %s needs a width, a height and %d parameters; found %d numbers in all",
            line->file, line->number, model->name, parameters, count);
    }
    return STATUS_OK;
}

static status read_camera(calibration *set, const char *id, colmap_line *line, problem *why)
{
    const colmap_model *model = read_model(line, why);
    double numbers[MAX_NUMBERS] = {0};
    if (!model || read_numbers(line, model, numbers, why)) return why->code;
    return add_camera(set, line->file, id, model, numbers, why);
}

status calibration_read_colmap(calibration *set, const char *file, char *text, problem *why)
{
    for (colmap_line line = {.file = file, .number = 1}; text; line.number++) {
        if (check_cancelled(why)) return why->code;
        char *tokens = strsep(&text, "\n");
        tokens[strcspn(tokens, "#")] = '\0';
        const char *id = strtok_r(tokens, " \t", &line.rest);
        if (id && read_camera(set, id, &line, why)) return why->code;
    }
    return STATUS_OK;
}

/* cameras.bin is a count, and then this before each camera's parameters, all little-endian. */
typedef struct binary_camera {
    uint32_t id, model;
    uint64_t width, height;
} binary_camera;

static bool take_bytes(span *rest, void *out, size_t size)
{
    if (rest->size < size) return false;
    memcpy(out, rest->data, size);
    *rest = span_after(*rest, size);
    return true;
}

bool calibration_is_colmap_binary(span content)
{
    uint64_t count = 0;
    return take_bytes(&content, &count, sizeof count) && count < 1 << 24;
}

static status refuse_binary(const char *file, const char *fault, problem *why)
{
    return problem_set(why, STATUS_BAD_REQUEST,
                       "%s begins like COLMAP's cameras.bin, but %s; is it damaged, or another "
                       "file of the model?",
                       file, fault);
}

static status read_binary_camera(calibration *set, const char *file, span *rest, problem *why)
{
    binary_camera head;
    if (!take_bytes(rest, &head, sizeof head)) return refuse_binary(file, "is cut off", why);
    if (head.model >= ARRAY_LEN(models))
        return refuse_binary(file, "has an unknown number for a camera model", why);
    const colmap_model *model = &models[head.model];
    char id[16];
    (void)snprintf(id, sizeof id, "%u", head.id);
    if (!model->focal_lengths) {
        problem_set(why, STATUS_BAD_REQUEST, "%s, camera %s: unknown camera model '%s'", file, id,
                    model->name);
        return list_models(why);
    }
    double numbers[MAX_NUMBERS] = {(double)head.width, (double)head.height};
    if (!take_bytes(rest, numbers + 2, (size_t)parameter_count(model) * sizeof *numbers))
        return refuse_binary(file, "is cut off", why);
    for (int i = 0; i < MAX_NUMBERS; i++)
        if (!isfinite(numbers[i])) return refuse_binary(file, "a parameter is not finite", why);
    return add_camera(set, file, id, model, numbers, why);
}

status calibration_read_colmap_binary(calibration *set, const char *file, span content,
                                      problem *why)
{
    uint64_t count = 0;
    take_bytes(&content, &count, sizeof count);
    for (; count > 0; count--)
        if (check_cancelled(why) || read_binary_camera(set, file, &content, why)) return why->code;
    return text_trimmed(content).size ? refuse_binary(file, "goes on after its cameras", why)
                                      : STATUS_OK;
}
