#include "camera/camera_view.h"

#include "camera/cache_internal.h"
#include "camera/camera_files.h"
#include "camera/lens_inverse.h"
#include "camera/map_build.h"
#include "camera/warp_inverse.h"
#include "core/cancel.h"

static status read_files(camera_view *view, const camera_query *query, const camera_budget *budget,
                         map_recipe *recipe, problem *why)
{
    if (camera_files_are_maps(query)) return camera_files_chain(query, &view->lookups, why);
    camera chosen;
    if (camera_files_choose(query, budget, &chosen, &view->rig, why)) return why->code;
    if (chosen.output_width) {
        recipe->width = chosen.output_width;
        recipe->height = chosen.output_height;
    }
    view->lens = lens_with_bounds(&chosen.lens);
    view->is_lens_assumed = chosen.is_lens_assumed;
    view->output = chosen.output;
    view->inverse_rotation = mat3_inverse(chosen.output.rotation);
    view->rectified = query->side != RIG_NEITHER;
    return STATUS_OK;
}

static source_pixel source_through_lens(const void *context, vec2 pixel)
{
    const camera_view *view = context;
    const vec2 plane = pinhole_plane(&view->output.sensor, pixel);
    return lens_project(&view->lens, mat3_apply(view->inverse_rotation, ray_through(plane)));
}

static vec2 look_up(const void *lookups, vec2 pixel)
{
    return lookup_chain_source(lookups, pixel);
}

static source_pixel source_through_lookups(const void *context, vec2 pixel)
{
    const camera_view *view = context;
    return (source_pixel){.at = lookup_chain_source(&view->lookups, pixel)};
}

static const lookup_map *last_lookup(const camera_view *view)
{
    return view->lookups.count ? &view->lookups.maps[view->lookups.count - 1] : NULL;
}

status camera_view_build(camera_view *view, const camera_query *query, const camera_budget *scratch,
                         const camera_budget *budget, problem *why)
{
    *view = (camera_view){0};
    map_recipe recipe = {.source_of = source_through_lens,
                         .context = view,
                         .width = query->width,
                         .height = query->height,
                         .source_width = query->width,
                         .source_height = query->height};
    if (read_files(view, query, scratch, &recipe, why)) return why->code;
    if (query->points_only) return STATUS_OK;

    const lookup_map *last = last_lookup(view);
    if (last) {
        recipe.source_of = source_through_lookups;
        recipe.width = last->width;
        recipe.height = last->height;
    }
    return lens_map_build(&recipe, budget, &view->map, why);
}

const lens_map *camera_view_map(const camera_view *view)
{
    return view->map.id ? &view->map : NULL;
}

const rectification *camera_view_rectification(const camera_view *view)
{
    return view->rectified ? &view->rig : NULL;
}

bool camera_view_assumes_lens(const camera_view *view)
{
    return view->is_lens_assumed;
}

bool camera_view_matrix(const camera_view *view, mat3 *out)
{
    const pinhole *ideal = &view->output.sensor;
    *out = (mat3){{{ideal->fx, ideal->skew, ideal->cx}, {0, ideal->fy, ideal->cy}, {0, 0, 1}}};
    return !last_lookup(view);
}

static vec2 output_pixel(const camera_view *view, vec3 ray)
{
    return pinhole_pixel(&view->output.sensor,
                         ray_on_plane(mat3_apply(view->output.rotation, ray)));
}

static bool is_usable(vec2 pixel)
{
    const double farthest = 1e9; /* a pixel beyond this is of no use, and may not fit a float */
    return fabs(pixel.x) < farthest && fabs(pixel.y) < farthest;
}

bool camera_view_undistort_point(const camera_view *view, vec2 raw, vec2 *out)
{
    const lookup_map *last = last_lookup(view);
    if (last) {
        const vec2 middle = {(last->width - 1) / 2.0, (last->height - 1) / 2.0};
        *out = warp_invert(look_up, &view->lookups, middle, raw);
    } else {
        *out = output_pixel(view, lens_unproject(&view->lens, raw));
    }
    return is_usable(*out);
}

static void undistort_group(const camera_view *view, vec2 points[LENS_GROUP])
{
    const bool has_lens = !last_lookup(view);
    vec3 rays[LENS_GROUP];
    if (has_lens) lens_unproject_group(&view->lens, points, rays);
    for (int i = 0; i < LENS_GROUP; i++) {
        if (has_lens)
            points[i] = output_pixel(view, rays[i]);
        else if (!isnan(points[i].x))
            (void)camera_view_undistort_point(view, points[i], &points[i]);
    }
}

void camera_view_undistort_rows(const camera_view *view, const float (*raw)[2], int count,
                                float (*out)[2])
{
    for (int first = 0; first < count && !cancelled(); first += LENS_GROUP) {
        const int size = min_int(count - first, LENS_GROUP);
        vec2 points[LENS_GROUP];
        for (int i = 0; i < LENS_GROUP; i++)
            points[i] = i < size ? (vec2){raw[first + i][0], raw[first + i][1]} : (vec2){NAN, NAN};
        undistort_group(view, points);
        for (int i = 0; i < size; i++) {
            out[first + i][0] = is_usable(points[i]) ? (float)points[i].x : NAN;
            out[first + i][1] = is_usable(points[i]) ? (float)points[i].y : NAN;
        }
    }
}
