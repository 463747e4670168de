#include "camera/map_build.h"

#include "core/cancel.h"

#include <stdatomic.h>

static size_t area_of(const map_recipe *recipe)
{
    return (size_t)recipe->width * (size_t)recipe->height;
}

size_t lens_map_bytes(const map_recipe *recipe)
{
    return area_of(recipe) * (sizeof(map_entry) + sizeof(uint16_t));
}

/* All entries that read nothing are made the same, NaN and huge ones among them. */
static map_entry to_entry(const map_recipe *recipe, vec2 source)
{
    const double limit = INT32_MAX / MAP_ONE;
    const bool reads_something = source.x > -1 && source.x < recipe->source_width &&
                                 source.y > -1 && source.y < recipe->source_height &&
                                 source.x < limit && source.y < limit;
    if (!reads_something) return (map_entry){MAP_NOWHERE, MAP_NOWHERE};
    return (map_entry){(int32_t)lrint(MAP_ONE * source.x), (int32_t)lrint(MAP_ONE * source.y)};
}

static bool is_fill(const map_recipe *recipe, map_entry entry)
{
    return entry.x < 0 || entry.x > (int64_t)MAP_ONE * (recipe->source_width - 1) || entry.y < 0 ||
           entry.y > (int64_t)MAP_ONE * (recipe->source_height - 1);
}

/* Lowers each distance to one more than that of the four neighbours already swept. `step` is 1 for
 * a sweep from the top left and -1 from the bottom right. The two together give exact Chebyshev
 * distances (Rosenfeld and Pfaltz, 1966). */
static void sweep(uint16_t *start, int width, int height, ptrdiff_t step)
{
    for (int y = 0; y < height && !cancelled(); y++) {
        uint16_t *row = start + step * y * width;
        const uint16_t *swept = y ? row - step * width : row;
        int beside = UINT16_MAX;
        for (int x = 0; x < width; x++) {
            const int diagonal =
                min_int(swept[step * max_int(x - 1, 0)], swept[step * min_int(x + 1, width - 1)]);
            const int nearest = min_int(min_int(swept[step * x], diagonal), beside);
            beside = min_int(row[step * x], nearest + 1);
            row[step * x] = (uint16_t)beside;
        }
    }
}

lens_map lens_map_build(const map_recipe *recipe, void *memory)
{
    static atomic_uint_fast64_t last_id;
    const size_t area = area_of(recipe);
    map_entry *entries = memory;
    uint16_t *clearance = (uint16_t *)(entries + area);
    bool any_fill = false;
    size_t at = 0;
    for (int y = 0; y < recipe->height && !cancelled(); y++) {
        for (int x = 0; x < recipe->width; x++, at++) {
            entries[at] = to_entry(recipe, recipe->source_of(recipe->context, (vec2){x, y}));
            const bool fill = is_fill(recipe, entries[at]);
            clearance[at] = fill ? 0 : UINT16_MAX;
            any_fill |= fill;
        }
    }
    if (any_fill) {
        sweep(clearance, recipe->width, recipe->height, 1);
        sweep(clearance + area - 1, recipe->width, recipe->height, -1);
    }
    return (lens_map){.id = atomic_fetch_add(&last_id, 1) + 1,
                      .width = recipe->width,
                      .height = recipe->height,
                      .entries = entries,
                      .clearance = any_fill ? clearance : NULL};
}
