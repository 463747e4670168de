#include "core/refill_math.h"
#include "gpu/dense.h"
#include "gpu/describe.h"
#include "gpu/feature_text.h"
#include "gpu/planning.h"

const lens_map *place_clearance(struct batch *batch, const gpu_operands *on, lens_map *out)
{
    const lens_map *map = on->self->describing.map;
    if (!map || !map->clearance) return NULL;
    const size_t bytes = (size_t)map->width * (size_t)map->height * sizeof *map->clearance;
    *out = (lens_map){.width = map->width, .height = map->height};
    out->clearance =
        batch_upload_once(batch, (cache_key){map->id, CACHED_CLEARANCE}, map->clearance, bytes);
    return out;
}

/* The text's size is not known before the batch ends, so all of its room comes down. */
static const int *queue_text(struct batch *batch, const feature_buffer *wanted,
                             device_features found)
{
    const feature_text *text = wanted->text;
    const feature_text_record record = {
        .found = found,
        .descriptor_bytes = wanted->descriptor_bytes,
        .fields = text->fields,
        .room = text->room,
        .text = batch_scratch(batch, (size_t)text->room),
        .size = batch_result(batch, sizeof(int)),
    };
    batch_queue(batch, STAGE_FEATURE_TEXT, batch_record(batch, &record, sizeof record), 1, 1);
    batch_download(batch, text->start, record.text, (size_t)text->room);
    return record.size;
}

placement keep_features(struct batch *batch, const gpu_operands *on, device_features found)
{
    const feature_buffer *wanted = &on->self->result.features;
    const size_t capacity = (size_t)wanted->capacity;
    batch_keep(batch, on->task_index, (cache_key){wanted->id, CACHED_CORNERS}, found.corners,
               capacity * sizeof(keypoint));
    batch_keep(batch, on->task_index, (cache_key){wanted->id, CACHED_DESCRIPTORS},
               found.descriptors, capacity * (size_t)wanted->descriptor_bytes);
    return (placement){.found = found,
                       .text_size = wanted->text ? queue_text(batch, wanted, found) : NULL};
}

static plan shape_for_points(struct batch *batch, const gpu_operands *on)
{
    lens_map map;
    return plan_for_points(on->self->describing.settings, &on->inputs[0]->picture,
                           place_clearance(batch, on, &map));
}

static describe_record begin_record(struct batch *batch, const gpu_operands *on, const plan *shape)
{
    const options *settings = on->self->describing.settings;
    const size_t capacity = (size_t)on->self->result.features.capacity;
    describe_record record = {
        .level_count = shape->level_count,
        .upsample = shape->upsample,
        .base = shape->levels[0],
        .capacity = (int)capacity,
        .score_scale = shape->score_scale,
        .descriptor = settings->descriptor,
        .descriptor_bytes = settings->descriptor_bytes,
        .count = &on->report->corner_counts[on->index],
        .sites = batch_scratch(batch, capacity * sizeof(site)),
        .corners = batch_result(batch, capacity * sizeof(keypoint)),
        .descriptors = batch_result(batch, capacity * (size_t)settings->descriptor_bytes),
    };
    memcpy(record.subpixel_weights, shape->subpixel_weights, sizeof record.subpixel_weights);
    return record;
}

static void queue_descriptors(struct batch *batch, const describe_record *record,
                              const void *in_table, int groups)
{
    /* ORB's stage also measures the angles of corners that it does not describe. */
    bool runs_orb = record->has_angles;
    switch (record->descriptor) {
    case DESCRIPTOR_BRIEF:
        batch_queue(batch, STAGE_BRIEF, in_table, groups, 1);
        break;
    case DESCRIPTOR_ORB:
        runs_orb = true;
        break;
    case DESCRIPTOR_SIFT:
    case DESCRIPTOR_NONE:
    case DESCRIPTOR_COUNT:
        break;
    }
    if (runs_orb) batch_queue(batch, STAGE_ORB, in_table, groups, 1);
}

static placement queue_description(struct batch *batch, const gpu_operands *on,
                                   const describe_record *record, bool follows_gradients)
{
    const void *in_table = batch_record(batch, record, sizeof *record);
    const int groups = divide_up(record->capacity, CORNER_WARPS);
    batch_queue(batch, STAGE_KEYPOINTS, in_table, divide_up(record->capacity, KEYPOINT_THREADS), 1);
    if (follows_gradients) batch_queue(batch, STAGE_SUBPIXEL, in_table, groups, 1);
    queue_descriptors(batch, record, in_table, groups);
    return keep_features(batch, on,
                         (device_features){record->count, record->corners, record->descriptors});
}

placement plan_detect(struct batch *batch, const gpu_operands *on)
{
    const options *settings = on->self->describing.settings;
    if (detector_of(settings)->response == RESPONSE_SIFT) return plan_detect_sift(batch, on);
    lens_map map;
    plan shape = plan_for_detection(settings, &on->inputs[0]->picture,
                                    place_clearance(batch, on, &map), on->inputs[1] != NULL);
    if (on->inputs[2]) plan_among_tracks(&shape);
    describe_record record = begin_record(batch, on, &shape);
    record.fits_parabola = settings->subpixel && detector_of(settings)->response == RESPONSE_FAST;
    record.has_angles = corners_are_oriented(settings);
    record.levels = plan_levels_and_selection(batch, on, &shape);
    return queue_description(batch, on, &record, settings->subpixel && !record.fits_parabola);
}

placement plan_describe(struct batch *batch, const gpu_operands *on)
{
    if (on->self->describing.settings->descriptor == DESCRIPTOR_SIFT)
        return plan_describe_sift(batch, on);
    const plan shape = shape_for_points(batch, on);
    const features *points = &on->self->result.features.found;
    const level_record base = {.pixels = on->inputs[0]->picture};
    describe_record record = begin_record(batch, on, &shape);
    record.levels = batch_record(batch, &base, sizeof base);
    record.points = batch_upload(batch, points->corners, (size_t)points->count * sizeof(keypoint));
    return queue_description(batch, on, &record, false);
}

placement plan_dense(struct batch *batch, const gpu_operands *on)
{
    const options *settings = on->self->describing.settings;
    const image *pixels = &on->inputs[0]->picture;
    const int width = pixels->width;
    const int height = pixels->height;
    const size_t bytes = dense_bytes(width, height, settings);
    const dense_record record = {
        .pixels = *pixels,
        .sums = batch_plane(batch, width, height, sizeof(uint16_t)),
        .allowed = shape_for_points(batch, on).levels[0].allowed,
        .stride = settings->dense_stride,
        .descriptor_bytes = settings->descriptor_bytes,
        .descriptors = batch_scratch(batch, bytes),
    };
    const void *in_table = batch_record(batch, &record, sizeof record);
    batch_queue(batch, STAGE_BOX_SUMS, in_table, divide_up(width, BOX_TILE_WIDTH),
                divide_up(height, BOX_TILE_HEIGHT));
    batch_queue(batch, STAGE_DENSE, in_table, divide_up(width, DENSE_TILE_WIDTH),
                divide_up(height, DENSE_TILE_HEIGHT));
    batch_download(batch, on->self->result.dense, record.descriptors, bytes);
    return (placement){0};
}
