/* Ranges and defaults are checked against openapi.yaml in test_specification.py. */
#include "core/option_table.h"
#include "core/text.h"
#include "tests/support/api_client.h"
#include "tests/support/suite.h"

static problem why;

static status read_query(call_kind route, span query, options *out)
{
    option_text pairs[MOST_TEST_PARAMETERS];
    return options_read(out, route, call_path(route), pairs, split_query(query, pairs), &why);
}

static options accepted(call_kind route, const char *query)
{
    options values;
    ck_assert_msg(read_query(route, span_of(query), &values) == STATUS_OK, "%s", why.detail);
    return values;
}

START_TEST(defaults_follow_the_detector_in_any_order)
{
    const options fast = accepted(CALL_FEATURES, "max_corners=7&detector=fast");
    ck_assert(fast.max_corners == 7 && fast.min_distance == 0 &&
              fast.descriptor == DESCRIPTOR_BRIEF);
    const options pair = accepted(CALL_MATCH, "descriptor_bytes=64");
    ck_assert(pair.max_corners == 2000 && pair.detector == DETECTOR_ORB &&
              pair.descriptor_bytes == 32);
    const options harris = accepted(CALL_STEREO, "detector=harris");
    ck_assert(harris.max_corners == 2000 && harris.min_distance == 10 &&
              harris.descriptor == DESCRIPTOR_BRIEF);
    ck_assert_int_eq(accepted(CALL_FEATURES, "descriptor=none").descriptor_bytes, 0);
}
END_TEST

START_TEST(values_are_read_as_people_type_them)
{
    const options values = accepted(
        CALL_IMAGE, "&grid= 8 X 6 &roi=-5, 10, 20, "
                    "30&subpixel=TRUE&draw=1&color=0&&quality=5E-2&format=PNM&camera= Front ");
    const options *settings = &values;
    ck_assert(settings->grid_columns == 8 && settings->grid_rows == 6);
    ck_assert(settings->has_roi &&
              memcmp(&settings->roi, &(rect){-5, 10, 15, 40}, sizeof(rect)) == 0);
    ck_assert(settings->subpixel && values.draw && !values.color && settings->quality == 0.05);
    ck_assert_int_eq(values.picture_format, IMAGE_PNM);
    ck_assert_str_eq(values.camera, "Front");
}
END_TEST

static const struct {
    call_kind route;
    const char *query, *detail;
} refusals[] = {
    {CALL_FEATURES, "detector=surf", "must be shi-tomasi, harris, fast, orb or sift"},
    {CALL_FEATURES, "detector=sift&descriptor=orb", "leave descriptor out"},
    {CALL_MATCH, "detector=fast&descriptor=sift", "give detector=sift"},
    {CALL_FEATURES, "first_octave=5", "auto, -1, 0, 1, 2, 3 or 4"},
    {CALL_FEATURES, "max_corners=1.5", "a whole number from 1 to 100000"},
    {CALL_FEATURES, "max_corners=0x10", "max_corners"},
    {CALL_FEATURES, "max_corners", "max_corners"},
    {CALL_FEATURES, "quality=1e-999", "above 0"},
    {CALL_FEATURES, "harris_k=0,04", "a number from 0 to 0.25"},
    {CALL_FEATURES, "subpixel=yes", "true or false"},
    {CALL_FEATURES, "grid=8", "8x6"},
    {CALL_FEATURES, "grid=8x6x", "8x6"},
    {CALL_FEATURES, "grid=0x6", "8x6"},
    {CALL_FEATURES, "grid=8x65", "8x6"},
    {CALL_FEATURES, "roi=1,2,3", "x,y,width,height"},
    {CALL_FEATURES, "roi=1,2,3,4,", "x,y,width,height"},
    {CALL_FEATURES, "roi=1,2,0,4", "x,y,width,height"},
    {CALL_FEATURES, "roi=1,2,2147483647,4", "x,y,width,height"},
    {CALL_FEATURES, "levels=2&levels=2", "levels is given twice"},
    {CALL_FEATURES, "detector=orb&descriptor=brief", "descriptor=brief"},
    {CALL_FEATURES, "view=left&camera_id=1", "camera_id and view"},
    {CALL_FEATURES, "format=png", "json or npz"},
    {CALL_DENSE, "upsample=2",
     "/v1/dense has no parameter 'upsample'; it takes descriptor_bytes, "},
    {CALL_MATCH, "descriptor=none", "nothing to match"},
    {CALL_PAIRS, "a_name_so_long_that_only_its_start_is_quoted_and_the_whole_list_still_fits=1",
     "match_neighbors, timeout_ms"},
    {CALL_STEREO, "undistort=points", "unrectified"},
};

START_TEST(refusals_say_what_would_do)
{
    options values;
    ck_assert_int_eq(read_query(refusals[_i].route, span_of(refusals[_i].query), &values),
                     STATUS_BAD_REQUEST);
    ck_assert_msg(strstr(why.detail, refusals[_i].detail), "%s", why.detail);
}
END_TEST

START_TEST(a_zero_byte_does_not_end_a_value)
{
    options values;
    ck_assert_int_eq(read_query(CALL_FEATURES, (span){(const uint8_t *)"levels=2\0x", 10}, &values),
                     STATUS_BAD_REQUEST);
    ck_assert_int_eq(read_query(CALL_FEATURES, (span){(const uint8_t *)"camera=a\0x", 10}, &values),
                     STATUS_BAD_REQUEST);
}
END_TEST

/* A slip in either table would otherwise leave a default at zero in silence. */
START_TEST(every_default_is_a_value_that_its_rule_takes)
{
    for (const option_rule *rule = OPTION_RULES; rule->name; rule++)
        if (rule->initial)
            ck_assert_int_eq(
                option_check((option_text){span_of(rule->name), span_of(rule->initial)}, &why),
                STATUS_OK);
    for (const detector_traits *detector = DETECTORS; detector < DETECTORS + DETECTOR_COUNT;
         detector++)
        for (int i = 0; i < MAX_DETECTOR_OPTIONS; i++) {
            const char *name = detector->defaults[i].name;
            if (detector->uses[i])
                ck_assert(option_find(span_of(detector->uses[i]), CALL_FEATURES));
            if (detector->ignores[i])
                ck_assert(option_find(span_of(detector->ignores[i]), CALL_FEATURES));
            if (!name) continue;
            ck_assert(option_find(span_of(name), CALL_FEATURES));
            ck_assert_int_eq(
                option_check((option_text){span_of(name), span_of(detector->defaults[i].value)},
                             &why),
                STATUS_OK);
        }
}
END_TEST

SUITE(options)
{
    TCase *tests = suite_case(suite, "options");
    tcase_add_test(tests, defaults_follow_the_detector_in_any_order);
    tcase_add_test(tests, values_are_read_as_people_type_them);
    tcase_add_loop_test(tests, refusals_say_what_would_do, 0, ARRAY_LEN(refusals));
    tcase_add_test(tests, every_default_is_a_value_that_its_rule_takes);
    tcase_add_test(tests, a_zero_byte_does_not_end_a_value);
}
