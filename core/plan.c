#include "core/plan.h"

enum {
    /* A corner may move by the radius, and its patch then reaches two pixels past the window. */
    SUBPIXEL_SUPPORT = 2 * SUBPIXEL_RADIUS + 2
};

/* How far from a corner its detection reads, the neighbours that it must beat included. */
static int detector_support(const options *settings)
{
    const int border = detector_of(settings)->border;
    const int score = border ? max_int(border, FAST_RADIUS + 1) : settings->block_size / 2 + 2;
    return max_int(score, settings->subpixel ? SUBPIXEL_SUPPORT : 0);
}

static fill_guard guard_fill(const lens_map *map, const level_plan *level, int depth, int support,
                             int upsample)
{
    if (!map || !map->clearance) return (fill_guard){0};
    /* Each resize, and upsampling too, spreads the fill by up to a pixel of its source. */
    const double spread = depth ? depth + 1 : 0;
    const double margin = ceil((support + spread) * level->scale / upsample) + (upsample - 1);
    return (fill_guard){
        .clearance = map->clearance,
        .step_x = ((uint64_t)map->width << 32) / (uint64_t)level->width,
        .step_y = ((uint64_t)map->height << 32) / (uint64_t)level->height,
        .map_width = map->width,
        .margin = (int)margin,
    };
}

/* Sizes and quotas, rounded exactly as OpenCV's ORB rounds them. */
static void plan_pyramid(plan *out, const options *settings)
{
    const int width = out->levels[0].width;
    const int height = out->levels[0].height;
    const float shrink = (float)(1 / (double)settings->scale_factor);
    float share =
        (float)settings->max_corners * (1 - shrink) / (1 - (float)pow(shrink, settings->levels));
    int remaining = settings->max_corners;
    for (int depth = 0; depth < settings->levels; depth++) {
        level_plan level = {.scale = (float)pow(settings->scale_factor, depth)};
        level.width = depth ? (int)rintf((float)width * (1 / level.scale)) : width;
        level.height = depth ? (int)rintf((float)height * (1 / level.scale)) : height;
        if (depth && min_int(level.width, level.height) <= 2 * detector_of(settings)->border) break;
        level.quota = depth + 1 < settings->levels ? (int)rintf(share) : max_int(remaining, 0);
        remaining -= level.quota;
        share *= shrink;
        out->levels[depth] = level;
        out->level_count = depth + 1;
    }
}

static void plan_ranking(plan *out, const options *settings)
{
    const double distance = settings->min_distance * settings->upsample;
    if (distance > 1) { /* distinct pixels are at least 1 apart */
        out->spacing_squared = (int)ceil(distance * distance);
        out->spacing = (int)ceil(distance);
    }
    out->grid_columns = settings->grid_columns;
    out->grid_rows = settings->grid_rows;
    const detector_traits *detector = detector_of(settings);
    out->shortlists = detector->rescores && !out->spacing && !out->grid_columns;

    const double unit = 1 / (1020.0 * settings->block_size);
    const double squared = unit * unit;
    if (detector->response == RESPONSE_MIN_EIGENVALUE) out->score_scale = (float)(squared / 2);
    if (detector->response == RESPONSE_HARRIS) out->score_scale = (float)(squared * squared);

    for (int i = 0; settings->subpixel && i < SUBPIXEL_SIDE; i++) {
        const float offset = (float)(i - SUBPIXEL_RADIUS) / SUBPIXEL_RADIUS;
        out->subpixel_weights[i] = (float)exp(-(double)(offset * offset));
    }
}

rect plan_roi(const options *settings, const image *prepared)
{
    const int factor = settings->upsample;
    rect roi = rect_inside_border(prepared->width / factor, prepared->height / factor, 0);
    if (settings->has_roi) roi = rect_intersection(roi, settings->roi);
    if (rect_is_empty(&roi)) return (rect){0};
    return (rect){roi.left * factor, roi.top * factor, roi.right * factor, roi.bottom * factor};
}

static plan plan_base(const options *settings, const image *prepared)
{
    return (plan){
        .upsample = settings->upsample,
        .level_count = 1,
        .levels = {{.width = prepared->width,
                    .height = prepared->height,
                    .scale = 1,
                    .quota = settings->max_corners}},
        .roi = plan_roi(settings, prepared),
        .score_scale = 1,
        .border = descriptor_of(settings)->border,
    };
}

static void plan_regions(plan *out, const lens_map *map, int border, int support)
{
    for (int depth = 0; depth < out->level_count; depth++) {
        level_plan *level = &out->levels[depth];
        level->allowed.bounds = rect_inside_border(level->width, level->height, border);
        level->allowed.fill = guard_fill(map, level, depth, support, out->upsample);
    }
}

plan plan_for_detection(const options *settings, const image *prepared, const lens_map *map,
                        bool has_mask)
{
    const detector_traits *detector = detector_of(settings);
    plan out = plan_base(settings, prepared);
    out.masked = has_mask || (detector->has_pyramid && settings->has_roi);
    if (detector->has_pyramid) plan_pyramid(&out, settings);
    plan_ranking(&out, settings);
    plan_regions(&out, map, max_int(out.border, detector->border),
                 max_int(out.border, detector_support(settings)));
    rect *bounds = &out.levels[0].allowed.bounds;
    *bounds = rect_intersection(*bounds, out.roi);
    return out;
}

plan plan_for_points(const options *settings, const image *prepared, const lens_map *map)
{
    plan out = plan_base(settings, prepared);
    plan_regions(&out, map, out.border, out.border);
    return out;
}
