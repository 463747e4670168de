/* The operations from a prepared image to its features. */
#include "core/cancel.h"
#include "core/refill_math.h"
#include "cpu/brief.h"
#include "cpu/dense.h"
#include "cpu/fast.h"
#include "cpu/operations.h"
#include "cpu/pyramid.h"
#include "cpu/score.h"
#include "cpu/subpixel.h"

typedef struct detection {
    union {
        score_rows scores;
        fast_rows fast;
    } * rows;
    candidates pool;
    selection chosen;
    const track_buffer *tracks; /* to find corners among, or NULL */
} detection;

static detection detection_take(arena *scratch, const plan *layout)
{
    detection memory = {0};
    memory.rows = arena_take(scratch, 1, sizeof *memory.rows);
    memory.pool = candidates_take(scratch, layout);
    memory.chosen = selection_take(scratch, layout);
    return memory;
}

/* A guess at how far down the ranking the selection will go. Too few costs another pass. */
static size_t candidates_expected(const detection *memory, int quota)
{
    const plan *layout = memory->chosen.layout;
    if (layout->grid_columns || memory->tracks) return SIZE_MAX;
    return (size_t)quota * (layout->spacing ? 2 + (size_t)layout->spacing_squared / 12 : 1);
}

static void scan_level(detection *memory, const level_view *level, const options *settings)
{
    const detector_traits *detector = detector_of(settings);
    switch (detector->response) {
    case RESPONSE_MIN_EIGENVALUE:
    case RESPONSE_HARRIS:
        scan_scores(level, settings, &memory->rows->scores, &memory->pool);
        break;
    case RESPONSE_FAST:
        scan_fast(level, settings->fast_threshold,
                  detector->rescores ? RANK_BY_HARRIS : RANK_BY_FAST, &memory->rows->fast,
                  &memory->pool);
        break;
    case RESPONSE_SIFT: /* which has no such levels */
        break;
    }
}

/* False if they leave no room for a corner. */
static bool avoid_tracks(detection *memory, float radius_squared)
{
    const tracked_point *first = memory->tracks->points;
    const tracked_point *end = first + memory->tracks->count;
    int room = memory->chosen.quota;
    for (const tracked_point *track = first; track < end; track++)
        room -= !track->lost;
    for (const tracked_point *track = first; room > 0 && track < end && !cancelled(); track++)
        if (!track->lost) selection_avoid(&memory->chosen, track->x, track->y, radius_squared);
    return room > 0;
}

static void choose_corners(detection *memory, const level_view *level, const options *settings)
{
    selection *chosen = &memory->chosen;
    candidates *pool = &memory->pool;
    selection_start(chosen, level->grey.width, level->grey.height, level->quota);
    if (memory->tracks && !avoid_tracks(memory, track_radius_squared(settings))) return;
    if (chosen->layout->shortlists) {
        shortlist_fast(level, settings->fast_threshold, &memory->rows->fast, pool);
        candidates_offer(pool, chosen);
        return;
    }
    candidates_start(pool, candidates_expected(memory, level->quota));
    do {
        scan_level(memory, level, settings);
        candidates_offer(pool, chosen);
    } while (!selection_is_settled(chosen) && !cancelled() && candidates_resume(pool, chosen));
    selection_finish(chosen);
}

static float measure_angle(const level_view *level, int x, int y)
{
    const moments disc = level->kernels->orb_moments(level_pixel(level, x, y), level->grey.stride);
    return orb_angle(disc.x, disc.y);
}

static void describe(const level_view *level, const options *settings, int x, int y,
                     const features *set, int index)
{
    const ptrdiff_t offset = (ptrdiff_t)index * settings->descriptor_bytes;
    switch (settings->descriptor) {
    case DESCRIPTOR_BRIEF:
        describe_brief(level, x, y, settings->descriptor_bytes, set->descriptors + offset);
        break;
    case DESCRIPTOR_ORB:
        level->kernels->orb_describe(level_pixel(level, x, y), level->grey.stride,
                                     orb_steering(set->corners[index].angle),
                                     set->descriptors + offset);
        break;
    case DESCRIPTOR_SIFT:
    case DESCRIPTOR_NONE:
    case DESCRIPTOR_COUNT:
        break;
    }
}

