/* The files that tasks read: their headers when a job is prepared, their pixels on a worker. */
#include "scheduler/state.h"

enum {
    PLANE_ALIGNMENT = 64,
    MAX_PLANES = 2 * MAX_TASK_INPUTS
};

typedef struct plane {
    const image_header *header;
    image *pixels;
    const jpeg_layout **layout; /* NULL for a mask */
    int input;
} plane;

static status probe(const job *self, span file, decode_settings settings, image_header *header,
                    jpeg_layout *layout, image *size, problem *why)
{
    const scheduler_config *config = &self->run->owner->config;
    settings.max_pixels = (named_limit){config->max_pixels, "--max-pixels"};
    settings.max_jpeg_scans = (named_limit){(size_t)config->max_scans, "--max-jpeg-scans"};
    if (image_probe(file, &settings, header, layout, why) != STATUS_OK) {
        *header = (image_header){0};
        return why->code;
    }
    *size = (image){.stride = (ptrdiff_t)header->width * settings.channels,
                    .width = header->width,
                    .height = header->height,
                    .channels = settings.channels};
    return STATUS_OK;
}

status job_attach_image(job *self, job_task *item, int input, span file, int channels, bool upright,
                        problem *why)
{
    jpeg_layout *layout = NULL;
    if (self->run->owner->config.device && channels == 1) {
        layout = job_alloc(self, sizeof *layout, why);
        if (!layout) return why->code;
    }
    image_header *header = &item->run->sources[input];
    task_input *target = &item->work.inputs[input];
    const decode_settings settings = {.channels = channels, .upright = upright};
    if (probe(self, file, settings, header, layout, &target->source, why) != STATUS_OK)
        return why->code;
    target->jpeg = header->has_layout ? layout : NULL;
    item->exif_orientation[input] = header->exif_orientation;
    return STATUS_OK;
}

status job_attach_mask(job *self, job_task *item, int input, span file, bool upright, problem *why)
{
    const decode_settings settings = {.channels = 1, .upright = upright, .as_mask = true};
    return probe(self, file, settings, &item->run->masks[input], NULL,
                 &item->work.inputs[input].mask, why);
}

/* The attached files, less those that a lane may decode unless `jpegs_too`. */
static int list_planes(job_task *item, bool jpegs_too, plane out[MAX_PLANES])
{
    int count = 0;
    for (int i = 0; i < item->work.input_count; i++) {
        task_input *input = &item->work.inputs[i];
        if (item->run->sources[i].file.data && (jpegs_too || !input->jpeg))
            out[count++] = (plane){&item->run->sources[i], &input->source, &input->jpeg, i};
        if (item->run->masks[i].file.data)
            out[count++] = (plane){&item->run->masks[i], &input->mask, NULL, i};
    }
    return count;
}

static size_t plane_bytes(const plane *entry)
{
    return round_up(image_area(entry->pixels) * (size_t)entry->pixels->channels, PLANE_ALIGNMENT);
}

int task_jpeg_count(const job_task *item)
{
    int count = 0;
    for (int i = 0; i < item->work.input_count; i++)
        count += item->work.inputs[i].jpeg != NULL;
    return count;
}

decoding_needs task_decoding_needs(job_task *item, bool jpegs_too)
{
    plane planes[MAX_PLANES];
    const int count = list_planes(item, jpegs_too, planes);
    decoding_needs needs = {0};
    for (int i = 0; i < count; i++) {
        needs.pixels += plane_bytes(&planes[i]);
        needs.decoder = max_size(needs.decoder, planes[i].header->working_bytes);
    }
    return needs;
}

status task_decode(job_task *item, bool jpegs_too, scheduler_counters *counters)
{
    plane planes[MAX_PLANES];
    const int count = list_planes(item, jpegs_too, planes);
    uint8_t *next = item->run->pixels.data;
    for (const plane *entry = planes; entry < planes + count; entry++) {
        if (entry->layout && (*entry->layout || !item->run->counted))
            counter_add(
                &counters->images[*entry->layout ? DECODED_AFTER_HANDBACK : DECODED_ON_HOST], 1);
        if (entry->layout) *entry->layout = NULL;
        entry->pixels->pixels = next;
        next += plane_bytes(entry);
        if (image_decode(entry->header, entry->pixels, &item->failure) == STATUS_OK) continue;
        item->failed_input = entry->input;
        item->failed_mask = !entry->layout;
        break;
    }
    item->run->counted = true;
    return item->failure.code;
}

void task_forget_pixels(job_task *item)
{
    plane planes[MAX_PLANES];
    const int count = list_planes(item, true, planes);
    for (int i = 0; i < count; i++)
        planes[i].pixels->pixels = NULL;
}
