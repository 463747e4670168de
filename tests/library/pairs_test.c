/* Matching many images, whose follow-ups run on all workers at once. */
#include "tests/library/user.h"

enum {
    IMAGES = 5
};

static void check_pair(const cornerd_pair *pair, const cornerd_matches *want)
{
    ck_assert_int_eq(pair->count, want->count);
    ck_assert_mem_eq(pair->matches, want->matches, (size_t)want->count * sizeof(int32_t[2]));
    ck_assert_pstr_eq(pair->model, want->model);
    if (!want->model) return;
    ck_assert_mem_eq(pair->matrix, want->matrix, sizeof(double[3][3]));
    ck_assert_mem_eq(pair->inliers, want->inliers, (size_t)want->count);
}

/* Views of one scene, each a little further right. */
static void fill_views(cornerd_input views[IMAGES])
{
    const cornerd_input wide = scene(CORNERD_GREY, 260, 180, 1);
    for (size_t i = 0; i < IMAGES; i++)
        views[i] =
            cornerd_from_pixels((const uint8_t *)wide.data + 4 * i, CORNERD_GREY, 240, 180, 260);
}

START_TEST(each_pair_equals_a_single_match)
{
    const cornerd_options *options = options_of(
        _i ? "max_corners=150 levels=2 model=homography guided=true" : "max_corners=150 levels=2");
    cornerd_input images[IMAGES];
    fill_views(images);
    images[1] = cornerd_from_features(features_of(images[1], options_of("detector=orb levels=2")));
    images[2] = cornerd_from_path("no such photo");
    cornerd_pairs *found = NULL;
    ASSERT_OK(cornerd_match_pairs(engine, images, IMAGES, options, &found, &failure));
    ck_assert(found->features[0] && !found->features[1] && !found->errors[1]);
    ck_assert_int_eq(found->errors[2]->status, CORNERD_UNREADABLE);
    ck_assert_int_eq(found->count, 6);
    for (int i = 0; i < found->count; i++) {
        const cornerd_pair *pair = found->pairs[i];
        check_pair(pair, matches_of(images[pair->a], images[pair->b], options));
    }
    cornerd_free(found);
}

START_TEST(a_list_comes_before_the_neighbors)
{
    static const int32_t listed[][2] = {{4, 0}, {0, 5}};
    const char *words = "max_corners=60 levels=1 neighbors=1";
    cornerd_input images[IMAGES];
    fill_views(images);
    cornerd_pairs *found = NULL;
    ASSERT_FAILS(cornerd_match_pairs(engine, images, IMAGES,
                                     attaching(words, "pairs", cornerd_from_pairs(*listed, 2)),
                                     &found, &failure),
                 CORNERD_BAD_REQUEST, "entry 1 names image 5");
    ASSERT_OK(cornerd_match_pairs(engine, images, IMAGES,
                                  attaching(words, "pairs", cornerd_from_pairs(*listed, 1)), &found,
                                  &failure));
    ck_assert(found->pairs[0]->a == 4 && found->pairs[0]->b == 0 && found->count > 2);
    ck_assert_int_eq(found->neighbor_count, 1);
    for (int i = 0; i < IMAGES; i++)
        ck_assert(found->neighbors[i] >= 0 && found->neighbors[i] != i && found->votes[i] > 0);
    cornerd_free(found);
}

/* Wherever in its rounds a call is ended, it gives back all that it holds. */
START_TEST(a_call_can_be_cancelled_at_any_time)
{
    const cornerd_options *options = options_of("max_corners=60 levels=1 neighbors=2");
    cornerd_input images[IMAGES];
    fill_views(images);
    cornerd_status status = CORNERD_CANCELLED;
    for (int milliseconds = 0; status != CORNERD_OK; milliseconds += 1 + milliseconds / 2) {
        cornerd_pairs *found = NULL;
        cornerd_call *call = cornerd_submit_pairs(engine, images, IMAGES, options, &found);
        cornerd_poll(call, milliseconds);
        cornerd_cancel(call);
        status = cornerd_wait(call, &failure);
        ck_assert(status == CORNERD_OK ? found->count > 2 : status == CORNERD_CANCELLED && !found);
        cornerd_free(found);
    }
}

SUITE(library)
{
    TCase *tests = library_case(suite, "pairs");
    tcase_add_loop_test(tests, each_pair_equals_a_single_match, 0, 2);
    tcase_add_test(tests, a_list_comes_before_the_neighbors);
    tcase_add_test(tests, a_call_can_be_cancelled_at_any_time);
}