static void append_corner(const pyramid *levels, const options *settings, uint64_t key,
                          features *out)
{
    const level_view *level = &levels->level;
    const plan *layout = levels->layout;
    const int x = (int)((uint32_t)key % (uint32_t)level->grey.width);
    const int y = (int)((uint32_t)key / (uint32_t)level->grey.width);
    const float scale = layout->levels[levels->depth].scale;
    const position at = settings->subpixel ? refine_corner(level, layout, settings->detector, x, y)
                                           : (position){(float)x * scale, (float)y * scale};
    out->corners[out->count] = (keypoint){
        .x = to_reply_frame(at.x, layout->upsample),
        .y = to_reply_frame(at.y, layout->upsample),
        .score = rank_key_score(key) * layout->score_scale,
        .angle = corners_are_oriented(settings) ? measure_angle(level, x, y) : 0,
        .level = (uint8_t)levels->depth,
    };
    describe(level, settings, x, y, out, out->count++);
}

void cpu_detect(const cpu_operands *on, arena *scratch)
{
    const options *settings = on->self->describing.settings;
    if (detector_of(settings)->response == RESPONSE_SIFT) {
        cpu_detect_sift(on, scratch);
        return;
    }
    plan layout = plan_for_detection(settings, &on->inputs[0], on->self->describing.map,
                                     on->self->inputs[1] != NULL);
    const operation *among = on->self->inputs[2];
    if (among) plan_among_tracks(&layout);
    pyramid levels = pyramid_take(scratch, &layout);
    detection memory = detection_take(scratch, &layout);
    if (!scratch->memory) return;

    memory.tracks = among ? &among->result.tracks : NULL;
    pyramid_start(&levels, on->kernels, &on->inputs[0], &on->inputs[1]);
    const level_view *level = &levels.level;
    features *out = &on->self->result.features.found;
    out->count = 0;
    do {
        if (level->quota == 0 || rect_is_empty(&level->allowed.bounds)) continue;
        choose_corners(&memory, level, settings);
        for (int i = 0; i < memory.chosen.count && out->count < settings->max_corners; i++) {
            if (cancelled()) return;
            append_corner(&levels, settings, memory.chosen.keys[i], out);
        }
    } while (out->count < settings->max_corners && !cancelled() && pyramid_descend(&levels));
}

/* The one level at which given points are described. */
static level_view level_for_points(const cpu_operands *on, const plan *layout)
{
    return (level_view){
        .kernels = on->kernels, .grey = on->inputs[0], .allowed = layout->levels[0].allowed};
}

void cpu_describe(const cpu_operands *on, arena *scratch)
{
    const options *settings = on->self->describing.settings;
    if (settings->descriptor == DESCRIPTOR_SIFT) {
        cpu_describe_sift(on, scratch);
        return;
    }
    if (!scratch->memory) return;
    const plan layout = plan_for_points(settings, &on->inputs[0], on->self->describing.map);
    const level_view level = level_for_points(on, &layout);
    const features *points = &on->self->result.features.found;
    const size_t bytes = (size_t)settings->descriptor_bytes;
    for (int i = 0; i < points->count && !cancelled(); i++) {
        keypoint *point = &points->corners[i];
        int x = 0;
        int y = 0;
        const bool found = locate_point(point, &layout.levels[0], settings->upsample,
                                        settings->descriptor, &x, &y);
        const bool measurable = found && descriptor_of(settings)->is_steered;
        if (isnan(point->angle)) point->angle = measurable ? measure_angle(&level, x, y) : 0;
        point->undescribed = !found;
        if (found)
            describe(&level, settings, x, y, points, i);
        else if (bytes)
            memset(points->descriptors + (size_t)i * bytes, 0, bytes);
    }
}

void cpu_describe_densely(const cpu_operands *on, arena *scratch)
{
    dense_tile *tile = arena_take(scratch, 1, sizeof *tile);
    if (!tile) return;
    const options *settings = on->self->describing.settings;
    const plan layout = plan_for_points(settings, &on->inputs[0], on->self->describing.map);
    const level_view level = level_for_points(on, &layout);
    describe_densely(&level, settings, tile, on->self->result.dense);
}
