#include "core/task.h"

static operation *append(struct task *task, operation added)
{
    if (task->count == MAX_TASK_OPERATIONS) __builtin_trap(); /* no input decides the count */
    task->operations[task->count] = added;
    return &task->operations[task->count++];
}

static image shape_of(int width, int height, int channels)
{
    return (image){NULL, (ptrdiff_t)width * channels, width, height, channels};
}

static image shape_like(const image *other, int channels)
{
    return shape_of(other->width, other->height, channels);
}

operation *task_load_file(struct task *task, const struct image_header *file,
                          struct jpeg_layout *jpeg, image shape)
{
    return append(task, (operation){OPERATION_LOAD, .load = {.file = file, .jpeg = jpeg},
                                    .result.picture = shape_like(&shape, shape.channels)});
}

operation *task_load_pixels(struct task *task, image pixels, bool is_on_device)
{
    const load_arguments load = {.given = pixels,
                                 .is_on_device = is_on_device,
                                 .on_host = is_on_device ? (image){0} : pixels};
    return append(task, (operation){OPERATION_LOAD, .load = load,
                                    .result.picture = shape_like(&pixels, pixels.channels)});
}

operation *task_crop(struct task *task, const operation *from, rect area)
{
    const image shape =
        shape_of(area.right - area.left, area.bottom - area.top, from->result.picture.channels);
    return append(task, (operation){OPERATION_CROP, {from}, .area = area, .result.picture = shape});
}

operation *task_range(struct task *task, const operation *from, range_arguments how)
{
    const image *source = &from->result.picture;
    const image shape = shape_like(source, source->channels / how.sample_bytes);
    return append(task,
                  (operation){OPERATION_RANGE, {from}, .ranging = how, .result.picture = shape});
}

operation *task_unpack(struct task *task, const operation *from, unpack_arguments how, int channels)
{
    const image shape = shape_like(&from->result.picture, channels);
    return append(task,
                  (operation){OPERATION_UNPACK, {from}, .unpack = how, .result.picture = shape});
}

operation *task_filter(struct task *task, const operation *from, filter_kind filter, int channels)
{
    const image shape = shape_like(&from->result.picture, channels);
    return append(task,
                  (operation){OPERATION_FILTER, {from}, .filter = filter, .result.picture = shape});
}

operation *task_equalize(struct task *task, const operation *from, equalization how)
{
    const image shape = shape_like(&from->result.picture, 1);
    return append(
        task, (operation){OPERATION_EQUALIZE, {from}, .equalizing = how, .result.picture = shape});
}

operation *task_relight(struct task *task, const operation *colours, const operation *greys)
{
    const image shape = shape_like(&colours->result.picture, 3);
    return append(task, (operation){OPERATION_RELIGHT, {colours, greys}, .result.picture = shape});
}

operation *task_remap(struct task *task, const operation *from, const lens_map *map)
{
    const image shape = shape_of(map->width, map->height, from->result.picture.channels);
    return append(task, (operation){OPERATION_REMAP, {from}, .map = map, .result.picture = shape});
}

operation *task_upsample(struct task *task, const operation *from, bool nearest)
{
    const image *source = &from->result.picture;
    const image shape = shape_of(2 * source->width, 2 * source->height, source->channels);
    return append(
        task, (operation){OPERATION_UPSAMPLE, {from}, .nearest = nearest, .result.picture = shape});
}

static operation *filtered(struct task *task, operation *from, filter_kind filter, int channels)
{
    const bool changes =
        from->result.picture.channels == 3 && (channels == 1 || filter != FILTER_NONE);
    return changes ? task_filter(task, from, filter, channels) : from;
}

/* A colour picture takes its brightness from the grey one that a detector would see. */
static operation *equalized(struct task *task, operation *from, const options *settings,
                            int channels)
{
    operation *greys =
        task_equalize(task, filtered(task, from, settings->filter, 1), settings->equalize);
    if (channels == 1) return greys;
    return task_relight(task, filtered(task, from, settings->filter, channels), greys);
}

