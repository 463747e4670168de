#include "api/api.h"
#include "formats/document.h"
#include "tests/support/suite.h"

#include <float.h>
#include <jansson.h>
#include <stdlib.h>

enum {
    ROWS = 300
};

/* Many rows, each the longest value of its kind. */
static void describe_longest(document *doc, element_kind kind, int width)
{
    static const float decimals[] = {-1e9F, -1e9F, -1e9F};
    static const float scores[] = {-0.000123456F, -1.23456e-33F, -FLT_MAX};
    static const double reals[] = {-DBL_MIN, -DBL_MIN, -DBL_MIN};
    static const int32_t integers[] = {INT32_MIN, INT32_MIN, INT32_MIN};
    static const uint16_t shorts[] = {UINT16_MAX, UINT16_MAX, UINT16_MAX};
    const uint16_t sizes[] = {pack_size(MOST_SIZE), pack_size(MOST_SIZE), pack_size(MOST_SIZE)};
    static const uint8_t zeros[MAX_DESCRIPTOR_BYTES];
    static const keypoint owners[ROWS];
    static const uint8_t losses[] = {LOSS_INCONSISTENT, LOSS_INCONSISTENT, LOSS_INCONSISTENT};
    const void *const rows[] = {decimals, scores, reals,  integers, shorts,
                                sizes,    zeros,  losses, zeros};
    document_open_list(doc, "results");
    document_open_object(doc, NULL);
    document_table(
        doc, "rows",
        (table){kind, rows[kind], 0, ROWS, kind == ELEMENT_BYTE ? 16 << width : width, owners});
    document_close(doc);
    document_close(doc);
}

START_TEST(the_measured_room_is_enough)
{
    for (int variant = 0; variant < 8; variant++) {
        const document_format format = variant % 2 ? FORMAT_NPZ : FORMAT_JSON;
        document doc;
        document_begin(&doc, format, NULL);
        describe_longest(&doc, (element_kind)_i, variant / 2);
        const size_t room = document_end(&doc);

        char *buffer = calloc(2, room);
        document_begin(&doc, format, buffer);
        describe_longest(&doc, (element_kind)_i, variant / 2);
        const size_t size = document_end(&doc);
        ck_assert_uint_le(size, room);
        ck_assert(memcmp(buffer + room, buffer + room + 1, room - 1) == 0 && !buffer[room]);
        json_t *parsed = json_loadb(buffer, size, 0, NULL);
        const json_t *first = json_array_get(json_object_get(parsed, "results"), 0);
        ck_assert_uint_eq(json_array_size(json_object_get(first, "rows")),
                          format == FORMAT_JSON ? ROWS : 0);
        json_decref(parsed);
        free(buffer);
    }
}
END_TEST

START_TEST(every_loss_has_room_for_its_name)
{
    for (loss why = LOSS_NONE + 1; why < LOSS_COUNT; why++)
        ck_assert_uint_le(strlen(loss_name(why)), LOSS_NAME_CHARS);
}
END_TEST

START_TEST(json_has_this_exact_shape)
{
    const float points[][2] = {{1, 2.5F}, {NAN, NAN}};
    char text[2048] = {0};
    document doc;
    document_begin(&doc, FORMAT_JSON, text);
    document_integer(&doc, "n", -3);
    document_table(&doc, "points", packed_table(ELEMENT_DECIMAL, points, 2, 2));
    document_table(&doc, "none", packed_table(ELEMENT_FLAG, points, 0, 0));
    document_open_object(&doc, "inner");
    document_null(&doc, "a");
    document_decimal(&doc, "b", NAN);
    document_close(&doc);
    text[document_end(&doc)] = '\0';
    ck_assert_str_eq(
        text,
        "{\"n\":-3,\"points\":[[1,2.500],null],\"none\":[],\"inner\":{\"a\":null,\"b\":null}}\n");
}
END_TEST

static void check_detail(const problem *why, const char *wanted)
{
    char body[API_PROBLEM_BYTES];
    json_t *parsed = json_loadb(body, api_write_problem(why, body), 0, NULL);
    ck_assert_ptr_nonnull(parsed);
    ck_assert_int_eq(json_integer_value(json_object_get(parsed, "status")),
                     api_http_status(why->code));
    ck_assert_str_eq(json_string_value(json_object_get(parsed, "detail")), wanted);
    json_decref(parsed);
}

#define BAD "\xEF\xBF\xBD"

START_TEST(any_bytes_make_a_valid_problem)
{
    check_detail(&(problem){STATUS_BAD_REQUEST, "\"\\\r\n\x01<b> caméra 🙂"},
                 "\"\\\r\n\x01<b> caméra 🙂");
    check_detail(
        &(problem){STATUS_NOT_FOUND, "\xFF \xC0\x80 \xED\xA0\x80 \xF4\x90\x80\x80 \xE2\x82"},
        BAD " " BAD BAD " " BAD BAD BAD " " BAD BAD BAD BAD " " BAD BAD);
    problem longest = {.code = STATUS_UNSUPPORTED_IMAGE};
    memset(longest.detail, 1, sizeof longest.detail - 1);
    check_detail(&longest, longest.detail);
}
END_TEST

SUITE(document)
{
    TCase *tests = suite_case(suite, "document");
    tcase_add_loop_test(tests, the_measured_room_is_enough, 0, ELEMENT_BYTE + 1);
    tcase_add_test(tests, every_loss_has_room_for_its_name);
    tcase_add_test(tests, json_has_this_exact_shape);
    tcase_add_test(tests, any_bytes_make_a_valid_problem);
}
