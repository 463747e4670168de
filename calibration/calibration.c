#include "calibration/calibration.h"

#include "calibration/readers.h"
#include "core/cancel.h"

#include <locale.h>
#include <stdio.h>
#include <stdlib.h>

static status out_of_memory(problem *why)
{
    return problem_set(why, STATUS_OVERLOADED, "there is no memory for the calibration; try again");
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
        if (!grown) return out_of_memory(why);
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
    set->count++;
    return STATUS_OK;
}

/* The first line that is neither blank nor a comment, without its indentation. */
static const char *first_statement(const char *text)
{
    text += strspn(text, " \t\n");
    while (*text == '#') {
        text += strcspn(text, "\n");
        text += strspn(text, " \t\n");
    }
    return text;
}

static status read_text(calibration *set, const char *file, char *text, problem *why)
{
    const char *first = first_statement(text);
    if (!*first)
        return problem_set(why, STATUS_BAD_REQUEST, "%s is empty: it defines no camera", file);
    if (*first == '<') {
        return problem_set(why, STATUS_BAD_REQUEST,
                           "%s is XML; have OpenCV write YAML, by giving the file a .yml name",
                           file);
    }
    if (!first[strcspn(first, ":[{ \t\n")]) {
        return problem_set(why, STATUS_BAD_REQUEST,
                           "%s holds only the word '%.64s'; send a file's contents, as curl does "
                           "with -F camera=@file, or name one with camera=NAME in the query string",
                           file, first);
    }
    const bool has_key = first[strcspn(first, ":#\n")] == ':';
    if (*first >= '0' && *first <= '9' && !has_key)
        return calibration_read_colmap(set, file, text, why);
    if (!calibration_is_flat(text)) return calibration_read_yaml(set, file, text, why);
    char *yaml = calibration_flat_as_yaml(text);
    const status outcome = yaml ? calibration_read_yaml(set, file, yaml, why) : out_of_memory(why);
    free(yaml);
    return outcome;
}

status calibration_read(calibration *set, const char *file, span content, problem *why)
{
    /* A program that embeds us may have a locale with decimal commas, or other letter cases. */
    const locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    if (!plain) return out_of_memory(why);
    const locale_t callers = uselocale(plain);
    char *text = calibration_text(file, content, why);
    const status outcome = text ? read_text(set, file, text, why) : why->code;
    free(text);
    uselocale(callers);
    freelocale(plain);
    return outcome;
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

status calibration_finish(calibration *set, problem *why)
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
                           "%s describes a rig, but M1, D1, M2 and D2 are missing; send the file "
                           "with its two cameras too",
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
    return check_cancelled(why);
}

void calibration_free(calibration *set)
{
    free(set->cameras);
    *set = (calibration){0};
}

/* The worst is libyaml's tree of a file of nothing but one-digit numbers. */
size_t calibration_memory(size_t text_bytes)
{
    return ((size_t)128 << 10) + min_size(256 * text_bytes, ((size_t)48 << 20) + 64 * text_bytes);
}
