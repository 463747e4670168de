/* Every route, in this process, so that the sanitizers see it. The Python tests check
 * the values. */
#include "core/text.h"
#include "tests/support/api_client.h"
#include "tests/support/jpeg_maker.h"
#include "tests/support/suite.h"

#include <stdlib.h>

#define LENS                                                                                       \
    "  camera_model: pinhole\n  intrinsics: [200, 200, 120, 90]\n  distortion_model: radtan\n  "   \
    "distortion_coeffs: [-0.1, 0, 0, 0]\n  resolution: [240, 180]\n"
#define SHIFTED(x, y)                                                                              \
    "cam0:\n" LENS "cam1:\n" LENS "  T_cn_cnm1: [[1, 0, 0, " #x "], [0, 1, 0, " #y                 \
    "], [0, 0, 1, 0], [0, 0, 0, 1]]\n"
#define HEX "\"000102030405060708090A0B0C0D0E0F101112131415161718191a1b1c1d1e1f\""
#define STORED(more)                                                                               \
    "{\"descriptor\": \"orb\", \"corners\": [[1, 2], [3.5, 4]], \"descriptors\": [null, " HEX      \
    "]" more "}"

static const char one_camera[] = "cam0:\n" LENS;

/* Parts with these contents stand for the photo, half of it, and a smaller one. */
static const char photo[] = "photo", cut_photo[] = "cut", small_photo[] = "small";

enum {
    MOST_PARTS = 5,
    BUDGET_BYTES = 64 << 20
};

typedef struct example {
    call_kind route;
    const char *query;
    const char *parts[2 * MOST_PARTS + 1]; /* names and contents in turn */
    status wanted;
    const char *text; /* found in the reply, or in the problem's detail */
} example;

