/* Properties of lenses and of rectification, on seeded inputs. */
#include "camera/lens_inverse.h"
#include "camera/rectify.h"
#include "tests/support/random.h"
#include "tests/support/suite.h"

static double spread(rng *random, double limit)
{
    return (2 * rng_unit(random) - 1) * limit;
}

static const lens_kind KINDS[] = {LENS_RADIAL_TANGENTIAL, LENS_FISHEYE, LENS_OMNI,
                                  LENS_EXTENDED_UNIFIED, LENS_DOUBLE_SPHERE};

enum {
    KIND_COUNT = ARRAY_LEN(KINDS)
};

static lens_model random_lens(rng *random, lens_kind kind)
{
    lens_model lens = {.kind = kind,
                       .sensor = {400 + spread(random, 50), 400 + spread(random, 50), 320, 240,
                                  spread(random, 1)}};
    if (kind == LENS_OMNI) lens.xi = 1.2 + spread(random, 1);
    if (kind == LENS_DOUBLE_SPHERE) lens.xi = spread(random, 0.5);
    if (kind == LENS_EXTENDED_UNIFIED) lens.beta = 1 + spread(random, 0.5);
    if (kind == LENS_EXTENDED_UNIFIED || kind == LENS_DOUBLE_SPHERE) {
        lens.alpha = rng_unit(random);
        return lens;
    }
    lens.terms[0] = spread(random, kind == LENS_FISHEYE ? 0.05 : 0.5);
    lens.terms[1] = spread(random, kind == LENS_FISHEYE ? 0.02 : 0.1);
    lens.terms[2] = spread(random, 0.001);
    lens.terms[3] = spread(random, 0.001);
    return lens;
}

static vec3 ray_at(double off_axis, double around)
{
    return (vec3){sin(off_axis) * cos(around), sin(off_axis) * sin(around), cos(off_axis)};
}

static vec2 pixel_seeing(const bounded_lens *lens, vec3 ray)
{
    const source_pixel found = lens_project(lens, ray);
    return found.is_folded ? (vec2){NAN, NAN} : found.at;
}

static double separation(vec3 a, vec3 b)
{
    return vec3_length(vec3_add(vec3_unit(a), vec3_scale(vec3_unit(b), -1)));
}

/* Rays are tried in every direction, so one that came from past a fold would not come back. */
START_TEST(unproject_undoes_project)
{
    rng random = {_i};
    const lens_model model = random_lens(&random, KINDS[_i % KIND_COUNT]);
    const bounded_lens lens = lens_with_bounds(&model);
    int seen = 0;
    for (int i = 0; i < 400; i++) {
        const vec3 ray = ray_at(rng_unit(&random) * M_PI, spread(&random, M_PI));
        const vec2 pixel = pixel_seeing(&lens, vec3_scale(ray, 1 + i));
        if (!(hypot(pixel.x - 320, pixel.y - 240) < 1000)) continue;
        ck_assert_msg(separation(lens_unproject(&lens, pixel), ray) < 1e-5, "seed %d, ray %d", _i,
                      i);
        seen++;
    }
    ck_assert_int_gt(seen, 50);
}
END_TEST

/* Many of these lenses fold within the pixels that are tried. */
START_TEST(a_group_unprojects_as_single_points_do)
{
    rng random = {_i};
    lens_model model = random_lens(&random, KINDS[_i % KIND_COUNT]);
    for (int term = 4; _i % (2 * KIND_COUNT) == 0 && term < 8; term++)
        model.terms[term] = spread(&random, 0.05);
    const bounded_lens lens = lens_with_bounds(&model);
    for (int round = 0; round < 50; round++) {
        vec2 raw[LENS_GROUP] = {{320, 240}, {NAN, NAN}};
        for (int i = 2; i < LENS_GROUP; i++)
            raw[i] = (vec2){320 + spread(&random, 500), 240 + spread(&random, 400)};
        vec3 found[LENS_GROUP];
        lens_unproject_group(&lens, raw, found);
        for (int i = 0; i < LENS_GROUP; i++) {
            const vec3 single = lens_unproject(&lens, raw[i]);
            const vec2 landed = pixel_seeing(&lens, found[i]);
            if (isnan(found[i].x)) {
                ck_assert_double_nan(single.x);
                continue;
            }
            ck_assert_double_lt(hypot(landed.x - raw[i].x, landed.y - raw[i].y), 1e-6);
            ck_assert(!(separation(found[i], single) > 1e-5));
        }
    }
}
END_TEST

/* The angles follow from each model's formula, at the peak of its radius on the sensor. */
static const struct {
    lens_model model;
    double degrees;
} folds[] = {
    {{.kind = LENS_RADIAL_TANGENTIAL, .terms = {-1.0 / 3}}, 45},
    {{.kind = LENS_RADIAL_TANGENTIAL, .terms = {[5] = 3}}, 30},
    {{.kind = LENS_RADIAL_TANGENTIAL, .terms = {[3] = -1.0 / 6}}, 45},
    {{.kind = LENS_FISHEYE, .terms = {-3 / (M_PI * M_PI)}}, 60},
    {{.kind = LENS_OMNI, .xi = 2}, 120},
    {{.kind = LENS_OMNI, .xi = 1, .terms = {-1.0 / 9}}, 120},
    {{.kind = LENS_EXTENDED_UNIFIED, .alpha = 2.0 / 3, .beta = 1.0 / 3}, 108.4349},
    {{.kind = LENS_DOUBLE_SPHERE, .xi = -0.5, .alpha = 1}, 60},
};

