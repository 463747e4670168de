#include "core/refill_math.h"
#include "gpu/planning.h"
#include "gpu/refill.h"

enum {
    /* Noise gives a candidate for about every twelfth pixel. Only ties give many more. */
    SPARE_CANDIDATES = 1 << 18,
    PIXELS_PER_CANDIDATE = 8,
    PIXELS_PER_AVOIDING_THREAD = 32,
    SHORTEST_STRIP = 12,
    LONGEST_STRIP = 64
};

static size_t area_of(const rect *bounds)
{
    if (rect_is_empty(bounds)) return 0;
    return (size_t)(bounds->right - bounds->left) * (size_t)(bounds->bottom - bounds->top);
}

/* Long strips repeat fewer rows, but a small batch needs short ones to fill the device. */
static int strip_rows(const struct batch *batch, const rect *bounds)
{
    const size_t rows = area_of(bounds) * (size_t)batch->offered_tasks /
                        ((size_t)batch->resident_warps * SCORE_TILE_WIDTH);
    const int longest = max_int((int)min_size(rows, LONGEST_STRIP), SHORTEST_STRIP);
    const int height = max_int(bounds->bottom - bounds->top, 1);
    return divide_up(height, SCORE_WARPS * divide_up(height, SCORE_WARPS * longest));
}

/* A table for lists of up to `count` points by place. */
static uint32_t *plan_buckets(struct batch *batch, size_t count, size_t area, int spacing_squared,
                              uint32_t *mask)
{
    const size_t cells = area / (4 * (size_t)spacing_squared);
    size_t buckets = 1;
    while (buckets < min_size(4 * count, 2 * cells))
        buckets *= 2;
    *mask = (uint32_t)buckets - 1;
    return batch_scratch(batch, buckets * sizeof(uint32_t));
}

static void plan_selection(struct batch *batch, const plan *shape, level_record *level)
{
    const size_t area = area_of(&level->allowed.bounds);
    const size_t capacity = min_size(area, SPARE_CANDIDATES + area / PIXELS_PER_CANDIDATE);
    const size_t chosen = shape->grid_columns ? capacity : min_size(capacity, (size_t)level->quota);
    level->candidates = batch_scratch(batch, capacity * sizeof *level->candidates);
    level->candidate_capacity = (uint32_t)capacity;
    level->chosen = batch_scratch(batch, chosen * sizeof *level->chosen);
    level->chosen_capacity = (int)chosen;
    if (shape->spacing || shape->grid_columns)
        level->links = batch_scratch(batch, chosen * sizeof *level->links);
    if (shape->spacing)
        level->buckets =
            plan_buckets(batch, chosen, area, shape->spacing_squared, &level->bucket_mask);
}

/* Of the tracks that a DETECT finds corners among. */
static size_t track_capacity(const gpu_operands *on)
{
    return on->inputs[2] ? (size_t)on->self->inputs[2]->result.tracks.capacity : 0;
}

static void plan_levels(struct batch *batch, const gpu_operands *on, const plan *shape,
                        level_record *levels)
{
    const options *settings = on->self->describing.settings;
    image pixels = on->inputs[0]->picture;
    image mask = shape->masked ? plan_mask(batch, on->inputs[1], shape) : (image){0};
    for (int depth = 0; depth < shape->level_count; depth++) {
        const level_plan *wanted = &shape->levels[depth];
        if (depth) pixels = plan_resize(batch, &pixels, wanted, depth, false);
        if (depth && shape->masked) mask = plan_resize(batch, &mask, wanted, depth, true);
        level_record *level = &levels[depth];
        *level = (level_record){
            .pixels = pixels,
            .allowed = {wanted->allowed.bounds, mask.pixels, mask.stride, wanted->allowed.fill},
            .scale = wanted->scale,
            .state = batch_record(batch, NULL, sizeof(level_state)),
            .report = on->report,
            .response = detector_of(settings)->response,
            .rescores = detector_of(settings)->rescores,
            .block_size = settings->block_size,
            .fast_threshold = settings->fast_threshold,
            .harris_k = settings->harris_k,
            .quality = settings->quality,
            .strip_rows = strip_rows(batch, &wanted->allowed.bounds),
            .quota = wanted->quota,
            .spacing = shape->spacing,
            .spacing_squared = shape->spacing_squared,
            .grid_columns = shape->grid_columns,
            .grid_rows = shape->grid_rows,
            .upsample = shape->upsample,
        };
        plan_selection(batch, shape, level);
        if (track_capacity(on) && shape->grid_columns)
            level->tracks_in_cells = batch_scratch(
                batch, (size_t)shape->grid_columns * (size_t)shape->grid_rows * sizeof(int));
        const int expected =
            shape->shortlists ? 3 * level->quota : (int)(level->candidate_capacity / 16);
        level->rescore_blocks = 1 + expected / RESCORE_THREADS;
    }
}

