/* The form, size and clearance of the maps that are built. */
#include "camera/map_build.h"
#include "tests/support/cameras.h"
#include "tests/support/random.h"

#include <stdlib.h>

static size_t reserved;

static status reserve(void *context, size_t bytes, problem *why)
{
    (void)context, (void)why;
    reserved += bytes;
    return STATUS_OK;
}

static void release(void *context, size_t bytes)
{
    (void)context;
    reserved -= bytes;
}

static const camera_budget budget = {reserve, release, NULL};

static lens_map map_of(const map_recipe *recipe)
{
    lens_map map;
    problem why;
    ck_assert_int_eq(lens_map_build(recipe, &budget, &map, &why), STATUS_OK);
    return map;
}

typedef struct source_table {
    source_pixel sources[40][40];
} source_table;

static source_pixel source_from_table(const void *context, vec2 pixel)
{
    return ((const source_table *)context)->sources[(int)pixel.y][(int)pixel.x];
}

static int distance_to_nearest(const rect *spots, int count, int x, int y)
{
    int nearest = UINT16_MAX;
    for (int i = 0; i < count; i++)
        nearest = min_int(nearest, max_int(abs(spots[i].left - x), abs(spots[i].top - y)));
    return nearest;
}

START_TEST(clearance_is_the_distance_to_the_nearest_fill_or_fold)
{
    static const vec2 inside[] = {{0, 0}, {9, 7}, {-0.01, 7.01}, {4.5, 3.25}};
    static const vec2 fill[] = {{-0.04, 1}, {9.04, 1},     {1, 7.04},
                                {NAN, 1},   {1, INFINITY}, {-1e300, 1}};
    rng random = {_i};
    source_table table;
    const map_recipe recipe = {source_from_table,           &table, rng_between(&random, 1, 40),
                               rng_between(&random, 1, 40), 10,     8};
    for (int i = 0; i < 40 * 40; i++)
        table.sources[i / 40][i % 40] = (source_pixel){.at = inside[i % ARRAY_LEN(inside)]};
    rect spots[5];
    const int count = _i % 6;
    for (int i = 0; i < count; i++) {
        spots[i].left = rng_between(&random, 0, recipe.width - 1);
        spots[i].top = rng_between(&random, 0, recipe.height - 1);
        source_pixel *spot = &table.sources[spots[i].top][spots[i].left];
        if (_i % 4 == 3)
            spot->is_folded = true;
        else
            spot->at = fill[rng_next(&random) % ARRAY_LEN(fill)];
    }
    const lens_map map = map_of(&recipe);
    ck_assert_int_eq(map.clearance != NULL, count > 0);
    for (int i = 0; map.clearance && i < map.width * map.height; i++)
        ck_assert_int_eq(map.clearance[i],
                         distance_to_nearest(spots, count, i % map.width, i / map.width));
    lens_map_free(&map, &budget);
}
END_TEST

static source_pixel fill_at_the_start(const void *context, vec2 pixel)
{
    (void)context;
    return (source_pixel){.at = {pixel.x == 0 ? -5 : 0, 0}};
}

START_TEST(clearance_saturates)
{
    const map_recipe recipe = {fill_at_the_start, NULL, 70000, 1, 1, 1};
    const lens_map map = map_of(&recipe);
    ck_assert_int_eq(map.clearance[65534], 65534);
    ck_assert_int_eq(map.clearance[69999], UINT16_MAX);
    lens_map_free(&map, &budget);
}
END_TEST

enum {
    SIDE = 1100
};

/* The identity, but for one pixel. */
static const struct odd_pixel {
    int x, y;
    map_entry entry;
    size_t pixel_bytes;
} odd_pixels[] = {
    {3, 5, {3 * MAP_ONE + INT16_MAX, 5 * MAP_ONE + INT16_MAX}, 4},
    {3, 5, {3 * MAP_ONE + INT16_MAX + 1, 0}, 8},
    {3, 5, {0, 5 * MAP_ONE + INT16_MAX + 1}, 8},
    {1090, 1090, {1090 * MAP_ONE - INT16_MAX, 1090 * MAP_ONE + INT16_MIN}, 4},
    {1090, 1090, {1090 * MAP_ONE + INT16_MIN, 1090 * MAP_ONE}, 8},
    {1090, 1090, {1090 * MAP_ONE, 1090 * MAP_ONE + INT16_MIN - 1}, 8},
    {1090, 1090, {MAP_NOWHERE, MAP_NOWHERE}, 6},
    {1090, 1090, {-1, -1}, 10},
    {0, 0, {-1, 0}, 6},
    {0, 0, {1090 * MAP_ONE, 0}, 8},
};

static map_entry wanted_entry(const struct odd_pixel *odd, int x, int y)
{
    return x == odd->x && y == odd->y ? odd->entry : (map_entry){MAP_ONE * x, MAP_ONE * y};
}

static source_pixel source_with_odd_pixel(const void *context, vec2 pixel)
{
    const map_entry entry = wanted_entry(context, (int)pixel.x, (int)pixel.y);
    return (source_pixel){.at = {(double)entry.x / MAP_ONE, (double)entry.y / MAP_ONE}};
}

START_TEST(a_map_takes_the_smallest_form_that_is_exact)
{
    const struct odd_pixel *odd = &odd_pixels[_i];
    const lens_map map = map_of(&(map_recipe){source_with_odd_pixel, odd, SIDE, SIDE, SIDE, SIDE});
    ck_assert_uint_eq(reserved / ((size_t)SIDE * SIDE), odd->pixel_bytes);
    ck_assert(!map.offsets != !map.entries);
    int wrong = 0;
    for (int y = 0; y < SIDE; y++) {
        for (int x = 0; x < SIDE; x++) {
            const map_entry got = entry_of(&map, x, y), wanted = wanted_entry(odd, x, y);
            wrong += got.x != wanted.x || got.y != wanted.y;
        }
    }
    ck_assert_int_eq(wrong, 0);
    lens_map_free(&map, &budget);
    ck_assert_uint_eq(reserved, 0);
}
END_TEST

START_TEST(sixteen_1080p_maps_with_fill_fit_256_mebibytes)
{
    const calibration_file file = text_file(NULL, "1 RADIAL 1920 1080 1000 960 540 0.2 0");
    const camera_view *view = view_of(&(camera_query){&file, 1, .width = 1920, .height = 1080});
    ck_assert_ptr_nonnull(camera_view_map(view)->clearance);
    ck_assert_uint_le(16 * camera_view_bytes(view), 256 << 20);
    camera_view_release(view);
}
END_TEST

SUITE(map_build)
{
    TCase *tests = camera_case(suite, "maps");
    tcase_add_loop_test(tests, clearance_is_the_distance_to_the_nearest_fill_or_fold, 0, 24);
    tcase_add_test(tests, clearance_saturates);
    tcase_add_loop_test(tests, a_map_takes_the_smallest_form_that_is_exact, 0,
                        ARRAY_LEN(odd_pixels));
    tcase_add_test(tests, sixteen_1080p_maps_with_fill_fit_256_mebibytes);
}