static const example examples[] = {
    {CALL_FEATURES, "max_corners=3", {"image", photo}, STATUS_OK, "\"count\":3,"},
    {CALL_FEATURES,
     "detector=orb&format=npz",
     {"image", photo, "mask", photo},
     STATUS_OK,
     "levels.npy"},
    {CALL_FEATURES,
     "",
     {"image", photo, "points", "[[3, 4.5]]"},
     STATUS_OK,
     "[[3,4.500]],\"descriptors\":[null]}"},
    {CALL_FEATURES, "format=npz", {"image", photo, "points", "[]"}, STATUS_OK, "valid.npy"},
    {CALL_FEATURES,
     "undistort=points&descriptor=none",
     {"image", photo, "points", "[[120, 90]]", "camera", one_camera},
     STATUS_OK,
     "\"undistorted\":[[120,90]]"},
    {CALL_PAIRS,
     "max_corners=90&neighbors=1&model=homography&guided=true",
     {"image", photo, "image", photo, "pairs", "[[1, 0]]"},
     STATUS_OK,
     "\"neighbors\":[[1],[0]]"},
    {CALL_BATCH,
     "",
     {"image", photo, "image", "GIF89a", "image", cut_photo, "image", ""},
     STATUS_OK,
     "damaged-image"},
    {CALL_BATCH,
     "",
     {"image", small_photo, "image", photo, "camera", one_camera},
     STATUS_OK,
     "size-mismatch"},
    {CALL_IMAGE,
     "format=pnm&draw=1&color=1&upsample=2",
     {"image", photo},
     STATUS_OK,
     "P6\n480 360"},
    {CALL_IMAGE,
     "draw=1&descriptor=none",
     {"image", photo, "points", "[[0, 0], [239, 179], [-1e9, 1e9]]"},
     STATUS_OK,
     "PNG"},
    {CALL_IMAGE, "format=jpeg&filter=red", {"image", photo, "mask", photo}, STATUS_OK, "JFIF"},
    {CALL_DENSE, "stride=7&descriptor_bytes=16", {"image", photo}, STATUS_OK, "(26, 35, 16, )"},
    {CALL_MATCH,
     "model=homography",
     {"a", photo, "b", photo},
     STATUS_OK,
     "\"type\":\"homography\""},
    {CALL_MATCH,
     "",
     {"a", STORED(""), "b", STORED(", \"note\": {}")},
     STATUS_OK,
     "\"matches\":[[1,1]],\"distances\":[0],\"model\":null"},
    {CALL_MATCH,
     "format=npz",
     {"a", photo, "b", STORED(", \"undistorted\": [null, [1, 1]]")},
     STATUS_OK,
     "b/undistorted.npy"},
    {CALL_STEREO,
     "",
     {"left", photo, "right", photo, "camera", SHIFTED(-0.1, 0)},
     STATUS_OK,
     "\"rectification\":{\"R1\""},
    {CALL_DISPARITY,
     "disparities=16&fill=1",
     {"left", photo, "right", photo},
     STATUS_OK,
     "(180, 240, )"},
    {CALL_DISPARITY,
     "disparities=16&format=png",
     {"left", photo, "right", photo},
     STATUS_OK,
     "PNG"},
    {CALL_DISPARITY,
     "min_disparity=1&disparities=16&format=ply",
     {"left", photo, "right", photo, "camera", SHIFTED(-0.1, 0)},
     STATUS_OK,
     "element vertex"},
    {CALL_CAMERA,
     "camera_id=cam1",
     {"camera", SHIFTED(-0.1, 0)},
     STATUS_OK,
     "[[200,0,120],[0,200,90],[0,0,1]]"},

    {CALL_FEATURES, "", {"file", photo}, STATUS_BAD_REQUEST, "no part 'file'"},
    {CALL_FEATURES, "", {"mask", photo}, STATUS_BAD_REQUEST, "'image' is missing"},
    {CALL_FEATURES,
     "",
     {"image", photo, "image", photo},
     STATUS_BAD_REQUEST,
     "'image' is given twice"},
    {CALL_FEATURES, "", {"image", cut_photo}, STATUS_DAMAGED_IMAGE, "JPEG"},
    {CALL_FEATURES,
     "",
     {"image", photo, "mask", small_photo},
     STATUS_SIZE_MISMATCH,
     "100x80, but the image is 240x180"},
    {CALL_FEATURES, "", {"image", photo, "mask", "GIF89a"}, STATUS_UNSUPPORTED_IMAGE, "'mask'"},
    {CALL_FEATURES,
     "",
     {"image", photo, "points", "[[1, 2],\n[3 4]]"},
     STATUS_BAD_REQUEST,
     "line 2"},
    {CALL_FEATURES,
     "",
     {"image", photo, "points", "[[1, 2], [1, \"2\"]]"},
     STATUS_BAD_REQUEST,
     "1 must be [x, y]"},
    {CALL_FEATURES, "", {"image", photo, "points", "[[1, 2, 1e7]]"}, STATUS_BAD_REQUEST, "degrees"},
    {CALL_FEATURES, "", {"image", photo, "points", ""}, STATUS_BAD_REQUEST, "'points'"},
    {CALL_FEATURES, "view=left", {"image", photo}, STATUS_BAD_REQUEST, "view needs a calibration"},
    {CALL_FEATURES,
     "camera=x",
     {"image", photo, "camera", one_camera},
     STATUS_BAD_REQUEST,
     "camera=NAME and"},
    {CALL_FEATURES, "camera=x", {"image", photo}, STATUS_NOT_FOUND, "--cameras"},
    {CALL_BATCH, "", {"image", photo, "camera", SHIFTED(-0.1, 0)}, STATUS_BAD_REQUEST, "camera_id"},
    {CALL_FEATURES, "", {"image", photo, "mask", cut_photo}, STATUS_DAMAGED_IMAGE, "'mask'"},
    {CALL_MATCH, "", {"a", photo, "b", cut_photo}, STATUS_DAMAGED_IMAGE, "'b'"},
    {CALL_MATCH,
     "",
     {"a", photo, "b", STORED(", \"detector\": \"surf\"")},
     STATUS_BAD_REQUEST,
     "'detector'"},
    {CALL_MATCH, "", {"a", photo, "b", "GIF89a"}, STATUS_UNSUPPORTED_IMAGE, "'b'"},
    {CALL_MATCH,
     "detector=fast",
     {"a", photo, "b", STORED("")},
     STATUS_BAD_REQUEST,
     "32-byte brief"},
    {CALL_MATCH,
     "",
     {"a", STORED(", \"scores\": [1]"), "b", photo},
     STATUS_BAD_REQUEST,
     "each of the 2 corners"},
    {CALL_MATCH,
     "",
     {"a", STORED(", \"descriptor_bytes\": 16"), "b", photo},
     STATUS_BAD_REQUEST,
     "32 for orb"},
    {CALL_MATCH, "", {"a", "[[1, 2]]", "b", photo}, STATUS_BAD_REQUEST, "'descriptors'"},
    {CALL_STEREO, "", {"left", photo}, STATUS_BAD_REQUEST, "'right' is missing"},
    {CALL_STEREO, "", {"image", photo, "right", photo}, STATUS_BAD_REQUEST, "beside 'image'"},
    {CALL_STEREO,
     "",
     {"left", photo, "right", photo, "left_map", ""},
     STATUS_BAD_REQUEST,
     "'right_map'"},
    {CALL_CAMERA, "", {NULL}, STATUS_BAD_REQUEST, "no calibration"},
};

