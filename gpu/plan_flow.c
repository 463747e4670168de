#include "gpu/planning.h"

enum {
    /* Up to this many bytes of points go up with the table, which saves a copy. */
    MOST_TABLED_BYTES = 32 << 10
};

static void queue_halvings(struct batch *batch, const image *picture, const image *atlas,
                           const pyramid_shape *shape)
{
    for (int base = 0; base < max_int(shape->levels - 1, 1); base += PYRAMID_HALVINGS) {
        pyramid_record record = {
            .from = base ? atlas_level(atlas, shape, base) : *picture,
            .halvings = min_int(shape->levels - 1 - base, PYRAMID_HALVINGS),
            .margin = shape->margin,
        };
        for (int i = 0; i <= record.halvings; i++)
            record.levels[i] = atlas_level(atlas, shape, base + i);
        if (base) record.levels[0].pixels = NULL;
        batch_queue(batch, STAGE_FLOW_PYRAMID + base / PYRAMID_HALVINGS,
                    batch_record(batch, &record, sizeof record),
                    divide_up(record.from.width, PYRAMID_TILE_SIDE),
                    divide_up(record.from.height, PYRAMID_TILE_SIDE));
    }
}

placement plan_flow_pyramid(struct batch *batch, const gpu_operands *on)
{
    const pyramid_arguments *wanted = &on->self->pyramid;
    image atlas = on->self->result.picture;
    const size_t guard = ATLAS_GUARD_ROWS * (size_t)atlas.stride;
    const size_t bytes = image_bytes(&atlas) + 2 * guard;
    if (bytes > UINT32_MAX && !batch->used.overflow) batch->used.overflow = OVERFLOW_OTHER;
    const kept_buffer kept = batch_kept_buffer(
        batch, on->task_index, (cache_key){wanted->id, CACHED_PYRAMID}, bytes, wanted->is_last_use);
    if (batch->used.overflow) return (placement){0};
    atlas.pixels = kept.address + guard;
    if (kept.must_fill) {
        const image picture =
            on->inputs[0] ? on->inputs[0]->picture
                          : batch_copy_plane_in(batch, &wanted->twin, cudaMemcpyHostToDevice);
        queue_halvings(batch, &picture, &atlas, &wanted->shape);
    }
    return (placement){.picture = atlas};
}

static device_pyramid pyramid_on_device(const gpu_operands *on, int side)
{
    const image *atlas = &on->inputs[side]->picture;
    const pyramid_shape *shape = &on->self->inputs[side]->pyramid.shape;
    const image first = atlas_level(atlas, shape, 0);
    device_pyramid placed = {first.pixels, (int)first.stride, first.width, first.height, {0}};
    for (int level = 1; level < shape->levels; level++)
        placed.offsets[level] = (uint32_t)(atlas_level(atlas, shape, level).pixels - first.pixels);
    return placed;
}

static const void *place_rows(struct batch *batch, const void *rows, int count, size_t row_bytes)
{
    const size_t bytes = (size_t)count * row_bytes;
    if (!rows) return NULL;
    return bytes <= MOST_TABLED_BYTES ? batch_record(batch, rows, bytes)
                                      : batch_upload(batch, rows, bytes);
}

static void place_starts(struct batch *batch, const gpu_operands *on, track_record *record)
{
    const flow_starts *given = &on->self->flow.starts;
    const operation *source = on->self->inputs[2];
    const int capacity = on->self->result.tracks.capacity;
    record->guesses = place_rows(batch, given->guesses, capacity, sizeof *given->guesses);
    record->warps = place_rows(batch, given->warps, capacity, sizeof *given->warps);
    record->starts_are_tracks = source && source->kind == OPERATION_TRACK;
    if (record->starts_are_tracks) {
        record->count = on->inputs[2]->tracks.count;
        record->starts = on->inputs[2]->tracks.points;
        record->start_bytes = sizeof(tracked_point);
    } else if (source) {
        const placement *placed = on->inputs[2];
        const bool is_match = source->kind == OPERATION_MATCH;
        const device_features *corners = is_match ? &placed->matched[0] : &placed->found;
        record->count = corners->count;
        record->starts = corners->corners;
        record->start_bytes = sizeof(keypoint);
        record->matches = is_match ? placed->matches : NULL;
        record->partners = is_match ? placed->matched[1].corners : NULL;
    } else {
        record->count = batch_record(batch, &given->count, sizeof given->count);
        record->starts = place_rows(batch, given->points, capacity, sizeof *given->points);
        record->start_bytes = sizeof *given->points;
    }
}

typedef struct tracker_choice {
    stage runs_in;
    int lanes; /* for each point */
} tracker_choice;

static tracker_choice choose_tracker(const struct batch *batch, const operation *self)
{
    const int window = self->flow.rule.window;
    if (window > HUGE_WINDOW) return (tracker_choice){STAGE_TRACK_ANY, WARP};
    if (self->flow.starts.warps) return (tracker_choice){STAGE_TRACK_WARPED, WARP};
    if (window > LARGE_WINDOW) return (tracker_choice){STAGE_TRACK_HUGE, WARP};
    if (window > MEDIUM_WINDOW) return (tracker_choice){STAGE_TRACK_LARGE, WARP};
    if (window > SMALL_WINDOW) return (tracker_choice){STAGE_TRACK_MEDIUM, MEDIUM_WINDOW_LANES};
    const int64_t points = (int64_t)batch->offered_tasks * self->result.tracks.capacity;
    return points <= batch->resident_warps / 2
               ? (tracker_choice){STAGE_TRACK_SMALL_ALONE, WARP}
               : (tracker_choice){STAGE_TRACK_SMALL, SMALL_WINDOW_LANES};
}

placement plan_track(struct batch *batch, const gpu_operands *on)
{
    const int capacity = on->self->result.tracks.capacity;
    const tracker_choice tracker = choose_tracker(batch, on->self);
    const int tiles = divide_up(capacity, WARP / tracker.lanes);
    track_record record = {
        .pyramids = {pyramid_on_device(on, 0), pyramid_on_device(on, 1)},
        .rule = on->self->flow.rule,
        .tile_rows = tiles / UINT16_MAX + 1,
        .ends = batch_result(batch, (size_t)capacity * sizeof(tracked_point)),
    };
    record.rule.levels = track_levels(on->self);
    place_starts(batch, on, &record);
    batch_queue(batch, tracker.runs_in, batch_record(batch, &record, sizeof record),
                divide_up(tiles, record.tile_rows), record.tile_rows);
    return (placement){.tracks = {record.count, record.ends}};
}
