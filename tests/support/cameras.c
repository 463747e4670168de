#include "tests/support/cameras.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

calibration_file text_file(const char *name, const char *text)
{
    return (calibration_file){name, {(const uint8_t *)text, strlen(text)}};
}

camera_query query_for(const calibration_file *files, int count)
{
    return (camera_query){
        .files = files, .file_count = count, .width = LENS_WIDTH, .height = LENS_HEIGHT};
}

calibration_file npy_file(const char *header, const void *numbers, size_t size)
{
    const int start = 128;
    char *bytes = malloc(start + size + 1);
    ck_assert_ptr_nonnull(bytes);
    (void)snprintf(bytes, start + 1, "\x93NUMPY\1%c%c%c%-117s\n", 0, start - 10, 0, header);
    memcpy(bytes + start, numbers, size);
    return (calibration_file){"map.npy", {(const uint8_t *)bytes, start + size}};
}

calibration_file shifting_map(int width, int height, vec2 shift)
{
    const size_t size = sizeof(float) * 2 * width * height;
    float *numbers = malloc(size);
    ck_assert_ptr_nonnull(numbers);
    for (int y = 0; y < height; y++) {
        for (int x = 0; x < width; x++) {
            numbers[2 * (y * width + x)] = (float)(x + shift.x);
            numbers[2 * (y * width + x) + 1] = (float)(y + shift.y);
        }
    }
    char header[118];
    (void)snprintf(header, sizeof header,
                   "{'descr': '<f4', 'fortran_order': False, 'shape': (%d, %d, 2), }", height,
                   width);
    const calibration_file file = npy_file(header, numbers, size);
    free(numbers);
    return file;
}

camera_cache *test_cameras;

void configure_test_cameras(const camera_cache_config *config)
{
    camera_cache_destroy(test_cameras);
    camera_cache_config named = *config;
    named.folder_name = "cameras";
    named.max_text.name = "max_text";
    problem why;
    ck_assert_msg(camera_cache_create(&named, &test_cameras, &why) == STATUS_OK, "%s", why.detail);
}

static void set_up(void)
{
    configure_test_cameras(&(camera_cache_config){.keep_bytes = 64 << 20});
}

static void tear_down(void)
{
    camera_cache_trim(test_cameras);
    ck_assert_uint_eq(camera_cache_count(test_cameras).bytes, 0);
    camera_cache_destroy(test_cameras);
    test_cameras = NULL;
}

TCase *camera_case(Suite *suite, const char *name)
{
    TCase *tests = suite_case(suite, name);
    tcase_add_checked_fixture(tests, set_up, tear_down);
    return tests;
}

const camera_view *view_of(const camera_query *query)
{
    const camera_view *view = NULL;
    problem why;
    ck_assert_msg(camera_cache_get(test_cameras, query, &view, &why) == STATUS_OK, "%s",
                  why.detail);
    return view;
}

void expect_camera_refusal(const camera_query *query, status code, const char *expected)
{
    const camera_view *view = NULL;
    problem why = {0};
    const status got = camera_cache_get(test_cameras, query, &view, &why);
    ck_assert_msg(got == code && why.code == code && !view && strstr(why.detail, expected),
                  "wanted status %d with '%s'; got %d with '%s'", code, expected, got, why.detail);
}

map_entry entry_of(const lens_map *map, int x, int y)
{
    const size_t at = (size_t)y * map->width + x;
    return map->offsets ? entry_from_offset(map->offsets[at], x, y) : map->entries[at];
}

int map_distance(const camera_view *a, const camera_view *b)
{
    const lens_map *first = camera_view_map(a);
    const lens_map *second = camera_view_map(b);
    ck_assert(first->width == second->width && first->height == second->height);
    int distance = 0;
    int lone = 0;
    for (int i = 0; i < first->width * first->height; i++) {
        const map_entry ours = entry_of(first, i % first->width, i / first->width);
        const map_entry theirs = entry_of(second, i % first->width, i / first->width);
        if ((ours.x == MAP_NOWHERE) != (theirs.x == MAP_NOWHERE))
            lone++;
        else
            distance = max_int(distance, max_int(abs(ours.x - theirs.x), abs(ours.y - theirs.y)));
    }
    camera_view_release(a);
    camera_view_release(b);
    return lone > 2 ? INT_MAX : distance;
}
