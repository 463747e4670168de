/* Calibration files and lookup maps, through to maps and points. A form feed starts
 * another file. */
#include "camera/camera_cache.h"

#include <stdlib.h>

static void require(bool holds)
{
    if (!holds) abort();
}

static void check_view(const camera_view *view)
{
    const lens_map *map = camera_view_map(view);
    const rectification *rig = camera_view_rectification(view);
    vec2 point;
    for (int i = 0; map && i < map->width * map->height; i++) {
        if (map->offsets ? map->offsets[i].x == OFFSET_NOWHERE : map->entries[i].x == MAP_NOWHERE)
            require(map->clearance && map->clearance[i] == 0);
    }
    if (!map && camera_view_undistort_point(view, (vec2){3, 2}, &point))
        require(isfinite(point.x) && isfinite(point.y));
    for (int i = 0; rig && i < 16; i++)
        require(isfinite(rig->reprojection[i / 4][i % 4]));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const uint8_t *cut = size ? memchr(data, '\f', size) : NULL;
    const size_t first = cut ? (size_t)(cut - data) : size;
    calibration_file files[2] = {{NULL, {data, first}}};
    if (cut) files[1].content = (span){cut + 1, size - first - 1};
    const camera_query choices[] = {{.side = RIG_NEITHER},
                                    {.side = RIG_RIGHT},
                                    {.camera_id = "1"},
                                    {.camera_id = "cam2,cam0", .side = RIG_LEFT}};

    camera_cache *cache = NULL;
    problem why;
    require(
        !camera_cache_create(&(camera_cache_config){.max_text.name = "max_text"}, &cache, &why));
    for (size_t i = 0; i < ARRAY_LEN(choices); i++) {
        camera_query query = choices[i];
        query.files = files;
        query.file_count = cut ? 2 : 1;
        query.width = 8;
        query.height = 6;
        query.points_only = size % 2;
        const camera_view *view = NULL;
        const status outcome = camera_cache_get(cache, &query, &view, &why);
        require(outcome ? !view && why.code == outcome && why.detail[0] : view != NULL);
        if (view) check_view(view);
        camera_view_release(view);
    }
    require(camera_cache_count(cache).bytes == 0);
    camera_cache_destroy(cache);
    return 0;
}
