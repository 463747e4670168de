/* Fitting stops between samples and refits. */
#include "fitting/model_fit.h"
#include "tests/cancel/polls.h"
#include "tests/support/suite.h"
#include "tests/support/two_views.h"

enum {
    MATCHES = 40,
    DISPARITY = 7
};

static two_views *scene;

static void set_up(void)
{
    scene = two_views_create(MATCHES);
    for (int i = 0; i < MATCHES; i++) {
        const vec2 a = {40 + 6 * i, 30 + 11 * i * i % 180};
        two_views_add_match(scene, a, (vec2){a.x - DISPARITY, a.y});
    }
}

static void tear_down(void)
{
    two_views_destroy(scene);
}

static status fit(const void *context)
{
    const model_kind kind = *(const model_kind *)context;
    fitted_model model;
    bool inliers[MATCHES];
    problem why;
    const status outcome = model_fit(&scene->views, kind, 3, &model, inliers, &why);
    ck_assert(outcome != STATUS_OK || model.kind == kind);
    return outcome;
}

START_TEST(a_fit_stops_at_any_point)
{
    const model_kind kind = _i ? MODEL_HOMOGRAPHY : MODEL_FUNDAMENTAL;
    ck_assert_int_ge(cancel_at_every_poll(fit, &kind), 12);
}
END_TEST

START_TEST(an_essential_fit_stops_at_any_point)
{
    const model_kind kind = MODEL_ESSENTIAL;
    scene->views.camera_a = scene->views.camera_b =
        (mat3){{{300, 0, 160}, {0, 300, 120}, {0, 0, 1}}};
    for (int i = 0; i < MATCHES; i++)
        scene->b.corners[i].x -= (float)(17 * i % 50);
    ck_assert_int_ge(cancel_at_every_poll(fit, &kind), 4);
}
END_TEST

SUITE(cancel_fitting)
{
    TCase *tests = suite_case(suite, "polls");
    tcase_add_checked_fixture(tests, set_up, tear_down);
    tcase_add_loop_test(tests, a_fit_stops_at_any_point, 0, 2);
    tcase_add_test(tests, an_essential_fit_stops_at_any_point);
}
