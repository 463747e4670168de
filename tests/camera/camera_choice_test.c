/* Picking a camera, and rigs in each tool's terms. */
#include "tests/support/cameras.h"

/* The second camera is turned about y and stands to the right. The body frame is the first
 * camera's, turned a quarter about z and moved by 1 along x. */
#define TURN "[0.96, 0, 0.28, 0, 1, 0, -0.28, 0, 0.96]"
#define BETWEEN "[[0.96, 0, 0.28, -0.5], [0, 1, 0, 0], [-0.28, 0, 0.96, 0], [0, 0, 0, 1]]\n"
#define FIRST_FROM_BODY "[0, -1, 0, 1, 1, 0, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1]\n"
#define SECOND_FROM_BODY "[0, -0.96, 0.28, 0.46, 1, 0, 0, 0, 0, 0.28, 0.96, -0.28, 0, 0, 0, 1]\n"
#define BODY_FROM_FIRST "[0, 1, 0, 0, -1, 0, 0, 1, 0, 0, 1, 0, 0, 0, 0, 1]\n"
#define BODY_FROM_SECOND "[0, 1, 0, 0, -0.96, 0, 0.28, 0.52, 0.28, 0, 0.96, 0.14, 0, 0, 0, 1]\n"
#define CHAIN KALIBR_CAMERA("cam0") KALIBR_CAMERA("cam1") "  T_cn_cnm1: " BETWEEN
#define OPENCV_PAIR                                                                                \
    "M1: " LENS_MATRIX "\nD1: " LENS_TERMS "\nM2: " LENS_MATRIX "\nD2: " LENS_TERMS "\n"
#define EUROC(pose) KALIBR_LENS("radial-tangential", LENS_TERMS) "  T_BS:\n    data: " pose
#define ROS(name, offset)                                                                          \
    OPENCV_CAMERA "camera_name: " name "\nrectification_matrix: " TURN                             \
                  "\nprojection_matrix: [90, 0, 80, " offset ", 0, 90, 60, 0, 0, 0, 1, 0]\n"

typedef struct choice {
    const char *texts[2];
    const char *camera_id;
    rig_side side;
} choice;

static camera_query query_of(const choice *chosen, calibration_file files[2])
{
    files[0] = text_file("a.yml", chosen->texts[0]);
    if (chosen->texts[1]) files[1] = text_file("b.yml", chosen->texts[1]);
    camera_query query = query_for(files, chosen->texts[1] ? 2 : 1);
    query.camera_id = chosen->camera_id;
    query.side = chosen->side;
    return query;
}

static const camera_view *view_for(choice chosen)
{
    calibration_file files[2];
    const camera_query query = query_of(&chosen, files);
    return view_of(&query);
}

static const char *const rigs[][2] = {
    {KALIBR_CAMERA("cam1") "  T_cn_cnm1: " BETWEEN KALIBR_CAMERA("cam0")},
    {KALIBR_CAMERA("cam0") "  T_cam_imu: " FIRST_FROM_BODY KALIBR_CAMERA(
        "cam1") "  T_cam_imu: " SECOND_FROM_BODY},
    {KALIBR_CAMERA("cam0") "  T_imu_cam: " BODY_FROM_FIRST KALIBR_CAMERA(
        "cam1") "  T_imu_cam: " BODY_FROM_SECOND},
    {EUROC(BODY_FROM_FIRST), EUROC(BODY_FROM_SECOND)},
    {"R: " TURN "\nT: [-0.5, 0, 0]\n", OPENCV_PAIR},
    {OPENCV_PAIR "R: [0, 0.283794109208328, 0]\nT: [-0.5, 0, 0]\n"},
};

START_TEST(one_rig_in_every_dialect)
{
    for (rig_side side = RIG_LEFT; side <= RIG_RIGHT; side++) {
        const camera_view *view = view_for((choice){{rigs[_i][0], rigs[_i][1]}, .side = side});
        ck_assert_double_eq_tol(camera_view_rectification(view)->reprojection[3][2], 2, 1e-12);
        ck_assert_int_eq(map_distance(view, view_for((choice){{CHAIN}, .side = side})), 0);
    }
}
END_TEST

#define HALF_WAY "[[1, 0, 0, -0.2], [0, 1, 0, 0.1], [0, 0, 1, 0], [0, 0, 0, 1]]\n"
#define REST_OF_WAY                                                                                \
    "[[0.96, 0, 0.28, -0.308], [0, 1, 0, -0.1], [-0.28, 0, 0.96, -0.056], [0, 0, 0, 1]]\n"
#define BACK "[[0.96, 0, -0.28, 0.48], [0, 1, 0, 0], [0.28, 0, 0.96, 0.14], [0, 0, 0, 1]]\n"

static const choice picked_rigs[] = {
    {{KALIBR_CAMERA("cam0") KALIBR_CAMERA("cam1") "  T_cn_cnm1: " HALF_WAY KALIBR_CAMERA(
         "cam2") "  T_cn_cnm1: " REST_OF_WAY},
     .camera_id = "cam0,cam2"},
    {{KALIBR_CAMERA("cam0") KALIBR_CAMERA("cam1") "  T_cn_cnm1: " BACK}, .camera_id = "cam1,cam0"},
    {{EUROC(BODY_FROM_SECOND) "  camera_id: b\n", EUROC(BODY_FROM_FIRST) "  camera_id: a, b\n"},
     .camera_id = "a, b,b"},
    {.texts = {EUROC(BODY_FROM_FIRST) "  camera_id: a\n",
               EUROC(BODY_FROM_SECOND) "  camera_id: a\n"}},
    {{CHAIN, KALIBR_CAMERA("cam2") "---\n" KALIBR_CAMERA("cam2")}, .camera_id = "cam0,cam1"},
};

