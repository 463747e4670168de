/* Properties of lenses and of rectification, on seeded inputs. */
#include "camera/lens_inverse.h"
#include "camera/rectify.h"
#include "tests/support/random.h"
#include "tests/support/suite.h"

static double spread(rng *random, double limit)
{
    return (2 * rng_unit(random) - 1) * limit;
}

static lens_model random_lens(rng *random, lens_kind kind)
{
    lens_model lens = {.kind = kind,
                       .sensor = {400 + spread(random, 50), 400 + spread(random, 50), 320, 240,
                                  spread(random, 1)}};
    lens.terms[0] = spread(random, kind == LENS_FISHEYE ? 0.05 : 0.5);
    lens.terms[1] = spread(random, kind == LENS_FISHEYE ? 0.02 : 0.1);
    lens.terms[2] = spread(random, 0.001);
    lens.terms[3] = spread(random, 0.001);
    return lens;
}

START_TEST(unproject_undoes_project_within_radius)
{
    rng random = {_i};
    const lens_model lens = random_lens(&random, _i % 2 ? LENS_FISHEYE : LENS_RADIAL_TANGENTIAL);
    const double valid_radius = lens_valid_radius(&lens);
    for (int i = 0; i < 200; i++) {
        const double radius =
            rng_unit(&random) * fmin(0.9 * valid_radius, lens.kind == LENS_FISHEYE ? 20 : 1.2);
        const double angle = spread(&random, M_PI);
        const vec2 point = {radius * cos(angle), radius * sin(angle)};
        const vec2 back = lens_unproject(&lens, valid_radius, lens_project(&lens, point));
        ck_assert_msg(hypot(back.x - point.x, back.y - point.y) < 1e-6 * (1 + radius * radius),
                      "seed %d, point %d", _i, i);
    }
}
END_TEST

/* Many of these lenses fold within the pixels that are tried. */
START_TEST(a_group_unprojects_as_single_points_do)
{
    rng random = {_i};
    lens_model lens = random_lens(&random, _i % 2 ? LENS_FISHEYE : LENS_RADIAL_TANGENTIAL);
    for (int term = 4; _i % 4 == 2 && term < 8; term++)
        lens.terms[term] = spread(&random, 0.05);
    const double valid_radius = lens_valid_radius(&lens);
    for (int round = 0; round < 50; round++) {
        vec2 raw[LENS_GROUP] = {{320, 240}, {NAN, NAN}};
        for (int i = 2; i < LENS_GROUP; i++)
            raw[i] = (vec2){320 + spread(&random, 500), 240 + spread(&random, 400)};
        vec2 found[LENS_GROUP];
        memcpy(found, raw, sizeof found);
        lens_unproject_group(&lens, valid_radius, found);
        for (int i = 0; i < LENS_GROUP; i++) {
            const vec2 single = lens_unproject(&lens, valid_radius, raw[i]);
            const vec2 landed = lens_project(&lens, found[i]);
            if (isnan(found[i].x)) {
                ck_assert_double_nan(single.x);
                continue;
            }
            ck_assert_double_lt(hypot(landed.x - raw[i].x, landed.y - raw[i].y), 1e-6);
            ck_assert(!(hypot(found[i].x - single.x, found[i].y - single.y) >
                        1e-5 * hypot(single.x, single.y)));
        }
    }
}
END_TEST

START_TEST(a_pixel_past_the_fold_has_no_inverse)
{
    /* r (1 - r^2 / 3) peaks at r = 1, with 2/3. On the far side it comes back to every value. */
    const lens_model lens = {
        .kind = LENS_RADIAL_TANGENTIAL, .sensor = {300, 300, 0, 0, 0}, .terms = {-1.0 / 3}};
    const double valid_radius = lens_valid_radius(&lens);
    ck_assert_double_eq_tol(valid_radius, 1, 0.002);
    ck_assert_double_lt(lens_unproject(&lens, valid_radius, (vec2){199, 0}).x, 1);
    ck_assert_double_nan(lens_unproject(&lens, valid_radius, (vec2){201, 0}).x);
    ck_assert_double_nan(lens_unproject(&lens, valid_radius, (vec2){NAN, 0}).x);
}
END_TEST

