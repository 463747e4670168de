#include "camera/camera_view.h"

#include "camera/cache_internal.h"
#include "camera/camera_files.h"
#include "camera/map_build.h"

static status read_files(camera_view *view, const camera_query *query, const camera_budget *budget,
                         problem *why)
{
    if (camera_files_are_maps(query)) return camera_files_chain(query, &view->lookups, why);
    camera chosen;
    if (camera_files_choose(query, budget, &chosen, &view->rig, why)) return why->code;
    view->lens = chosen.lens;
    view->valid_radius = query->points_only ? lens_valid_radius(&chosen.lens) : 0;
    view->output = chosen.output;
    view->inverse_rotation = mat3_inverse(chosen.output.rotation);
    view->rectified = query->side != RIG_NEITHER;
    return STATUS_OK;
}

static vec2 source_through_lens(const void *context, vec2 pixel)
{
    const camera_view *view = context;
    const vec2 plane = pinhole_plane(&view->output.sensor, pixel);
    return lens_project(&view->lens, rotate_on_plane(&view->inverse_rotation, plane));
}

static vec2 source_through_lookups(const void *context, vec2 pixel)
{
    const camera_view *view = context;
    return lookup_chain_source(&view->lookups, pixel);
}

static const lookup_map *last_lookup(const camera_view *view)
{
    return view->lookups.count ? &view->lookups.maps[view->lookups.count - 1] : NULL;
}

status camera_view_build(camera_view *view, const camera_query *query, const camera_budget *scratch,
                         const camera_budget *budget, problem *why)
{
    *view = (camera_view){0};
    if (read_files(view, query, scratch, why)) return why->code;
    if (query->points_only) return STATUS_OK;

    const lookup_map *last = last_lookup(view);
    const map_recipe recipe = {.source_of = last ? source_through_lookups : source_through_lens,
                               .context = view,
                               .width = last ? last->width : query->width,
                               .height = last ? last->height : query->height,
                               .source_width = query->width,
                               .source_height = query->height};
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

bool camera_view_matrix(const camera_view *view, mat3 *out)
{
    const pinhole *ideal = &view->output.sensor;
    *out = (mat3){{{ideal->fx, ideal->skew, ideal->cx}, {0, ideal->fy, ideal->cy}, {0, 0, 1}}};
    return !last_lookup(view);
}

bool camera_view_undistort_point(const camera_view *view, vec2 raw, vec2 *out)
{
    const double farthest = 1e9; /* a pixel beyond this is of no use, and may not fit a float */
    const lookup_map *last = last_lookup(view);
    if (last) {
        const vec2 middle = {(last->width - 1) / 2.0, (last->height - 1) / 2.0};
        *out = warp_invert(source_through_lookups, view, middle, raw);
    } else {
        const vec2 plane = lens_unproject(&view->lens, view->valid_radius, raw);
        *out = pinhole_pixel(&view->output.sensor, rotate_on_plane(&view->output.rotation, plane));
    }
    return fabs(out->x) < farthest && fabs(out->y) < farthest;
}
