/* The engine that suits the work: above all, whether that repays starting a GPU. The bytes are the
 * same either way, so a rough estimate will do: the costs below are of the order that
 * docs/benchmarks.md gives for one core. */
#include "codec/decode.h"
#include "command/worklist.h"
#include "core/threads.h"

#include <unistd.h>

static const double GPU_START_SECONDS = 1;

/* In nanoseconds. */
static const double DECODED_PIXEL = 6, SEARCHED_PIXEL = 3, SIFT_PIXEL = 60, TRACKED_POINT = 5000,
                    TRIED_DISPARITY = 0.8, COMPARED_BYTE = 0.02;

enum {
    MOST_SIFT_PIXELS = 6400 * 4800 / 4, /* beyond this, its first octave is no longer doubled */
    PREVIEW_CORNERS = 512,
    PROBED_ITEMS = 4
};

/* 0 for stored features, and for a file that will fail. */
static double pixels_of(const worklist *self, input_file file)
{
    const decode_settings any = {.channels = 1,
                                 .max_pixels = {self->given.engine.max_pixels, ""},
                                 .max_jpeg_scans = {DEFAULT_MAX_JPEG_SCANS, ""}};
    image_header header;
    problem ignored;
    if (input_map(&file, self->given.engine.max_body_bytes, &ignored) ||
        image_probe(file.content, &any, &header, NULL, &ignored))
        return 0;
    return (double)header.width * header.height;
}

/* The largest of a few images from all over the list stands for each of them. */
static double usual_pixels(const worklist *self)
{
    double most = 0;
    for (size_t i = 0; i < PROBED_ITEMS; i++) {
        const work_item *item = &self->items[i * (size_t)self->count / PROBED_ITEMS];
        if (i < (size_t)max_int(self->count, item->image_count))
            most = fmax(most, pixels_of(self, item->files[i % (size_t)item->image_count]));
    }
    return most;
}

static double image_cost(const options *settings, double pixels)
{
    const double searched = pixels * settings->upsample * settings->upsample;
    return pixels * DECODED_PIXEL + (settings->detector == DETECTOR_SIFT
                                         ? fmin(searched, MOST_SIFT_PIXELS) * SIFT_PIXEL
                                         : searched * SEARCHED_PIXEL);
}

static double matching_cost(const options *settings, double corners)
{
    return corners * corners * settings->descriptor_bytes * COMPARED_BYTE;
}

static double pairs_cost(const options *given, double images, bool are_stored)
{
    /* Stored features may be of any kind, and those that are worth storing are mostly SIFT's. */
    const options sift = options_for(DETECTOR_SIFT);
    const options *settings = are_stored ? &sift : given;
    const double all = images * (images - 1) / 2;
    const double each = matching_cost(settings, settings->max_corners);
    if (!given->neighbors) return all * each;
    return all * matching_cost(settings, PREVIEW_CORNERS) +
           fmin(all, images * given->neighbors) * each;
}

static double item_cost(const worklist *self)
{
    const options *settings = &self->settings;
    const double pixels = usual_pixels(self);
    const int images = self->items->image_count;
    const double finding = images * image_cost(settings, pixels);
    switch (self->given.command->kind) {
    case CALL_MATCH:
        return finding + matching_cost(settings, settings->max_corners);
    case CALL_PAIRS:
        return finding + pairs_cost(settings, images, pixels == 0);
    case CALL_TRACK: /* frames are decoded ahead, beside this */
        return pixels * SEARCHED_PIXEL + images * settings->max_corners * TRACKED_POINT;
    case CALL_DISPARITY:
        return finding + pixels * images / 2 * settings->disparities * TRIED_DISPARITY;
    default:
        return finding;
    }
}

/* A server's budget would refuse the result of a few hundred photos, and only once all the work was
 * done. The pool takes only what it uses, but its pinned part takes all, and so must not grow. */
static void widen_host_memory(engine_settings *chosen)
{
    const long pages = sysconf(_SC_PHYS_PAGES);
    const size_t half = pages > 0 ? (size_t)pages / 2 * (size_t)sysconf(_SC_PAGESIZE) : 0;
    if (half <= chosen->host_memory) return;
    if (!chosen->pinned_memory) chosen->pinned_memory = chosen->host_memory / 4;
    chosen->host_memory = half;
}

engine_settings worklist_engine_settings(const worklist *self)
{
    engine_settings chosen = self->given.engine;
    const bool is_one_task = self->count == 1 && self->given.command->kind != CALL_PAIRS;
    if (is_one_task) chosen.threads = 1;
    if (self->given.command->kind == CALL_PAIRS && !self->given.sets_host_memory)
        widen_host_memory(&chosen);
    if (!chosen.lanes && (is_one_task || self->is_sequence)) chosen.lanes = 1;
    if (chosen.backend != BACKEND_AUTO) return chosen;

    int cores = chosen.threads ? min_int(chosen.threads, usable_cores()) : usable_cores();
    if (self->given.command->kind != CALL_PAIRS) cores = min_int(cores, self->count);
    if (self->is_sequence) cores = 1;
    const double seconds = item_cost(self) * self->count / cores / (double)SECOND;
    if (seconds < GPU_START_SECONDS) chosen.backend = BACKEND_CPU;
    return chosen;
}
