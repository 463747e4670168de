#include "calibration/calibration.h"

#include "calibration/readers.h"
#include "core/cancel.h"

#include <stdio.h>
#include <stdlib.h>

status calibration_lacks_memory(problem *why)
{
    return problem_set(why, STATUS_OVERLOADED, "there is no memory for the calibration; try again");
}

status calibration_show_example(problem *why)
{
    static const char example[] =
        ". These two lines always work:\ncamera_matrix: [fx, 0, cx, 0, fy, cy, 0, 0, 1]\n"
        "distortion_coefficients: [k1, k2, p1, p2, k3]";
    if (why->code != STATUS_BAD_REQUEST) return why->code;
    why->detail[sizeof why->detail - sizeof example] = '\0';
    return problem_append(why, "%s", example + (why->detail[strlen(why->detail) - 1] == '?'));
}

bool calibration_number(const char *text, double *out)
{
    char *end = NULL;
    *out = strtod(text, &end);
    return end != text && *end == '\0' && isfinite(*out);
}

bool calibration_is_side(double number)
{
    return number >= 1 && number <= INT32_MAX && number == floor(number);
}

/* What is wrong with the shape of a wide lens, or NULL. */
static const char *shape_fault(const lens_model *lens)
{
    if (lens->alpha < 0 || lens->alpha > 1) return "alpha must be from 0 to 1";
    if (lens->kind == LENS_OMNI && lens->xi < 0) return "xi must be at least 0";
    if (lens->kind == LENS_EXTENDED_UNIFIED && lens->beta <= 0) return "beta must be above 0";
    if (lens->kind == LENS_DOUBLE_SPHERE && (lens->xi <= -1 || lens->xi > 1))
        return "xi must be above -1 and at most 1";
    return NULL;
}

status calibration_add(calibration *set, const camera *found, const char *name, problem *why)
{
    if (name && strlen(name) >= CAMERA_NAME_SIZE) {
        return problem_set(why, STATUS_BAD_REQUEST, "%s: a camera's name may have at most %d bytes",
                           found->file, CAMERA_NAME_SIZE - 1);
    }
    if (set->count == set->capacity) {
        const int capacity = max_int(4, 2 * set->capacity);
        camera *grown = realloc(set->cameras, (size_t)capacity * sizeof *grown);
        if (!grown) return calibration_lacks_memory(why);
        set->cameras = grown;
        set->capacity = capacity;
    }
    camera *added = &set->cameras[set->count];
    *added = *found;
    if (name)
        (void)snprintf(added->name, sizeof added->name, "%s", name);
    else
        (void)snprintf(added->name, sizeof added->name, "cam%d", set->count);
    if (!added->has_output)
        added->output = (output_camera){.rotation = mat3_identity(), .sensor = added->lens.sensor};
    if (added->lens.sensor.fx <= 0 || added->lens.sensor.fy <= 0) {
        return problem_set(why, STATUS_BAD_REQUEST,
                           "%s: the focal lengths of camera %s must be above 0; they are %g and %g",
                           added->file, added->name, added->lens.sensor.fx, added->lens.sensor.fy);
    }
    const char *fault = shape_fault(&added->lens);
    if (fault)
        return problem_set(why, STATUS_BAD_REQUEST, "%s: in camera %s, %s", added->file,
                           added->name, fault);
    set->count++;
    return STATUS_OK;
}

/* OpenCV's rig is that of the only two cameras, or else that of M1 and M2. */
static camera *opencv_pair(const calibration *set)
{
    if (set->count == 2) return set->cameras;
    for (int i = 0; i + 1 < set->count; i++) {
        if (strcmp(set->cameras[i].name, "1") == 0 && strcmp(set->cameras[i + 1].name, "2") == 0)
            return &set->cameras[i];
    }
    return NULL;
}

static bool is_unturned(const output_camera *output)
{
    double deviation = 0;
    for (int i = 0; i < 9; i++)
        deviation += fabs(output->rotation.at[i / 3][i % 3] - (i % 4 == 0));
    return deviation < 1e-9;
}

/* P1 and P2 alone describe a pair that comes rectified. With a turn or a pose beside them, they
 * belong to raw cameras, whose file is missing. */
static status add_rectified_pair(calibration *set, problem *why)
{
    const opencv_rig *rig = &set->rig;
    if (!rig->outputs_file || rig->pose_file || !is_unturned(&rig->outputs[0]) ||
        !is_unturned(&rig->outputs[1]))
        return STATUS_OK;
    for (int i = 0; i < 2; i++) {
        camera found = rectified_camera(rig->outputs[i]);
        found.file = rig->outputs_file;
        found.width = rig->width;
        found.height = rig->height;
        if (calibration_add(set, &found, i ? "2" : "1", why)) return why->code;
    }
    return STATUS_OK;
}

static status join_rig(calibration *set, problem *why)
{
    if (set->count && set->rig.lacks_rotations)
        return problem_set(why, STATUS_BAD_REQUEST,
                           "%s: R1 and R2 are missing, which raw cameras need beside P1 and P2; "
                           "for images that are rectified already, send P1 and P2 alone",
                           set->rig.outputs_file);
    if (!set->count && add_rectified_pair(set, why)) return why->code;
    const char *rig_file = set->rig.pose_file ? set->rig.pose_file : set->rig.outputs_file;
    camera *pair = opencv_pair(set);
    if (rig_file && !pair) {
        return problem_set(why, STATUS_BAD_REQUEST,
                           "%s describes a rig, but M1, D1, M2 and D2 are missing, or its two "
                           "cameras in another form; send their files too",
                           rig_file);
    }
    if (!set->cameras)
        return problem_set(why, STATUS_BAD_REQUEST, "the calibration defines no camera");
    if (pair && set->rig.pose_file) {
        pair[1].from_previous = set->rig.between;
        pair[1].has_from_previous = true;
    }
    for (int i = 0; pair && set->rig.outputs_file && i < 2; i++) {
        pair[i].output = set->rig.outputs[i];
        pair[i].has_output = true;
    }
    for (int i = 0; pair && i < 2; i++) {
        if (pair[i].width) continue;
        pair[i].width = set->rig.width;
        pair[i].height = set->rig.height;
    }
    return check_cancelled(why);
}

status calibration_finish(calibration *set, problem *why)
{
    return join_rig(set, why) ? calibration_show_example(why) : STATUS_OK;
}

void calibration_free(calibration *set)
{
    free(set->cameras);
    *set = (calibration){0};
}

/* The worst is jansson's tree of a file of nothing but empty objects. */
size_t calibration_memory(size_t text_bytes)
{
    return ((size_t)128 << 10) + min_size(256 * text_bytes, ((size_t)48 << 20) + 64 * text_bytes);
}
