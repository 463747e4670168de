#include "core/cancel.h"
#include "core/text.h"
#include "formats/json_input.h"
#include "tests/support/suite.h"

#include <stdlib.h>

static const json_limits limits = {{1 << 20, "bytes"}, {100000, "points"}};
static size_t allocated;

/* As glibc does, it counts a word before each block and rounds up. */
static void *counting_malloc(size_t bytes)
{
    allocated += round_up(bytes + sizeof(size_t), 16);
    return malloc(bytes);
}

static json_text checked(const char *text)
{
    json_text out;
    problem why;
    ck_assert_int_eq(
        json_input_check(span_of(text), JSON_LIST, &limits, (allocator){0}, &out, &why), STATUS_OK);
    return out;
}

/* These shapes cost jansson the most for each byte. */
START_TEST(any_json_fits_its_memory)
{
    static const char *const pieces[] = {"0,",
                                         "[],",
                                         "{},",
                                         "\"\",",
                                         "{\"\":{}},",
                                         "[[0]],",
                                         "[0,0,0,0,0,0,0,0,0],",
                                         "\"\\u00e9 long text without punctuation \","};
    json_set_alloc_funcs(counting_malloc, free);
    static char text[1 << 17];
    for (int count = 1; count <= 2049; count = 2 * count - (count > 1)) {
        char *at = stpcpy(text, "[");
        for (int i = 0; i < count; i++)
            at = stpcpy(at, pieces[_i]);
        stpcpy(at, "0]");
        const json_text input = checked(text);
        problem why;
        allocated = 0;
        json_t *root = json_input_parse(input, &why);
        ck_assert_uint_eq(json_array_size(root), (size_t)count + 1);
        ck_assert_uint_le(allocated, input.tree_bytes);
        json_decref(root);
    }
    json_set_alloc_funcs(malloc, free);
}
END_TEST

START_TEST(a_cancelled_parse_is_not_called_bad_json)
{
    const cancellation due = {0};
    problem why;
    cancellation_watch(&due);
    ck_assert_ptr_null(json_input_parse(checked("[[1, 2]]"), &why));
    cancellation_watch(NULL);
    ck_assert_int_eq(why.code, STATUS_CANCELLED);
}
END_TEST

SUITE(json_input)
{
    TCase *tests = suite_case(suite, "parsing");
    tcase_add_loop_test(tests, any_json_fits_its_memory, 0, 8);
    tcase_add_test(tests, a_cancelled_parse_is_not_called_bad_json);
}
