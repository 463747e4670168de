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
    return calibration_read_yaml(set, file, text, why);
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

static int by_name_then_position(const void *a, const void *b, void *context)
{
    const camera *cameras = context;
    const int first = *(const int *)a;
    const int second = *(const int *)b;
    const int order = strcmp(cameras[first].name, cameras[second].name);
    return order ? order : first - second;
}

/* Sorted, because COLMAP may list a camera for each of thousands of photos. */
static status refuse_repeats(const calibration *set, problem *why)
{
    int *order = malloc((size_t)set->count * sizeof *order);
    if (!order) return out_of_memory(why);
    for (int i = 0; i < set->count; i++)
        order[i] = i;
    qsort_r(order, (size_t)set->count, sizeof *order, by_name_then_position, set->cameras);
    status outcome = STATUS_OK;
    for (int i = 1; i < set->count && !outcome; i++) {
        const camera *first = &set->cameras[order[i - 1]];
        const camera *second = &set->cameras[order[i]];
        if (strcmp(first->name, second->name) != 0) continue;
        outcome = problem_set(why, STATUS_BAD_REQUEST,
                              "camera %s is defined twice, in %s and in %s; remove or rename one",
                              first->name, first->file, second->file);
    }
    free(order);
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

status calibration_finish(calibration *set, problem *why)
{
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
    return check_cancelled(why) ? why->code : refuse_repeats(set, why);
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
