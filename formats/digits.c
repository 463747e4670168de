#include "formats/digits.h"

#include <float.h>
#include <stdio.h>
#include <stdlib.h>

#define TEN(p) p "0" p "1" p "2" p "3" p "4" p "5" p "6" p "7" p "8" p "9"
/* clang-format off */
#define HUNDRED(p) TEN(p "0") TEN(p "1") TEN(p "2") TEN(p "3") TEN(p "4") \
                   TEN(p "5") TEN(p "6") TEN(p "7") TEN(p "8") TEN(p "9")
const char point_and_digits[] =
    HUNDRED(".0") HUNDRED(".1") HUNDRED(".2") HUNDRED(".3") HUNDRED(".4")
    HUNDRED(".5") HUNDRED(".6") HUNDRED(".7") HUNDRED(".8") HUNDRED(".9");
/* clang-format on */

enum {
    SIGNIFICANT_DIGITS = 6,
    MOST_PLAIN_PLACES = 4, /* a value below 1e-4 takes an exponent */
    PLACE_BIAS = 6
};

static char *put_natural(char *at, uint32_t value)
{
    char text[INTEGER_CHARS];
    size_t start = sizeof text;
    do {
        text[--start] = (char)('0' + value % 10);
        value /= 10;
    } while (value);
    return mempcpy(at, text + start, sizeof text - start);
}

char *put_wide_integer(char *at, int32_t value)
{
    if (value < 0) *at++ = '-';
    return put_natural(at, value < 0 ? 0U - (uint32_t)value : (uint32_t)value);
}

char *put_any_decimal(char *at, float value)
{
    if (!(fabsf(value) <= DECIMAL_LIMIT)) return put_text(at, "null");
    const int64_t thousandths = llrint(fabs((double)value) * 1000);
    const uint32_t fraction = (uint32_t)(thousandths % 1000);
    if (value < 0 && thousandths) *at++ = '-';
    at = put_integer(at, (int32_t)(thousandths / 1000));
    return put_word(at, digits_word(fraction), fraction ? 4 : 0);
}

static char *put_printed(char *at, int digits, double value)
{
    if (!isfinite(value)) return put_text(at, "null");
    return at + snprintf(at, REAL_CHARS + 1, "%.*g", digits, value);
}

char *put_real(char *at, double value)
{
    /* A number that was typed with few digits comes out as it was typed. */
    for (int digits = DBL_DIG; digits < DBL_DECIMAL_DIG && isfinite(value); digits++) {
        char *end = put_printed(at, digits, value);
        if (strtod(at, NULL) == value) return end;
    }
    return put_printed(at, DBL_DECIMAL_DIG, value);
}

/* Lays out six digits, the first of which stands `place` positions after the point. */
static char *put_placed(char *at, uint64_t digits, int place)
{
    if (place > MOST_PLAIN_PLACES) {
        const uint64_t mantissa =
            (digits & 0xFF) | '.' << 8 | digits >> 8 << 16 | (uint64_t)'e' << 56;
        at = mempcpy(at, &mantissa, sizeof mantissa);
        *at++ = '-';
        return put_below_10000(at, (uint32_t)place);
    }
    if (place > 0) {
        put_text(at, "0.000000");
        memcpy(at + place + 1, &digits, sizeof digits);
        return at + place + 1 + SIGNIFICANT_DIGITS;
    }
    const int whole_digits = 1 - place;
    const uint64_t decimals = digits >> (8 * whole_digits) << 8 | '.';
    memcpy(at, &digits, sizeof digits);
    memcpy(at + whole_digits, &decimals, sizeof decimals);
    return at + SIGNIFICANT_DIGITS + 1;
}

/* For 1e-15 <= value < 1e5. */
static char *put_ordinary(char *at, float value)
{
    static const double scales[] = {1e-1, 1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,
                                    1e7,  1e8,  1e9,  1e10, 1e11, 1e12, 1e13, 1e14,
                                    1e15, 1e16, 1e17, 1e18, 1e19, 1e20, 1e21};
    /* The first digit's place, or one less, from the binary exponent: log10(2) is 1233 / 4096. */
    const int halvings = 126 - (int)(float_bits(value) >> 23);
    int biased = (halvings * 1233 + (PLACE_BIAS + 1) * 4096) / 4096;
    biased += value * scales[biased] < 99999.95;
    const uint32_t rounded = (uint32_t)lrint(value * scales[biased]);
    if (rounded > 999999 || biased < PLACE_BIAS - 4) /* it rounds up to a power of ten */
        return put_printed(at, SIGNIFICANT_DIGITS, value);

    const uint32_t leading = rounded / 1000;
    const uint64_t trailing = digits_word(rounded - leading * 1000) >> 8;
    return put_placed(at, digits_word(leading) >> 8 | trailing << 24, biased - PLACE_BIAS);
}

char *put_significant(char *at, float value)
{
    const float size = fabsf(value);
    if (size >= 1 && size < 1e6F && (float)(int32_t)value == value)
        return put_integer(at, (int32_t)value);
    if (!(size >= 1e-15F && size < 1e5F)) return put_printed(at, SIGNIFICANT_DIGITS, value);
    *at = '-';
    return put_ordinary(at + (value < 0), size);
}
