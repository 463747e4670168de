/* COLMAP's cameras.txt: each line has a camera's id, model, width, height and parameters. */
#include "calibration/readers.h"
#include "core/cancel.h"

#include <strings.h>

enum {
    MAX_NUMBERS = 2 + 4 + MAX_LENS_TERMS
};

/* The parameters are the focal lengths, the principal point, and then terms in OpenCV's order. */
typedef struct colmap_model {
    const char *name;
    lens_kind kind;
    int focal_lengths, terms;
} colmap_model;

static const colmap_model models[] = {
    {"SIMPLE_PINHOLE", LENS_RADIAL_TANGENTIAL, 1, 0}, {"PINHOLE", LENS_RADIAL_TANGENTIAL, 2, 0},
    {"SIMPLE_RADIAL", LENS_RADIAL_TANGENTIAL, 1, 1},  {"RADIAL", LENS_RADIAL_TANGENTIAL, 1, 2},
    {"OPENCV", LENS_RADIAL_TANGENTIAL, 2, 4},         {"FULL_OPENCV", LENS_RADIAL_TANGENTIAL, 2, 8},
    {"SIMPLE_RADIAL_FISHEYE", LENS_FISHEYE, 1, 1},    {"RADIAL_FISHEYE", LENS_FISHEYE, 1, 2},
    {"OPENCV_FISHEYE", LENS_FISHEYE, 2, 4},
};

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
        if (strcasecmp(name, models[i].name) == 0) return &models[i];
    }
    problem_set(why, STATUS_BAD_REQUEST,
                "%s, line %d: unknown camera model '%.40s'; a line is an id, a model, width, "
                "height and parameters, "
                "with spaces between, and the model is SIMPLE_PINHOLE, PINHOLE, SIMPLE_RADIAL, "
                "RADIAL, OPENCV, "
                "FULL_OPENCV, SIMPLE_RADIAL_FISHEYE, RADIAL_FISHEYE or OPENCV_FISHEYE",
                line->file, line->number, name ? name : "");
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
    const int parameters = model->focal_lengths + 2 + model->terms;
    if (count != 2 + parameters) {
        return problem_set(
            why, STATUS_BAD_REQUEST,
            "%s, line %d: %s needs a width, a height and %d parameters; found %d numbers in all",
            line->file, line->number, model->name, parameters, count);
    }
    if (!calibration_is_side(numbers[0]) || !calibration_is_side(numbers[1])) {
        return problem_set(why, STATUS_BAD_REQUEST,
                           "%s, line %d: width and height must be whole numbers above 0",
                           line->file, line->number);
    }
    return STATUS_OK;
}

static status read_camera(calibration *set, const char *id, colmap_line *line, problem *why)
{
    const colmap_model *model = read_model(line, why);
    double numbers[MAX_NUMBERS] = {0};
    if (!model || read_numbers(line, model, numbers, why)) return why->code;

    const double *centre = &numbers[2 + model->focal_lengths];
    camera found = {.file = line->file, .width = (int)numbers[0], .height = (int)numbers[1]};
    found.lens.kind = model->kind;
    /* COLMAP's first pixel has its centre at (0.5, 0.5). */
    found.lens.sensor = (pinhole){numbers[2], centre[-1], centre[0] - 0.5, centre[1] - 0.5, 0};
    memcpy(found.lens.terms, centre + 2, (size_t)model->terms * sizeof *centre);
    return calibration_add(set, &found, id, why);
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
