#include "camera/camera_key.h"

#include "camera/camera_memory.h"
#include "camera/lookup_map.h"
#include "core/cancel.h"

#include <zlib.h>

enum {
    MAP_SAMPLES = 64,
    SAMPLE_BYTES = 64
};

static uLong digest_text(uLong digest, const char *text)
{
    return text ? crc32_z(digest, (const Bytef *)text, strlen(text) + 1) : digest;
}

static uLong digest_content(uLong digest, span content)
{
    const size_t step = content.size / MAP_SAMPLES;
    if (!content.size) return digest;
    if (!is_lookup_map(content) || step < SAMPLE_BYTES)
        return crc32_z(digest, content.data, content.size);
    for (size_t i = 0; i < MAP_SAMPLES; i++)
        digest = crc32_z(digest, content.data + i * step, SAMPLE_BYTES);
    return digest;
}

uint32_t camera_key_digest(const camera_query *request)
{
    const int numbers[] = {request->side, request->width, request->height, request->points_only};
    uLong digest = crc32_z(0, (const Bytef *)numbers, sizeof numbers);
    digest = digest_text(digest_text(digest, request->name), request->camera_id);
    for (int i = 0; !request->name && i < request->file_count; i++)
        digest = digest_content(digest, request->files[i].content);
    return (uint32_t)digest;
}

static bool same_text(const char *a, const char *b)
{
    return a && b ? strcmp(a, b) == 0 : a == b;
}

bool camera_same_slot(const camera_query *a, const camera_query *b)
{
    return a->side == b->side && a->width == b->width && a->height == b->height &&
           a->points_only == b->points_only && same_text(a->name, b->name) &&
           same_text(a->camera_id, b->camera_id);
}

bool camera_same_files(const camera_query *a, const camera_query *b)
{
    if (a->file_count != b->file_count) return false;
    for (int i = 0; i < a->file_count; i++) {
        const span ours = a->files[i].content;
        const span theirs = b->files[i].content;
        if (ours.size != theirs.size) return false;
        if (ours.size && memcmp(ours.data, theirs.data, ours.size) != 0) return false;
    }
    return true;
}

static size_t text_size(const char *text)
{
    return text ? strlen(text) + 1 : 0;
}

/* Returns the copy, or NULL for no bytes. */
static const void *append(uint8_t **end, const void *bytes, size_t size)
{
    if (!size) return NULL;
    uint8_t *copy = *end;
    for (size_t at = 0; at < size && !cancelled(); at += BYTES_PER_POLL)
        memcpy(copy + at, (const uint8_t *)bytes + at, min_size(size - at, BYTES_PER_POLL));
    *end += size;
    return copy;
}

camera_query *camera_key_copy(const camera_query *request, const camera_budget *budget,
                              problem *why)
{
    size_t size = sizeof *request + text_size(request->name) + text_size(request->camera_id);
    for (int i = 0; i < request->file_count; i++) {
        const calibration_file *file = &request->files[i];
        size += sizeof *file + text_size(file->name) + file->content.size;
    }
    camera_query *copy = camera_allocate(budget, size, why);
    if (!copy) return NULL;

    calibration_file *files = (calibration_file *)(copy + 1);
    uint8_t *end = (uint8_t *)(files + request->file_count);
    *copy = *request;
    copy->files = files;
    copy->admit = NULL;
    copy->context = NULL;
    copy->name = append(&end, request->name, text_size(request->name));
    copy->camera_id = append(&end, request->camera_id, text_size(request->camera_id));
    for (int i = 0; i < request->file_count; i++) {
        files[i] = request->files[i];
        files[i].name = append(&end, files[i].name, text_size(files[i].name));
        files[i].content.data = append(&end, files[i].content.data, files[i].content.size);
    }
    if (!check_cancelled(why)) return copy;
    camera_free(budget, copy);
    return NULL;
}