static void queue_gradient_scores(struct batch *batch, const level_record *level,
                                  const void *record, int width, int height)
{
    if (level->block_size != 3) {
        batch_queue(batch, STAGE_SCORE_ANY_BLOCK, record, divide_up(width, ANY_BLOCK_TILE_SIDE),
                    divide_up(height, ANY_BLOCK_TILE_SIDE));
        return;
    }
    const int columns = divide_up(width, SCORE_TILE_WIDTH);
    const int rows = divide_up(height, SCORE_WARPS * level->strip_rows);
    const region *allowed = &level->allowed;
    if (!allowed->mask) batch_queue(batch, STAGE_SCORE, record, columns, rows);
    if (allowed->mask || allowed->fill.clearance || nears_edge(&level->pixels, &allowed->bounds))
        batch_queue(batch, STAGE_SCORE_GUARDED, record, columns, rows);
}

static void queue_scores(struct batch *batch, const level_record *level, const void *record)
{
    const rect *bounds = &level->allowed.bounds;
    const int width = bounds->right - (bounds->left & ~3);
    const int height = bounds->bottom - bounds->top;
    switch (level->response) {
    case RESPONSE_MIN_EIGENVALUE:
    case RESPONSE_HARRIS:
        queue_gradient_scores(batch, level, record, width, height);
        break;
    case RESPONSE_FAST:
        batch_queue(batch, STAGE_FAST, record, divide_up(width, FAST_TILE_WIDTH),
                    divide_up(height, FAST_TILE_HEIGHT));
        break;
    case RESPONSE_SIFT: /* which has no such levels */
        break;
    }
}

static void queue_level(struct batch *batch, const plan *shape, const level_record *level,
                        const void *record)
{
    if (!level->quota || !level->candidate_capacity) return;
    queue_scores(batch, level, record);
    if (shape->shortlists) batch_queue(batch, STAGE_SHORTLIST, record, 1, 1);
    if (level->rescores) batch_queue(batch, STAGE_RESCORE, record, level->rescore_blocks, 1);
    batch_queue(batch, STAGE_SELECT, record, 1, 1);
    if (shape->grid_columns) batch_queue(batch, STAGE_GRID, record, 1, 1);
}

static void queue_avoiding(struct batch *batch, const gpu_operands *on, const level_record *level,
                           const level_record *in_table)
{
    const size_t tracks = track_capacity(on);
    if (!tracks || !level->candidate_capacity) return;
    const size_t area = image_area(&level->pixels);
    avoid_record record = {
        .level = in_table,
        .tracks = on->inputs[2]->tracks,
        .radius_squared = track_radius_squared(on->self->describing.settings),
        .links = batch_scratch(batch, tracks * sizeof(uint32_t)),
        .blocks = 1 + (int)min_size(area / PIXELS_PER_AVOIDING_THREAD / AVOID_THREADS, UINT8_MAX),
    };
    record.buckets = plan_buckets(batch, tracks, area, level->spacing_squared, &record.bucket_mask);
    const void *placed = batch_record(batch, &record, sizeof record);
    batch_queue(batch, STAGE_LIST_TRACKS, placed, 1, 1);
    batch_queue(batch, STAGE_AVOID_TRACKS, placed, record.blocks, 1);
}

const level_record *plan_levels_and_selection(struct batch *batch, const gpu_operands *on,
                                              const plan *shape)
{
    level_record levels[MAX_LEVELS];
    plan_levels(batch, on, shape, levels);
    const level_record *records =
        batch_record(batch, levels, (size_t)shape->level_count * sizeof *levels);
    for (int depth = 0; depth < shape->level_count; depth++) {
        queue_level(batch, shape, &levels[depth], &records[depth]);
        queue_avoiding(batch, on, &levels[depth], &records[depth]);
    }
    return records;
}

placement plan_thin(struct batch *batch, const gpu_operands *on)
{
    const thinning *rule = &on->self->thin;
    const size_t capacity = (size_t)on->self->result.tracks.capacity;
    thin_record record = {
        .kept = {.pixels = {.width = rule->width, .height = rule->height},
                 .chosen_capacity = (int)capacity,
                 .spacing = rule->spacing,
                 .spacing_squared = rule->squared},
        .from = on->inputs[0]->tracks,
        .to = batch_result(batch, capacity * sizeof(tracked_point)),
    };
    level_record *kept = &record.kept;
    kept->chosen = batch_scratch(batch, capacity * sizeof *kept->chosen);
    kept->links = batch_scratch(batch, capacity * sizeof *kept->links);
    kept->buckets =
        plan_buckets(batch, capacity, image_area(&kept->pixels), rule->squared, &kept->bucket_mask);
    batch_queue(batch, STAGE_THIN, batch_record(batch, &record, sizeof record), 1, 1);
    return (placement){.tracks = {record.from.count, record.to}};
}
