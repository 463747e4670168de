/* Ranges and defaults are checked against openapi.yaml in test_specification.py. */
#include "api/parameters.h"
#include "core/text.h"
#include "tests/support/api_client.h"
#include "tests/support/suite.h"

static problem why;

static status read_query(api_route route, span query, parameters *out)
{
    api_parameter pairs[MOST_TEST_PARAMETERS];
    return parameters_read(out, &(api_request){route, pairs, split_query(query, pairs), NULL},
                           &why);
}

static parameters accepted(api_route route, const char *query)
{
    parameters values;
    ck_assert_msg(read_query(route, span_of(query), &values) == STATUS_OK, "%s", why.detail);
    return values;
}

START_TEST(defaults_follow_the_detector_in_any_order)
{
    const options fast = accepted(ROUTE_FEATURES, "max_corners=7&detector=fast").settings;
    ck_assert(fast.max_corners == 7 && fast.min_distance == 0 &&
              fast.descriptor == DESCRIPTOR_BRIEF);
    const options pair = accepted(ROUTE_MATCH, "descriptor_bytes=64").settings;
    ck_assert(pair.max_corners == 2000 && pair.detector == DETECTOR_ORB &&
              pair.descriptor_bytes == 32);
    const options harris = accepted(ROUTE_STEREO, "detector=harris").settings;
    ck_assert(harris.max_corners == 2000 && harris.min_distance == 10 &&
              harris.descriptor == DESCRIPTOR_BRIEF);
    ck_assert_int_eq(accepted(ROUTE_FEATURES, "descriptor=none").settings.descriptor_bytes, 0);
}
END_TEST

START_TEST(values_are_read_as_people_type_them)
{
    const parameters values = accepted(
        ROUTE_IMAGE, "&grid= 8 X 6 &roi=-5, 10, 20, "
                     "30&subpixel=TRUE&draw=1&color=0&&quality=5E-2&format=PNM&camera= Front ");
    const options *settings = &values.settings;
    ck_assert(settings->grid_columns == 8 && settings->grid_rows == 6);
    ck_assert(settings->has_roi &&
              memcmp(&settings->roi, &(rect){-5, 10, 15, 40}, sizeof(rect)) == 0);
    ck_assert(settings->subpixel && values.draw && !values.color && settings->quality == 0.05);
    ck_assert_int_eq(values.picture_format, IMAGE_PNM);
    ck_assert_str_eq(values.camera, "Front");
}
END_TEST

static const struct {
    api_route route;
    const char *query, *detail;
} refusals[] = {
    {ROUTE_FEATURES, "detector=sift", "must be shi-tomasi, harris, fast or orb"},
    {ROUTE_FEATURES, "max_corners=1.5", "a whole number from 1 to 100000"},
    {ROUTE_FEATURES, "max_corners=0x10", "max_corners"},
    {ROUTE_FEATURES, "max_corners", "max_corners"},
    {ROUTE_FEATURES, "quality=1e-999", "above 0"},
    {ROUTE_FEATURES, "harris_k=0,04", "a number from 0 to 0.25"},
    {ROUTE_FEATURES, "subpixel=yes", "true or false"},
    {ROUTE_FEATURES, "grid=8", "8x6"},
    {ROUTE_FEATURES, "grid=8x6x", "8x6"},
    {ROUTE_FEATURES, "grid=0x6", "8x6"},
    {ROUTE_FEATURES, "grid=8x65", "8x6"},
    {ROUTE_FEATURES, "roi=1,2,3", "x,y,width,height"},
    {ROUTE_FEATURES, "roi=1,2,3,4,", "x,y,width,height"},
    {ROUTE_FEATURES, "roi=1,2,0,4", "x,y,width,height"},
    {ROUTE_FEATURES, "roi=1,2,2147483647,4", "x,y,width,height"},
    {ROUTE_FEATURES, "levels=2&levels=2", "levels is given twice"},
    {ROUTE_FEATURES, "detector=orb&descriptor=brief", "descriptor=brief"},
    {ROUTE_FEATURES, "view=left&camera_id=1", "camera_id and view"},
    {ROUTE_FEATURES, "format=png", "json or npz"},
    {ROUTE_DENSE, "upsample=2",
     "/v1/dense has no parameter 'upsample'; it takes descriptor_bytes, "},
    {ROUTE_MATCH, "descriptor=none", "nothing to match"},
    {ROUTE_MATCH, "a_name_so_long_that_only_its_start_is_quoted_and_the_whole_list_still_fits=1",
     "inlier_px, timeout_ms"},
    {ROUTE_STEREO, "undistort=points", "unrectified"},
};

START_TEST(refusals_say_what_would_do)
{
    parameters values;
    ck_assert_int_eq(read_query(refusals[_i].route, span_of(refusals[_i].query), &values),
                     STATUS_BAD_REQUEST);
    ck_assert_msg(strstr(why.detail, refusals[_i].detail), "%s", why.detail);
}
END_TEST

START_TEST(a_zero_byte_does_not_end_a_value)
{
    parameters values;
    ck_assert_int_eq(
        read_query(ROUTE_FEATURES, (span){(const uint8_t *)"levels=2\0x", 10}, &values),
        STATUS_BAD_REQUEST);
    ck_assert_int_eq(
        read_query(ROUTE_FEATURES, (span){(const uint8_t *)"camera=a\0x", 10}, &values),
        STATUS_BAD_REQUEST);
}
END_TEST

SUITE(parameters)
{
    TCase *tests = suite_case(suite, "parameters");
    tcase_add_test(tests, defaults_follow_the_detector_in_any_order);
    tcase_add_test(tests, values_are_read_as_people_type_them);
    tcase_add_loop_test(tests, refusals_say_what_would_do, 0, ARRAY_LEN(refusals));
    tcase_add_test(tests, a_zero_byte_does_not_end_a_value);
}