operation *task_prepare(struct task *task, operation *from, const options *settings,
                        const lens_map *map, int channels)
{
    from = settings->equalize.kind == EQUALIZE_NONE
               ? filtered(task, from, settings->filter, channels)
               : equalized(task, from, settings, channels);
    if (map) from = task_remap(task, from, map);
    return settings->upsample == 2 ? task_upsample(task, from, settings->nearest) : from;
}

operation *task_detect(struct task *task, const operation *prepared, const operation *mask,
                       feature_arguments how, features room)
{
    const feature_buffer buffer = {room, how.settings->max_corners, how.settings->descriptor_bytes,
                                   0, NULL};
    return append(task, (operation){OPERATION_DETECT,
                                    {prepared, mask},
                                    .describing = how,
                                    .result.features = buffer});
}

operation *task_describe(struct task *task, const operation *prepared, feature_arguments how,
                         features points)
{
    const feature_buffer buffer = {points, points.count, how.settings->descriptor_bytes, 0, NULL};
    return append(
        task,
        (operation){OPERATION_DESCRIBE, {prepared}, .describing = how, .result.features = buffer});
}

operation *task_recall(struct task *task, features stored, int descriptor_bytes, uint64_t id)
{
    const feature_buffer buffer = {stored, stored.count, descriptor_bytes, id, NULL};
    return append(task, (operation){OPERATION_RECALL, .result.features = buffer});
}

operation *task_describe_densely(struct task *task, const operation *prepared,
                                 feature_arguments how, uint8_t *room)
{
    operation *added = append(task, (operation){OPERATION_DENSE, {prepared}, .describing = how});
    added->result.dense = room;
    return added;
}

operation *task_match(struct task *task, const operation *a, const operation *b, matching rule,
                      match *room)
{
    return append(task, (operation){OPERATION_MATCH, {a, b}, .rule = rule, .result.matches = room});
}

operation *task_count_matches(struct task *task, const operation *a, const operation *b,
                              matching rule, uint16_t *room)
{
    operation *added = append(task, (operation){OPERATION_COUNT_MATCHES, {a, b}, .rule = rule});
    added->result.match_counts = room;
    return added;
}

static operation *append_pyramid(struct task *task, const operation *grey, pyramid_arguments how)
{
    const image atlas = atlas_shape(&how.shape);
    return append(task,
                  (operation){OPERATION_PYRAMID, {grey}, .pyramid = how, .result.picture = atlas});
}

operation *task_build_pyramid(struct task *task, const operation *grey, tracking rule, uint64_t id)
{
    const pyramid_shape shape = pyramid_shape_for(&grey->result.picture, rule);
    return append_pyramid(task, grey, (pyramid_arguments){.shape = shape, .id = id});
}

operation *task_recall_pyramid(struct task *task, image twin, tracking rule, uint64_t id,
                               bool is_last_use)
{
    const pyramid_shape shape = pyramid_shape_for(&twin, rule);
    return append_pyramid(task, NULL, (pyramid_arguments){shape, id, twin, is_last_use});
}

operation *task_track(struct task *task, const operation *from, const operation *to,
                      const operation *source, tracking rule, flow_starts starts,
                      tracked_point *room)
{
    int capacity = starts.count;
    if (source)
        capacity = source->kind == OPERATION_TRACK ? source->result.tracks.capacity
                                                   : start_corners(source)->capacity;
    return append(task, (operation){OPERATION_TRACK,
                                    {from, to, source},
                                    .flow = {rule, starts},
                                    .result.tracks = {room, 0, capacity}});
}

operation *task_thin(struct task *task, const operation *tracks, thinning rule, tracked_point *room)
{
    const track_buffer buffer = {room, 0, tracks->result.tracks.capacity};
    return append(task,
                  (operation){OPERATION_THIN, {tracks}, .thin = rule, .result.tracks = buffer});
}

operation *task_refill(struct task *task, const operation *prepared, const operation *mask,
                       const operation *tracks, feature_arguments how, features room)
{
    operation *added = task_detect(task, prepared, mask, how, room);
    added->inputs[2] = tracks;
    return added;
}

operation *task_disparity(struct task *task, const operation *left, const operation *right,
                          disparity_search search, float *room)
{
    operation *added =
        append(task, (operation){OPERATION_DISPARITY, {left, right}, .search = search});
    added->result.disparities = room;
    return added;
}
