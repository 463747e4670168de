#include "gpu/planning.h"
#include "gpu/sift.h"

enum {
    /* Only a fine, regular pattern has more points than this. */
    SPARE_POINTS = 1 << 15,
    PIXELS_PER_POINT = 32,
    POINTS_PER_GATHER_BLOCK = 4 * SIFT_GATHER_THREADS, /* of the room, which is mostly empty */
    ROW_ALIGNMENT = 32
};

static sift_record begin_record(struct batch *batch, const gpu_operands *on)
{
    const options *settings = on->self->describing.settings;
    const image *source = &on->inputs[0]->picture;
    const size_t capacity = (size_t)on->self->result.features.capacity;
    lens_map map;
    sift_record record = {
        .layout = plan_sift(settings, source, place_clearance(batch, on, &map)),
        .source = *source,
        .capacity = (int)capacity,
        .count = &on->report->corner_counts[on->index],
        .described = batch_scratch(batch, capacity * sizeof(sift_point)),
        .corners = batch_result(batch, capacity * sizeof(keypoint)),
        .descriptors = batch_result(batch, capacity * (size_t)settings->descriptor_bytes),
    };
    for (int index = 0; index < record.layout.octave_count; index++) {
        const int width = sift_octave_width(&record.layout, index);
        const int height = sift_octave_height(&record.layout, index);
        const size_t stride = round_up((size_t)width * sizeof(uint16_t), ROW_ALIGNMENT);
        const size_t bytes = SIFT_STORED_LEVELS * stride * (size_t)height;
        record.octaves[index] =
            (sift_planes){batch_scratch(batch, bytes), width, height, (int)stride};
    }
    return record;
}

static void plan_selection(struct batch *batch, const gpu_operands *on, sift_record *record)
{
    const sift_plan *layout = &record->layout;
    const size_t area = (size_t)layout->first_width * (size_t)layout->first_height;
    const size_t room = min_size(area, SPARE_POINTS + area / PIXELS_PER_POINT);
    const size_t quota = (size_t)layout->quota;
    const size_t ranked = layout->grid_columns ? room : min_size(room, quota);
    record->selection = (level_record){
        .state = batch_record(batch, NULL, sizeof(level_state)),
        .report = on->report,
        .response = RESPONSE_SIFT,
        .candidates = batch_scratch(batch, room * sizeof(uint64_t)),
        .candidate_capacity = (uint32_t)room,
        .quota = layout->quota,
        .chosen = batch_scratch(batch, ranked * sizeof(uint64_t)),
        .chosen_capacity = (int)ranked,
        .links = layout->grid_columns ? batch_scratch(batch, ranked * sizeof(uint32_t)) : NULL,
    };
    record->candidates = batch_scratch(batch, room * sizeof(sift_point));
    record->gather_blocks = divide_up((int)room, POINTS_PER_GATHER_BLOCK);
    record->chosen = batch_scratch(batch, quota * sizeof(sift_point));
    record->second_angles = batch_scratch(batch, quota * sizeof(int32_t));
}

static void queue_octaves(struct batch *batch, const sift_record *record,
                          const sift_record *in_table, bool detects)
{
    for (int index = 0; index < record->layout.octave_count; index++) {
        const octave_record octave = {in_table, index, sift_is_doubled(&record->layout),
                                      record->octaves[index], record->octaves[index + 1]};
        const void *tiled = batch_record(batch, &octave, sizeof octave);
        const int columns = divide_up(octave.planes.width, SIFT_TILE_WIDTH);
        batch_queue(batch, STAGE_SIFT_FIRST_OCTAVE + index, tiled, columns,
                    divide_up(octave.planes.height, SIFT_TILE_WIDTH));
        if (detects)
            batch_queue(batch, STAGE_SIFT_EXTREMA, tiled, columns,
                        divide_up(octave.planes.height - SIFT_BORDER, SIFT_EXTREMA_TILE_HEIGHT));
    }
}

static placement queue_patches(struct batch *batch, const gpu_operands *on,
                               const sift_record *record, const sift_record *in_table)
{
    const int groups = divide_up(record->capacity, SIFT_POINT_WARPS);
    batch_queue(batch, STAGE_SIFT_ANGLES, in_table, groups, 1);
    if (on->self->describing.settings->descriptor == DESCRIPTOR_SIFT)
        batch_queue(batch, STAGE_SIFT_DESCRIPTORS, in_table, groups, 1);
    return keep_features(
        batch, on,
        (device_features){record->count, record->corners, (const uint32_t *)record->descriptors});
}

placement plan_detect_sift(struct batch *batch, const gpu_operands *on)
{
    sift_record record = begin_record(batch, on);
    if (on->inputs[1]) record.mask = on->inputs[1]->picture;
    plan_selection(batch, on, &record);
    const sift_record *in_table = batch_record(batch, &record, sizeof record);
    queue_octaves(batch, &record, in_table, true);
    batch_queue(batch, STAGE_SELECT, &in_table->selection, 1, 1);
    if (record.layout.grid_columns) {
        batch_queue(batch, STAGE_SIFT_CELLS, in_table, record.gather_blocks, 1);
        batch_queue(batch, STAGE_GRID, &in_table->selection, 1, 1);
    }
    batch_queue(batch, STAGE_SIFT_GATHER, in_table, record.gather_blocks, 1);
    batch_queue(batch, STAGE_SIFT_KEYPOINTS, in_table,
                divide_up(record.capacity, SIFT_LIST_THREADS), 1);
    return queue_patches(batch, on, &record, in_table);
}

placement plan_describe_sift(struct batch *batch, const gpu_operands *on)
{
    const features *points = &on->self->result.features.found;
    sift_record record = begin_record(batch, on);
    record.points = batch_upload(batch, points->corners, (size_t)points->count * sizeof(keypoint));
    const sift_record *in_table = batch_record(batch, &record, sizeof record);
    queue_octaves(batch, &record, in_table, false);
    return queue_patches(batch, on, &record, in_table);
}