START_TEST(nothing_is_seen_past_a_fold)
{
    lens_model model = folds[_i].model;
    model.sensor = (pinhole){300, 300, 0, 0, 0};
    const bounded_lens lens = lens_with_bounds(&model);
    const double fold = folds[_i].degrees * M_PI / 180;
    const vec2 edge = pixel_seeing(&lens, ray_at(fold - 0.002, 0));
    ck_assert_double_finite(edge.x);
    ck_assert_double_finite(lens_unproject(&lens, (vec2){edge.x - 0.1, 0}).x);
    ck_assert_double_nan(lens_unproject(&lens, (vec2){edge.x + 0.1, 0}).x);
    ck_assert_double_nan(lens_unproject(&lens, (vec2){NAN, 0}).x);
    for (int i = 1; fold + 0.002 * i < M_PI; i++)
        ck_assert_double_nan(pixel_seeing(&lens, ray_at(fold + 0.002 * i, 0)).x);
}
END_TEST

/* These came from cv2.calibrateCamera with CALIB_RATIONAL_MODEL, on views of a mild lens. */
static const double poles[][MAX_LENS_TERMS] = {
    {5.229938, -8.254994, 6.9e-05, -6.2e-05, 2.006166, 5.193054, -8.70856, 2.499587},
    {0.661594, -3.917668, 0.000327, 0.000153, 0.408512, 0.608236, -3.959931, 0.615187},
    {-1.096318, -0.182169, -0.0002, -0.00044, -0.084747, -1.1507, -0.182457, 0.005956},
};

START_TEST(a_rational_lens_loses_only_a_ring_to_a_pole)
{
    lens_model model = {.sensor = {600, 600, 0, 0, 0}};
    memcpy(model.terms, poles[_i], sizeof model.terms);
    const bounded_lens lens = lens_with_bounds(&model);
    int lost = 0;
    for (int x = 0; x <= 660; x++)
        lost += isnan(pixel_seeing(&lens, (vec3){x, 0, 600}).x);
    ck_assert_msg(lost > 0 && lost < 20, "%d pixels are lost", lost);
    const vec3 beyond = {660, 0, 600};
    ck_assert_double_lt(separation(lens_unproject(&lens, pixel_seeing(&lens, beyond)), beyond),
                        1e-6);
}
END_TEST

START_TEST(a_plain_fisheye_maps_angle_to_radius)
{
    const bounded_lens lens =
        lens_with_bounds(&(lens_model){.kind = LENS_FISHEYE, .sensor = {1, 1, 0, 0, 0}});
    for (int i = 0; i < 157; i++)
        ck_assert_double_eq_tol(pixel_seeing(&lens, (vec3){tan(i / 100.0), 0, 1}).x, i / 100.0,
                                2e-15);
    ck_assert_double_nan(lens_unproject(&lens, (vec2){1.6, 0}).x);
}
END_TEST

START_TEST(the_central_pinhole_agrees_with_the_lens_near_the_axis)
{
    rng random = {_i};
    const lens_model model = random_lens(&random, KINDS[_i]);
    const bounded_lens lens = lens_with_bounds(&model);
    const pinhole central = lens_central_pinhole(&model);
    const vec2 plane = {0.001, -0.002};
    const vec2 raw = pixel_seeing(&lens, ray_through(plane));
    const vec2 ideal = pinhole_pixel(&central, plane);
    ck_assert_double_lt(hypot(raw.x - ideal.x, raw.y - ideal.y), 1e-4);
}
END_TEST

static vec2 rectified_pixel(const camera *eye, vec3 point)
{
    return pinhole_pixel(&eye->output.sensor,
                         ray_on_plane(mat3_apply(eye->output.rotation, point)));
}

START_TEST(rectified_rows_agree_and_q_gives_the_point)
{
    rng random = {_i};
    camera pair[2];
    for (int i = 0; i < 2; i++) {
        const lens_kind kind = KINDS[i ? _i / KIND_COUNT : _i % KIND_COUNT];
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

START_TEST(a_unified_rig_keeps_its_centre_and_may_be_vertical)
{
    const camera eye = {.lens = {.kind = LENS_OMNI, .sensor = {600, 600, 320, 240, 0}, .xi = 2},
                        .width = 640,
                        .height = 480};
    camera pair[2] = {eye, eye};
    rectify_pair(pair, (pose){mat3_identity(), {0, -0.1, 0.02}});
    rectification rig;
    ck_assert(rectification_from_outputs(pair, &rig) && rig.vertical);
    ck_assert_double_eq(pair[0].output.sensor.fx, 200);
    const vec2 centre = rectified_pixel(&pair[0], (vec3){0, 0, 1});
    ck_assert_double_lt(hypot(centre.x - 320, centre.y - 240), 1e-9);
}
END_TEST

SUITE(lens_model)
{
    TCase *tests = suite_case(suite, "properties");
    tcase_add_loop_test(tests, unproject_undoes_project, 0, 50);
    tcase_add_loop_test(tests, a_group_unprojects_as_single_points_do, 0, 50);
    tcase_add_loop_test(tests, nothing_is_seen_past_a_fold, 0, ARRAY_LEN(folds));
    tcase_add_loop_test(tests, a_rational_lens_loses_only_a_ring_to_a_pole, 0, ARRAY_LEN(poles));
    tcase_add_loop_test(tests, the_central_pinhole_agrees_with_the_lens_near_the_axis, 0,
                        KIND_COUNT);
    tcase_add_test(tests, a_plain_fisheye_maps_angle_to_radius);
    tcase_add_loop_test(tests, rectified_rows_agree_and_q_gives_the_point, 0,
                        KIND_COUNT * KIND_COUNT);
    tcase_add_test(tests, fisheyes_that_see_behind_keep_their_focal_length);
    tcase_add_test(tests, a_unified_rig_keeps_its_centre_and_may_be_vertical);
}
