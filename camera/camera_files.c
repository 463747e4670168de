#include "camera/camera_files.h"

#include "calibration/calibration.h"

#include <stdio.h>

enum {
    MAX_FULL_TEXTS = 4 /* so that many files of the largest size cannot occupy a worker */
};

/* What messages call a file. */
typedef struct file_label {
    char text[128];
} file_label;

static file_label label_of(const camera_query *query, int index)
{
    file_label label;
    const char *name = query->files[index].name;
    if (name && *name)
        (void)snprintf(label.text, sizeof label.text, "%s", name);
    else
        (void)snprintf(label.text, sizeof label.text, "camera part %d", index + 1);
    return label;
}

static size_t text_bytes(const calibration_file *file)
{
    return is_lookup_map(file->content) ? 0 : file->content.size;
}

status camera_files_check(const camera_query *query, named_limit max_text, problem *why)
{
    if (query->file_count > MAX_CALIBRATION_FILES) {
        return problem_set(why, STATUS_TOO_LARGE, "a calibration may have at most %d files",
                           MAX_CALIBRATION_FILES);
    }
    size_t total = 0;
    for (int i = 0; i < query->file_count; i++) {
        const size_t size = text_bytes(&query->files[i]);
        total += size;
        if (size <= max_text.most && total / MAX_FULL_TEXTS <= max_text.most) continue;
        const file_label label = label_of(query, i);
        return problem_set(why, STATUS_TOO_LARGE,
                           "%s has %zu bytes; a text calibration may have %zu in a file "
                           "(%s), and %d times that in all",
                           label.text, size, max_text.most, max_text.name, MAX_FULL_TEXTS);
    }
    return STATUS_OK;
}

bool camera_files_are_maps(const camera_query *query)
{
    return query->file_count && is_lookup_map(query->files[0].content);
}

status camera_files_chain(const camera_query *query, lookup_chain *chain, problem *why)
{
    for (int i = 0; i < query->file_count; i++) {
        const file_label label = label_of(query, i);
        if (!is_lookup_map(query->files[i].content)) {
            return problem_set(
                why, STATUS_BAD_REQUEST,
                "%s is not a .npy lookup map; use maps or calibration files, not both", label.text);
        }
        if (lookup_chain_add(chain, label.text, query->files[i].content, why)) return why->code;
    }
    if (!query->side && !query->camera_id) return STATUS_OK;
    return problem_set(
        why, STATUS_BAD_REQUEST,
        "lookup maps hold one view, so neither camera_id nor view applies; /v1/stereo "
        "takes them as left_map and right_map");
}

status camera_files_admit(const camera_query *query, problem *why)
{
    if (!query->admit || query->points_only) return STATUS_OK;
    if (!camera_files_are_maps(query))
        return query->admit(query->context, query->width, query->height, why);
    lookup_chain chain = {0};
    if (camera_files_chain(query, &chain, why)) return why->code;
    const lookup_map *last = &chain.maps[chain.count - 1];
    return query->admit(query->context, last->width, last->height, why);
}

static status read_file(calibration *set, const char *label, span content, problem *why)
{
    if (!is_lookup_map(content)) return calibration_read(set, label, content, why);
    return problem_set(
        why, STATUS_BAD_REQUEST,
        "%s is a lookup map, which describes no camera and cannot be mixed with calibration files",
        label);
}

status camera_files_choose(const camera_query *query, const camera_budget *budget, camera *chosen,
                           rectification *rig, problem *why)
{
    size_t total_text = 0;
    for (int i = 0; i < query->file_count; i++)
        total_text += text_bytes(&query->files[i]);
    const size_t scratch = calibration_memory(total_text);
    if (budget->reserve(budget->context, scratch, why)) return why->code;

    file_label labels[MAX_CALIBRATION_FILES];
    calibration set = {0};
    status outcome = STATUS_OK;
    for (int i = 0; i < query->file_count && !outcome; i++) {
        labels[i] = label_of(query, i);
        outcome = read_file(&set, labels[i].text, query->files[i].content, why);
    }
    if (!outcome) outcome = calibration_finish(&set, why);
    if (!outcome) outcome = camera_choose(&set, query, chosen, rig, why);
    chosen->file = NULL;
    calibration_free(&set);
    budget->release(budget->context, scratch);
    return outcome;
}
