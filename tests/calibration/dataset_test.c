/* Rigs that come rectified, in the files of KITTI and Middlebury or as two projections. */
#include "tests/support/cameras.h"

#include <ctype.h>

#define LEFT_P "100 0 80 0 0 100 60 0 0 0 1 0"
#define RIGHT_P "1.0e+02 0 8.0E1 -5.0e+01 0. +100 60 -0 0 0 1.000 0"
#define UNTURNED "1 0 0 0 1 0 0 0 1"
#define ODOMETRY "P0: " LEFT_P "\nP1: " RIGHT_P "\n"
#define MIDDLEBURY(right_matrix, rest)                                                             \
    "cam0=[100 0 80; 0 100 60; 0 0 1]\ncam1=[" right_matrix "]\nwidth=160\nheight=120\n" rest
#define SAME_MATRIX "100 0 80; 0 100 60; 0 0 1"
#define RAW_CAMERA(n, shift, projection)                                                           \
    "S_0" n ": 2.0e+02 1.5e+02\nK_0" n ": 130 0 101 0 131 74 0 0 1\nD_0" n ": -0.2 0.05 0 0 0\n"   \
    "R_0" n ": " UNTURNED "\nT_0" n ": " shift " 0 0\nS_rect_0" n ": 1.6e+02 1.2e+02\n"            \
    "R_rect_0" n ": 0.96 0 0.28 0 1 0 -0.28 0 0.96\nP_rect_0" n ": " projection "\n"
#define RAW_RIG                                                                                    \
    "calib_time: 09-Jan-2012 13:57:47\ncorner_dist: 9.95e-02\n" RAW_CAMERA("0", "0", LEFT_P)       \
        RAW_CAMERA("1", "-0.5", RIGHT_P)

static camera_query right_eye(const calibration_file *file, const char *camera_id)
{
    camera_query query = query_for(file, 1);
    query.camera_id = camera_id;
    query.side = RIG_RIGHT;
    return query;
}

static const struct {
    const char *text, *camera_id;
} one_rig[] = {
    {ODOMETRY, NULL},
    {ODOMETRY "P2: " LEFT_P "\nP3: " LEFT_P "\nTr: 0 -1 0 0 0 0 -1 0 1 0 0 0\n", "cam0,cam1"},
    {"P0: " RIGHT_P "\nP1: " RIGHT_P "\nP2: " LEFT_P "\nP3: " RIGHT_P "\nR_rect " UNTURNED,
     "cam2, CAM3"},
    {"P2:\t" LEFT_P " # grey\n\n  P3: " RIGHT_P, NULL},
    {"P0: " RIGHT_P "\nP1: " LEFT_P "\n", "cam1,cam0"},
    {RAW_RIG, NULL},
    {"P_rect_02: " LEFT_P "\nP_rect_03: " RIGHT_P, "cam2,cam3"},
    {MIDDLEBURY(SAME_MATRIX, "doffs=0\nbaseline=0.5\nndisp=70\nvmin=\n"), NULL},
    {MIDDLEBURY("100, 0, 80;0, 100, 60; 0,0,1;", " baseline = 5e-1 # metres"), "cam0,cam1"},
    {"P1: " LEFT_P "\nP2: " RIGHT_P, NULL},
    {"%YAML:1.0\n---\nP1: !!opencv-matrix\n  rows: 3\n  cols: 4\n  data: [100, 0, 80, 0, 0, 100, "
     "60, 0, 0, 0, 1, 0]\nP2: [[100, 0, 80, -50], [0, 100, 60, 0], [0, 0, 1, 0]]\nQ: 1",
     "1,2"},
    {"R1: [0, 0, 0]\nR2: " UNTURNED "\nP1: " LEFT_P "\nP2: " RIGHT_P, NULL},
};

static const struct {
    const char *start, *line_end;
    bool in_capitals;
} savings[] = {
    {"", "\n", false}, {"\xEF\xBB\xBF# Our rig: v2\r\n", " \r\n\r\n", false}, {"\r", "\r", true}};

static void expect_one_rig(calibration_file file, const char *camera_id)
{
    static const double reprojection[4][4] = {
        {1, 0, 0, -80}, {0, 1, 0, -60}, {0, 0, 0, 100}, {0, 0, 2, 0}};
    const camera_query query = right_eye(&file, camera_id);
    const camera_view *view = view_of(&query);
    for (int i = 0; i < 16; i++)
        ck_assert_double_eq(camera_view_rectification(view)->reprojection[i / 4][i % 4],
                            reprojection[i / 4][i % 4]);
    const map_entry last = entry_of(camera_view_map(view), LENS_WIDTH - 1, LENS_HEIGHT - 1);
    ck_assert_int_eq(last.x, (LENS_WIDTH - 1) * MAP_ONE);
    ck_assert_int_eq(last.y, (LENS_HEIGHT - 1) * MAP_ONE);
    camera_view_release(view);
}