START_TEST(a_plain_fisheye_maps_angle_to_radius)
{
    const lens_model lens = {.kind = LENS_FISHEYE, .sensor = {1, 1, 0, 0, 0}};
    for (int i = 0; i < 157; i++)
        ck_assert_double_eq_tol(lens_project(&lens, (vec2){tan(i / 100.0), 0}).x, i / 100.0, 2e-15);
    ck_assert_double_nan(lens_unproject(&lens, lens_valid_radius(&lens), (vec2){1.6, 0}).x);
}
END_TEST

static vec2 rectified_pixel(const camera *eye, vec3 point)
{
    const vec2 plane = {point.x / point.z, point.y / point.z};
    return pinhole_pixel(&eye->output.sensor, rotate_on_plane(&eye->output.rotation, plane));
}

START_TEST(rectified_rows_agree_and_q_gives_the_point)
{
    rng random = {_i};
    camera pair[2];
    for (int i = 0; i < 2; i++) {
        const lens_kind kind = _i >> i & 1 ? LENS_FISHEYE : LENS_RADIAL_TANGENTIAL;
        pair[i] = (camera){.lens = random_lens(&random, kind), .width = 640, .height = 480};
    }
    const vec3 turn = {spread(&random, 0.2), spread(&random, 0.2), spread(&random, 0.2)};
    const pose between = {rotation_from_vector(turn),
                          {-0.2, spread(&random, 0.05), spread(&random, 0.05)}};
    rectify_pair(pair, between);
    rectification rig;
    ck_assert(rectification_from_outputs(pair, &rig));

    const vec3 point = {spread(&random, 1), spread(&random, 1), 4};
    const vec2 left = rectified_pixel(&pair[0], point);
    const vec2 right =
        rectified_pixel(&pair[1], vec3_add(mat3_apply(between.rotation, point), between.shift));
    ck_assert_double_eq_tol(left.y, right.y, 1e-9);
    const vec3 wanted = mat3_apply(rig.rotation[0], point);
    const double scale = rig.reprojection[3][2] * (left.x - right.x) + rig.reprojection[3][3];
    ck_assert_double_eq_tol((left.x + rig.reprojection[0][3]) / scale, wanted.x, 1e-9);
    ck_assert_double_eq_tol(rig.reprojection[2][3] / scale, wanted.z, 1e-9);
}
END_TEST

START_TEST(fisheyes_that_see_behind_keep_their_focal_length)
{
    const camera eye = {.lens = {.kind = LENS_FISHEYE, .sensor = {180, 180, 320, 240, 0}},
                        .width = 640,
                        .height = 480};
    camera pair[2] = {eye, eye};
    rectify_pair(pair, (pose){mat3_identity(), {-0.1, 0, 0}});
    ck_assert_double_eq(pair[1].output.sensor.fx, 180);
    ck_assert_double_eq(pair[1].output.sensor.cx, 320);
}
END_TEST

SUITE(lens_model)
{
    TCase *tests = suite_case(suite, "properties");
    tcase_add_loop_test(tests, unproject_undoes_project_within_radius, 0, 40);
    tcase_add_loop_test(tests, a_group_unprojects_as_single_points_do, 0, 40);
    tcase_add_test(tests, a_pixel_past_the_fold_has_no_inverse);
    tcase_add_test(tests, a_plain_fisheye_maps_angle_to_radius);
    tcase_add_loop_test(tests, rectified_rows_agree_and_q_gives_the_point, 0, 16);
    tcase_add_test(tests, fisheyes_that_see_behind_keep_their_focal_length);
}
