#include "formats/digits.h"
#include "tests/support/random.h"
#include "tests/support/suite.h"

#include <stdio.h>
#include <stdlib.h>

static char written[64];

static const char *ended(char *end, int most_chars)
{
    ck_assert_int_le(end - written, most_chars);
    *end = '\0';
    return written;
}

static const char *decimal(float value)
{
    return ended(put_decimal(written, value), DECIMAL_CHARS);
}

static const char *significant(float value)
{
    return ended(put_significant(written, value), SIGNIFICANT_CHARS);
}

START_TEST(integers_read_as_printf_has_them)
{
    static const int32_t far[] = {99999, 100000, INT32_MAX, -1, -10000, INT32_MIN};
    for (int i = 0; i < 10100 + (int)ARRAY_LEN(far); i++) {
        const int32_t value = i < 10100 ? i : far[i - 10100];
        char wanted[32];
        snprintf(wanted, sizeof wanted, "%d", value);
        ck_assert_str_eq(ended(put_integer(written, value), INTEGER_CHARS), wanted);
    }
}
END_TEST

START_TEST(decimals_have_three_places_unless_whole)
{
    ck_assert_str_eq(decimal(0), "0");
    ck_assert_str_eq(decimal(-0.0F), "0");
    ck_assert_str_eq(decimal(-0.0001F), "0");
    ck_assert_str_eq(decimal(812), "812");
    ck_assert_str_eq(decimal(-0.25F), "-0.250");
    ck_assert_str_eq(decimal(359.9999F), "360");
    ck_assert_str_eq(decimal(9998.9999F), "9999");
    ck_assert_str_eq(decimal(65499.75F), "65499.750");
    ck_assert_str_eq(decimal(-1e9F), "-1000000000");
    ck_assert_str_eq(decimal(NAN), "null");
    ck_assert_str_eq(decimal(INFINITY), "null");
}
END_TEST

START_TEST(decimals_round_as_printf_does)
{
    rng random = {1};
    for (int i = 0; i < 20000; i++) {
        const float value =
            (float)((rng_unit(&random) - 0.1) * pow(10, rng_between(&random, 0, 6)));
        char wanted[32];
        snprintf(wanted, sizeof wanted, "%.3f", value);
        ck_assert_msg(strtod(decimal(value), NULL) == strtod(wanted, NULL), "%s for %s", written,
                      wanted);
    }
}
END_TEST

START_TEST(scores_take_the_shortest_layout)
{
    ck_assert_str_eq(significant(0), "0");
    ck_assert_str_eq(significant(254), "254");
    ck_assert_str_eq(significant(0.2134F), "0.213400");
    ck_assert_str_eq(significant(-0.000123456F), "-0.000123456");
    ck_assert_str_eq(significant(1.5e-7F), "1.50000e-7");
    ck_assert_str_eq(significant(12345.67F), "12345.7");
    ck_assert_str_eq(significant(0.99999994F), "1");
    ck_assert_str_eq(significant(NAN), "null");
}
END_TEST

static void check_six_digits(float value)
{
    char wanted[32];
    snprintf(wanted, sizeof wanted, "%.5e", value);
    char *end = NULL;
    const double read_back = strtod(significant(value), &end);
    ck_assert_msg(!*end && end[-1] != '.' && read_back == strtod(wanted, NULL), "%s for %s",
                  written, wanted);
}

START_TEST(scores_keep_six_digits_at_any_size)
{
    rng random = {2};
    for (int i = 0; i < 20000; i++) {
        const float value = float_from_bits((uint32_t)rng_next(&random));
        if (isfinite(value)) check_six_digits(value);
    }
    for (int power = -20; power <= 8; power++)
        for (int step = -40; step <= 40; step++)
            check_six_digits(float_from_bits(float_bits((float)pow(10, power)) + (uint32_t)step));
}
END_TEST

static const char *real(double value)
{
    return ended(put_real(written, value), REAL_CHARS);
}

START_TEST(reals_come_back_as_they_were_typed)
{
    static const char *const typed[] = {"-0.35",
                                        "458.654",
                                        "1.76187114e-05",
                                        "0",
                                        "500",
                                        "0.7999999999999999",
                                        "0.30000000000000004"};
    for (size_t i = 0; i < ARRAY_LEN(typed); i++)
        ck_assert_str_eq(real(strtod(typed[i], NULL)), typed[i]);
    ck_assert_str_eq(real(NAN), "null");
    rng random = {1};
    for (int i = 0; i < 2000; i++) {
        const double value = ldexp(rng_unit(&random) / 3 - 0.1, i - 1000);
        ck_assert(strtod(real(value), NULL) == value);
    }
}
END_TEST

START_TEST(hex_spells_every_byte_in_every_place)
{
    for (int first = 0; first < 256; first++) {
        uint8_t bytes[16];
        char wanted[33];
        for (int i = 0; i < 16; i++) {
            bytes[i] = (uint8_t)(first + 37 * i);
            snprintf(&wanted[2 * i], 3, "%02x", bytes[i]);
        }
        ck_assert_str_eq(ended(put_hex_block(written, bytes), 32), wanted);
    }
}
END_TEST

SUITE(digits)
{
    TCase *tests = suite_case(suite, "digits");
    tcase_add_test(tests, integers_read_as_printf_has_them);
    tcase_add_test(tests, decimals_have_three_places_unless_whole);
    tcase_add_test(tests, decimals_round_as_printf_does);
    tcase_add_test(tests, scores_take_the_shortest_layout);
    tcase_add_test(tests, scores_keep_six_digits_at_any_size);
    tcase_add_test(tests, reals_come_back_as_they_were_typed);
    tcase_add_test(tests, hex_spells_every_byte_in_every_place);
}