START_TEST(two_cameras_are_picked_and_ordered)
{
    choice picked = picked_rigs[_i];
    for (picked.side = RIG_LEFT; picked.side <= RIG_RIGHT; picked.side++)
        ck_assert_int_eq(
            map_distance(view_for(picked), view_for((choice){{CHAIN}, .side = picked.side})), 0);
}
END_TEST

START_TEST(given_matrices_serve_the_rig_and_each_camera)
{
    const camera_view *right =
        view_for((choice){{ROS("l", "0"), ROS("r", "-9")}, .side = RIG_RIGHT});
    const rectification *rig = camera_view_rectification(right);
    ck_assert_double_eq(rig->rotation[1].at[0][2], 0.28);
    ck_assert_double_eq(rig->projection[1][0][3], -9);
    ck_assert_double_eq_tol(rig->reprojection[3][2], 10, 1e-12);
    const camera_view *alone = view_for((choice){.texts = {ROS("r", "-9")}});
    ck_assert_ptr_null(camera_view_rectification(alone));
    ck_assert_int_eq(map_distance(right, alone), 0);
}
END_TEST

START_TEST(camera_id_undistorts_without_rectifying)
{
    const char *other = "cam1:\n" KALIBR_LENS("radtan", "[0.1, 0, 0, 0]");
    const choice plain = {.texts = {OPENCV_CAMERA}};
    ck_assert_int_eq(
        map_distance(view_for((choice){{CHAIN}, .camera_id = "cam1"}), view_for(plain)), 0);
    ck_assert_int_gt(map_distance(view_for((choice){{OPENCV_CAMERA, other}, .camera_id = "cam1"}),
                                  view_for(plain)),
                     32);
}
END_TEST

static const struct {
    choice chosen;
    const char *expected;
} refusals[] = {
    {{.texts = {CHAIN}}, "view=right, or pick one with camera_id: cam0 (in a.yml), cam1"},
    {{{CHAIN}, .camera_id = "cam2"}, "'cam2' is not in the calibration, which has cam0"},
    {{{CHAIN}, "cam0", RIG_LEFT}, "two names, the left one first"},
    {{{CHAIN}, "cam0,cam0", RIG_LEFT}, "names camera cam0 twice"},
    {{{CHAIN}, "cam0,cam7", RIG_LEFT}, "'cam7' is not in the calibration"},
    {{{CHAIN}, ",", RIG_LEFT}, "'' is not in the calibration"},
    {{{CHAIN}, .camera_id = "cam0,cam1"}, "view=left"},
    {{{CHAIN KALIBR_CAMERA("cam2")}, "cam0,cam2", RIG_LEFT}, "where camera cam2 stands"},
    {{{OPENCV_CAMERA}, .side = RIG_LEFT}, "rig of two cameras"},
    {{{CHAIN KALIBR_CAMERA("cam2")}, .side = RIG_LEFT}, "has 3"},
    {{{OPENCV_PAIR}, .side = RIG_LEFT}, "needs R and T"},
    {{{ROS("l", "0"), ROS("r", "0")}, .side = RIG_LEFT}, "with a baseline"},
    {{{OPENCV_PAIR, "R: [0, 0, 0]\nT: [0, 0, 0]"}, .side = RIG_LEFT}, "need a translation"},
    {{{OPENCV_PAIR, "R: [0, 0, 0]\nT: [1e308, 1e308, 0]"}, .side = RIG_LEFT},
     "cannot be rectified"},
    {{{OPENCV_PAIR, "R: [-1, 0, 0, 0, -1, 0, 0, 0, 1]\nT: [1, 0, 0]"}, .side = RIG_LEFT},
     "half turn"},
    {{{OPENCV_PAIR, "R1: " TURN}, .side = RIG_LEFT}, "b.yml: P1 is missing"},
    {{{CHAIN, KALIBR_CAMERA("cam1")}, .camera_id = "cam1"},
     "cam1 is defined twice, in a.yml and in b.yml"},
    {{{OPENCV_PAIR "R: " TURN "\nT: [1, 0, 0]", "R: " TURN}, .side = RIG_LEFT},
     "b.yml: R and T are also defined in a.yml"},
};

START_TEST(a_bad_choice_is_explained)
{
    calibration_file files[2];
    const camera_query query = query_of(&refusals[_i].chosen, files);
    expect_camera_refusal(&query, STATUS_BAD_REQUEST, refusals[_i].expected);
}
END_TEST

START_TEST(another_size_is_refused_with_both_sizes)
{
    calibration_file files[2];
    camera_query query = query_of(&(choice){{CHAIN}, .side = RIG_RIGHT}, files);
    query.width = 161;
    expect_camera_refusal(&query, STATUS_SIZE_MISMATCH,
                          "161x120, but camera cam1 in a.yml is calibrated for 160x120");
    query.width = LENS_HEIGHT;
    query.height = LENS_WIDTH;
    expect_camera_refusal(&query, STATUS_SIZE_MISMATCH, "orientation=stored");
}
END_TEST

SUITE(camera_choice)
{
    TCase *tests = camera_case(suite, "choices");
    tcase_add_loop_test(tests, one_rig_in_every_dialect, 0, ARRAY_LEN(rigs));
    tcase_add_loop_test(tests, two_cameras_are_picked_and_ordered, 0, ARRAY_LEN(picked_rigs));
    tcase_add_test(tests, given_matrices_serve_the_rig_and_each_camera);
    tcase_add_test(tests, camera_id_undistorts_without_rectifying);
    tcase_add_loop_test(tests, a_bad_choice_is_explained, 0, ARRAY_LEN(refusals));
    tcase_add_test(tests, another_size_is_refused_with_both_sizes);
}
