#include "tests/support/cameras.h"

#include <stdlib.h>

#define HEADER(type, fortran, shape)                                                               \
    "{'descr': '" type "', 'fortran_order': " fortran ", 'shape': (" shape "), }"

static void free_files(const calibration_file *files, size_t count)
{
    for (size_t i = 0; i < count; i++)
        free((void *)files[i].content.data);
}

static void expect_entries(const lens_map *map, const map_entry *wanted)
{
    for (int i = 0; i < map->width * map->height; i++) {
        const map_entry entry = entry_of(map, i % map->width, i / map->width);
        ck_assert(entry.x == wanted[i].x && entry.y == wanted[i].y);
    }
}

START_TEST(each_layout_gives_the_same_entries)
{
    static const float by_rows[] = {1, 2, 3.5F, 4, 5, 6.25F, 7, 8, NAN, 10, 11, 1e30F};
    static const double by_columns[] = {1, 7, 3.5, NAN, 5, 11, 2, 8, 4, 10, 6.25, 1e30};
    static const map_entry wanted[] = {{32, 64},
                                       {112, 128},
                                       {160, 200},
                                       {224, 256},
                                       {MAP_NOWHERE, MAP_NOWHERE},
                                       {MAP_NOWHERE, MAP_NOWHERE}};
    const calibration_file file =
        _i ? npy_file(HEADER("<f8", "True", "2, 3, 2"), by_columns, sizeof by_columns)
           : npy_file(HEADER("<f4", "False", "2, 3, 2"), by_rows, sizeof by_rows);
    const camera_query query = query_for(&file, 1);
    const camera_view *view = view_of(&query);
    const lens_map *map = camera_view_map(view);
    ck_assert(map->width == 3 && map->height == 2);
    expect_entries(map, wanted);
    camera_view_release(view);
    free_files(&file, 1);
}
END_TEST

START_TEST(later_maps_sample_earlier_ones)
{
    static const float first[] = {10, 20, 14, 20, 10, 28, 18, 36};
    static const float second[] = {0.25F, 0.5F, 1, 1, 1.5F, 0};
    static const map_entry wanted[] = {{368, 800}, {576, 1152}, {MAP_NOWHERE, MAP_NOWHERE}};
    const calibration_file files[] = {
        npy_file(HEADER("<f4", "False", "2, 2, 2"), first, sizeof first),
        npy_file(HEADER("<f4", "False", "1, 3, 2"), second, sizeof second)};
    const camera_query query = query_for(files, 2);
    const camera_view *view = view_of(&query);
    ck_assert(camera_view_map(view)->width == 3 && camera_view_map(view)->height == 1);
    expect_entries(camera_view_map(view), wanted);
    camera_view_release(view);
    free_files(files, 2);
}
END_TEST

START_TEST(points_go_back_through_the_maps)
{
    const calibration_file files[] = {shifting_map(100, 80, (vec2){2.5, 1}),
                                      shifting_map(50, 40, (vec2){10, 20.25})};
    camera_query query = query_for(files, 2);
    query.points_only = true;
    const camera_view *view = view_of(&query);
    free_files(files, 2);
    ck_assert_ptr_null(camera_view_map(view));
    vec2 point;
    ck_assert(camera_view_undistort_point(view, (vec2){20, 30}, &point));
    ck_assert_double_lt(hypot(point.x - 7.5, point.y - 8.75), 1e-5);
    ck_assert(!camera_view_undistort_point(view, (vec2){5, 30}, &point));
    camera_view_release(view);
}
END_TEST

static const struct {
    const char *header, *expected;
} faults[] = {
    {HEADER("<i2", "False", "2, 2, 2"), "descr:<i2"},
    {HEADER(">f4", "False", "2, 2, 2"), "little-endian"},
    {HEADER("<f4", "False", "2, 4"), "(height, width, 2)"},
    {HEADER("<f4", "False", "2, 1, 4"), "(height, width, 2)"},
    {HEADER("<f4", "False", "0, 2, 2"), "(height, width, 2)"},
    {HEADER("<f4", "False", "-2, -2, 2"), "(height, width, 2)"},
    {HEADER("<f4", "False", "4294967298, 2, 2"), "(height, width, 2)"},
    {HEADER("<f8", "False", "16000000, 16000000, 2"), "map.npy is cut off"},
    {HEADER("<f4", "False", "2, 3, 2"), "needs 48 bytes"},
};

START_TEST(a_wrong_array_is_refused)
{
    const float numbers[8] = {0};
    calibration_file file = npy_file(faults[_i].header, numbers, sizeof numbers);
    const camera_query query = query_for(&file, 1);
    expect_camera_refusal(&query, STATUS_BAD_REQUEST, faults[_i].expected);
    file.content.size = 6 + 10 * (size_t)_i;
    expect_camera_refusal(&query, STATUS_BAD_REQUEST, "header is damaged");
    free_files(&file, 1);
}
END_TEST

START_TEST(maps_mix_with_nothing_else)
{
    const calibration_file map = shifting_map(4, 4, (vec2){0, 0});
    const calibration_file files[] = {
        text_file("a.yml", OPENCV_CAMERA), map, map, map, map, map, map, map, map, map,
        text_file("b.yml", OPENCV_CAMERA)};
    camera_query query = query_for(files, 2);
    expect_camera_refusal(&query, STATUS_BAD_REQUEST, "map.npy is a lookup map");
    query = query_for(files + 9, 2);
    expect_camera_refusal(&query, STATUS_BAD_REQUEST, "b.yml is not a .npy");
    query = query_for(files + 1, 9);
    expect_camera_refusal(&query, STATUS_TOO_LARGE, "at most 8");
    query.file_count = 2;
    query.side = RIG_LEFT;
    expect_camera_refusal(&query, STATUS_BAD_REQUEST, "left_map");
    free_files(&map, 1);
}
END_TEST

SUITE(lookup_map)
{
    TCase *tests = camera_case(suite, "maps");
    tcase_add_loop_test(tests, each_layout_gives_the_same_entries, 0, 2);
    tcase_add_test(tests, later_maps_sample_earlier_ones);
    tcase_add_test(tests, points_go_back_through_the_maps);
    tcase_add_loop_test(tests, a_wrong_array_is_refused, 0, ARRAY_LEN(faults));
    tcase_add_test(tests, maps_mix_with_nothing_else);
}