START_TEST(every_dialect_and_saving_gives_the_same_rig)
{
    for (size_t i = 0; i < ARRAY_LEN(savings); i++) {
        char text[2048];
        char *end = stpcpy(text, savings[i].start);
        for (const char *letter = one_rig[_i].text; *letter; letter++)
            if (*letter == '\n')
                end = stpcpy(end, savings[i].line_end);
            else
                *end++ = (char)(savings[i].in_capitals ? toupper(*letter) : *letter);
        *end = '\0';
        expect_one_rig(text_file(NULL, text), one_rig[_i].camera_id);
    }
}
END_TEST

START_TEST(raw_kitti_images_are_rectified_to_the_stated_size)
{
    const calibration_file files[] = {text_file(NULL, RAW_RIG),
                                      text_file(NULL,
                                                "K: 130 0 101 0 131 74 0 0 1\nD: -0.2 0.05 0 0 0\n"
                                                "R: 0.96 0 0.28 0 1 0 -0.28 0 0.96\nP: " RIGHT_P)};
    camera_query queries[] = {right_eye(&files[0], NULL), query_for(&files[1], 1)};
    queries[0].width = queries[1].width = 200;
    queries[0].height = queries[1].height = 150;
    const camera_view *views[] = {view_of(&queries[0]), view_of(&queries[1])};
    const lens_map *map = camera_view_map(views[0]);
    ck_assert(map->width == LENS_WIDTH && map->height == LENS_HEIGHT);
    const map_entry found = entry_of(map, 100, 50);
    const map_entry wanted = entry_of(camera_view_map(views[1]), 100, 50);
    ck_assert(found.x == wanted.x && found.y == wanted.y && found.x > 0);
    camera_view_release(views[0]);
    camera_view_release(views[1]);

    queries[0].width = 199;
    expect_camera_refusal(&queries[0], STATUS_SIZE_MISMATCH, "200x150, or 160x120 once rectified");
}
END_TEST

START_TEST(the_right_view_is_brought_to_the_left_ones_rows_and_scale)
{
    const calibration_file file =
        text_file(NULL, MIDDLEBURY("125 0 90; 0 125 64; 0 0 1", "doffs=10\nbaseline=0.5"));
    const camera_query query = right_eye(&file, NULL);
    const camera_view *view = view_of(&query);
    const rectification *rig = camera_view_rectification(view);
    ck_assert_double_eq_tol(rig->reprojection[3][2], 2, 1e-12);
    ck_assert_double_eq_tol(rig->reprojection[3][3], 20, 1e-12);
    const map_entry entry = entry_of(camera_view_map(view), 90 + 8, 60 + 4);
    ck_assert_int_eq(entry.x, (90 + 10) * MAP_ONE);
    ck_assert_int_eq(entry.y, (64 + 5) * MAP_ONE);
    camera_view_release(view);
}
END_TEST

static const struct {
    const char *text, *expected;
} faults[] = {
    {ODOMETRY "P2: " LEFT_P, "has 3; pick two, as in camera_id=cam0,cam1"},
    {"P0: " LEFT_P "\nP1: 100 0 80 -50", "P1 must have 12 numbers"},
    {"P0: " LEFT_P "\nP1: 100,5 0 80 -50", "line 2: P1 must hold finite numbers"},
    {"P0: " LEFT_P "\nP1: 100 0 nan", "found 'nan'"},
    {"P0: " LEFT_P "\nP1: " LEFT_P, "with a baseline"},
    {ODOMETRY "P0: " RIGHT_P, "P0 is given twice"},
    {"K_00: 130 0 101 0 131 74 0 0 1", "D_00 is missing"},
    {MIDDLEBURY(SAME_MATRIX, "doffs=0"), "baseline is missing"},
    {MIDDLEBURY(SAME_MATRIX, "baseline=0,5"), "line 5: baseline must hold finite"},
    {MIDDLEBURY(SAME_MATRIX, "doffs=30\nbaseline=1"), "doffs is 30"},
    {MIDDLEBURY("100,5 0 80; 0 100 60; 0 0 1", "baseline=1"), "decimal points"},
    {"P1: " LEFT_P, "P2 is missing"},
    {"R1: [0, 0.1, 0]\nR2: [0, 0, 0]\nP1: " LEFT_P "\nP2: " RIGHT_P,
     "M1, D1, M2 and D2 are missing"},
    {"M1: " LENS_MATRIX "\nD1: " LENS_TERMS "\nM2: " LENS_MATRIX "\nD2: " LENS_TERMS "\nP1: " LEFT_P
     "\nP2: " RIGHT_P,
     "R1 and R2 are missing"},
};

START_TEST(a_fault_is_named)
{
    const calibration_file file = text_file(NULL, faults[_i].text);
    const camera_query query = right_eye(&file, NULL);
    expect_camera_refusal(&query, STATUS_BAD_REQUEST, faults[_i].expected);
}
END_TEST

SUITE(datasets)
{
    TCase *tests = camera_case(suite, "rigs");
    tcase_add_loop_test(tests, every_dialect_and_saving_gives_the_same_rig, 0, ARRAY_LEN(one_rig));
    tcase_add_test(tests, raw_kitti_images_are_rectified_to_the_stated_size);
    tcase_add_test(tests, the_right_view_is_brought_to_the_left_ones_rows_and_scale);
    tcase_add_loop_test(tests, a_fault_is_named, 0, ARRAY_LEN(faults));
}
