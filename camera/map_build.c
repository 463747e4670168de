#include "camera/map_build.h"

#include "camera/cache_internal.h"
#include "core/cancel.h"

#include <stdatomic.h>

enum {
    RUN = 2048, /* pixels of a row between checks for cancellation; a row may have millions */
    PROBE_LINES = 9,
    PROBE_POINTS = 65
};

static size_t area_of(const map_recipe *recipe)
{
    return (size_t)recipe->width * (size_t)recipe->height;
}

size_t camera_map_least_bytes(int width, int height)
{
    return (size_t)width * (size_t)height * sizeof(map_offset);
}

/* All entries that read nothing are made the same, NaN and huge ones among them. */
static inline map_entry entry_for(const map_recipe *recipe, vec2 source)
{
    const int limit = INT32_MAX / MAP_ONE;
    const bool reads_something = source.x > -1 && source.x < min_int(recipe->source_width, limit) &&
                                 source.y > -1 && source.y < min_int(recipe->source_height, limit);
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
        int beside = UINT16_MAX, behind = UINT16_MAX, level = *swept;
        for (int x = 0; x < width; x++) {
            const int ahead = x + 1 < width ? swept[step * (x + 1)] : UINT16_MAX;
            const int nearest = min_int(min_int(min_int(behind, level), ahead), beside);
            behind = level;
            level = ahead;
            beside = min_int(row[step * x], nearest + 1);
            row[step * x] = (uint16_t)beside;
        }
    }
}

/* False if the offset would not give the entry back. */
static inline bool to_offset(map_entry entry, int x, int y, map_offset *out)
{
    if (entry.x == MAP_NOWHERE) {
        *out = (map_offset){OFFSET_NOWHERE, 0};
        return true;
    }
    const int64_t across = entry.x - (int64_t)MAP_ONE * x;
    const int64_t down = entry.y - (int64_t)MAP_ONE * y;
    *out = (map_offset){(int16_t)across, (int16_t)down};
    return across > OFFSET_NOWHERE && across <= INT16_MAX && down >= INT16_MIN && down <= INT16_MAX;
}

/* What a map needs beyond offsets. */
typedef struct map_form {
    bool entries, clearance;
} map_form;

static size_t bytes_per_pixel(map_form form)
{
    return (form.entries ? sizeof(map_entry) : sizeof(map_offset)) +
           (form.clearance ? sizeof(uint16_t) : 0);
}

static void probe(const map_recipe *recipe, int x, int y, map_form *form)
{
    const source_pixel source = recipe->source_of(recipe->context, (vec2){x, y});
    const map_entry entry = entry_for(recipe, source.at);
    map_offset offset;
    form->entries |= !to_offset(entry, x, y, &offset);
    form->clearance |= source.is_folded || is_fill(recipe, entry);
}

/* The place of point `index` of `count`, which are spread from the first pixel to the last. */
static int spread(int index, int count, int size)
{
    return (int)((int64_t)index * (size - 1) / (count - 1));
}

/* A few rows and columns, the edges among them, nearly always show all that a map needs. */
static map_form guess_form(const map_recipe *recipe)
{
    map_form form = {false, false};
    for (int line = 0; line < PROBE_LINES; line++) {
        const int x = spread(line, PROBE_LINES, recipe->width);
        const int y = spread(line, PROBE_LINES, recipe->height);
        for (int point = 0; point < PROBE_POINTS; point++) {
            probe(recipe, x, spread(point, PROBE_POINTS, recipe->height), &form);
            probe(recipe, spread(point, PROBE_POINTS, recipe->width), y, &form);
        }
    }
    return form;
}

/* A map being built, in one allocation. What its form lacks is NULL. */
typedef struct map_table {
    map_offset *offsets;
    map_entry *entries;
    uint16_t *clearance;
} map_table;

static map_table table_in(uint8_t *memory, size_t area, map_form form)
{
    const size_t start = area * bytes_per_pixel((map_form){form.entries, false});
    return (map_table){.offsets = form.entries ? NULL : (map_offset *)memory,
                       .entries = form.entries ? (map_entry *)memory : NULL,
                       .clearance = form.clearance ? (uint16_t *)(memory + start) : NULL};
}

/* Fills up to RUN pixels of row `y`. Returns what they need, as far as `table` lacks it. */
static map_form tabulate_run(map_recipe recipe, map_table table, int left, int y)
{
    const int right = left + min_int(recipe.width - left, RUN);
    size_t at = (size_t)y * (size_t)recipe.width + (size_t)left;
    for (int x = left; x < right; x++, at++) {
        const source_pixel source = recipe.source_of(recipe.context, (vec2){x, y});
        const map_entry entry = entry_for(&recipe, source.at);
        const bool is_unusable = source.is_folded || is_fill(&recipe, entry);
        if (!table.offsets)
            table.entries[at] = entry;
        else if (!to_offset(entry, x, y, &table.offsets[at]))
            return (map_form){.entries = true};
        if (table.clearance)
            table.clearance[at] = is_unusable ? 0 : UINT16_MAX;
        else if (is_unusable)
            return (map_form){.clearance = true};
    }
    return (map_form){false, false};
}

/* False if it was cancelled, or must start again in the raised `form`. */
static bool tabulate(const map_recipe *recipe, map_table table, map_form *form)
{
    for (int y = 0; y < recipe->height; y++) {
        for (int left = 0; left < recipe->width; left += RUN) {
            const map_form lacking = tabulate_run(*recipe, table, left, y);
            form->entries |= lacking.entries;
            form->clearance |= lacking.clearance;
            if (lacking.entries || lacking.clearance || cancelled()) return false;
        }
    }
    if (table.clearance) {
        sweep(table.clearance, recipe->width, recipe->height, 1);
        sweep(table.clearance + area_of(recipe) - 1, recipe->width, recipe->height, -1);
    }
    return !cancelled();
}

status lens_map_build(const map_recipe *recipe, const camera_budget *budget, lens_map *out,
                      problem *why)
{
    static atomic_uint_fast64_t last_id;
    *out = (lens_map){0};
    map_form form = guess_form(recipe);
    while (!check_cancelled(why)) {
        uint8_t *memory = camera_allocate(budget, area_of(recipe) * bytes_per_pixel(form), why);
        if (!memory) break;
        const map_table table = table_in(memory, area_of(recipe), form);
        if (tabulate(recipe, table, &form)) {
            *out = (lens_map){.id = atomic_fetch_add(&last_id, 1) + 1,
                              .width = recipe->width,
                              .height = recipe->height,
                              .entries = table.entries,
                              .clearance = table.clearance,
                              .offsets = table.offsets};
            return STATUS_OK;
        }
        camera_free(budget, memory);
    }
    return why->code;
}

void lens_map_free(const lens_map *map, const camera_budget *budget)
{
    camera_free(budget, map->offsets ? (const void *)map->offsets : map->entries);
}