static status send_example(api_client *client, const example *sent)
{
    const made_file large = make_jpeg(&(jpeg_recipe){.width = 240, .height = 180, .seed = 1});
    const made_file small = make_jpeg(&(jpeg_recipe){.width = 100, .height = 80});
    sent_part parts[MOST_PARTS + 1] = {0};
    for (int i = 0; sent->parts[2 * i]; i++) {
        const char *content = sent->parts[2 * i + 1];
        parts[i] = (sent_part){sent->parts[2 * i], span_of(content)};
        if (content == photo) parts[i].content = file_span(large);
        if (content == cut_photo) parts[i].content = (span){large.data, large.size / 2};
        if (content == small_photo) parts[i].content = file_span(small);
    }
    const status result = api_client_send_form(client, sent->route, sent->query, parts);
    free(large.data);
    free(small.data);
    return result;
}

static void check_example(engine_settings config, const example *sent)
{
    api_client client;
    api_client_open(&client, config, BUDGET_BYTES);
    const status result = send_example(&client, sent);
    ck_assert_msg(result == sent->wanted, "status %d: %s", result, client.why.detail);
    const span answer = result ? span_of(client.why.detail) : client.reply;
    ck_assert_msg(memmem(answer.data, answer.size, sent->text, strlen(sent->text)), "%.*s",
                  (int)min_size(answer.size, 500), (const char *)answer.data);
    ck_assert_uint_eq(api_client_close(&client), 0);
}

START_TEST(examples_get_their_answers)
{
    check_example(test_engine_settings(), &examples[_i]);
}
END_TEST

static const struct {
    size_t limit; /* its offset */
    size_t needed;
    example sent;
} limited[] = {
#define LIMIT(name) offsetof(engine_settings, name)
    {LIMIT(max_pixels),
     480 * 360,
     {CALL_FEATURES, "upsample=2", {"image", photo}, .text = "--max-pixels"}},
    {LIMIT(max_batch_images),
     2,
     {CALL_BATCH, "", {"image", photo, "image", photo}, .text = "--max-batch-images"}},
    {LIMIT(max_batch_corners),
     2000,
     {CALL_BATCH, "", {"image", photo, "image", photo}, .text = "--max-batch-corners"}},
    {LIMIT(max_points),
     2,
     {CALL_FEATURES, "", {"image", photo, "points", "[[1,2],[3,4]]"}, .text = "--max-points"}},
    {LIMIT(max_points), 2, {CALL_MATCH, "", {"a", photo, "b", STORED("")}, .text = "--max-points"}},
    {LIMIT(max_json_bytes),
     7,
     {CALL_FEATURES, "", {"image", photo, "points", "[[1,2]]"}, .text = "--max-json-bytes"}},
    {LIMIT(max_calibration_bytes),
     sizeof one_camera - 1,
     {CALL_CAMERA, "", {"camera", one_camera}, .text = "--max-calibration-bytes"}},
    {LIMIT(max_dense_bytes),
     120 * 90 * 32,
     {CALL_DENSE, "stride=2", {"image", photo}, .text = "--max-dense-bytes"}},
    {LIMIT(max_dense_bytes),
     240 * 180 * 4,
     {CALL_DISPARITY,
      "disparities=8",
      {"left", photo, "right", photo},
      .text = "--max-dense-bytes"}},
    {LIMIT(max_disparity_volume),
     240 * 180 * 8,
     {CALL_DISPARITY,
      "disparities=8",
      {"left", photo, "right", photo},
      .text = "--max-disparity-volume"}},
};

START_TEST(limits_hold_to_the_unit)
{
    engine_settings config = test_engine_settings();
    size_t *limit = (size_t *)((char *)&config + limited[_i].limit);
    example sent = limited[_i].sent;
    *limit = limited[_i].needed - 1;
    sent.wanted = STATUS_TOO_LARGE;
    check_example(config, &sent);

    *limit = limited[_i].needed;
    sent.wanted = STATUS_OK;
    sent.text = "";
    check_example(config, &sent);
}
END_TEST

/* From no room at all to enough, each example works or is too large, and leaks nothing. No retry
 * could help a request that is alone, so it is never told to try again. */
START_TEST(a_short_budget_is_a_clean_refusal)
{
    engine_settings config = test_engine_settings();
    config.map_cache_memory = 1;
    status result = STATUS_TOO_LARGE;
    for (size_t bytes = 64 << 10; result != STATUS_OK; bytes += bytes / 4) {
        api_client client;
        api_client_open(&client, config, bytes);
        result = send_example(&client, &examples[_i]);
        ck_assert_msg(result == STATUS_OK || result == STATUS_TOO_LARGE, "%s", client.why.detail);
        ck_assert_uint_eq(api_client_close(&client), 0);
    }
}
END_TEST

SUITE(routes)
{
    int answered = 0;
    while (examples[answered].wanted == STATUS_OK)
        answered++;
    TCase *tests = suite_case(suite, "routes");
    tcase_add_loop_test(tests, examples_get_their_answers, 0, ARRAY_LEN(examples));
    tcase_add_loop_test(tests, limits_hold_to_the_unit, 0, ARRAY_LEN(limited));
    tcase_add_loop_test(tests, a_short_budget_is_a_clean_refusal, 0, answered);
}
