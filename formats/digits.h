/* Numbers as JSON text, several times faster than printf. A reply holds thousands of them, with
 * lengths that no branch predictor can guess, so the usual cases store whole words and then
 * advance by the true length. Each function returns the end of what it wrote, and may scribble on
 * up to DIGITS_SLACK bytes past it. */
#pragma once

#include "core/portable.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "replies are built from packed words");

enum {
    DIGITS_SLACK = 8,
    INTEGER_CHARS = sizeof "-2147483648" - 1,
    DECIMAL_CHARS = sizeof "-1000000000.001" - 1,
    SIGNIFICANT_CHARS = sizeof "-0.000123456" - 1,
    REAL_CHARS = sizeof "-1.2345678901234567e-308" - 1
};

#define DECIMAL_LIMIT 1e9F

/* Four characters for each n below 1000: a point and three digits. */
extern const char point_and_digits[];

static inline uint32_t digits_word(uint32_t below_1000)
{
    uint32_t word;
    memcpy(&word, point_and_digits + sizeof word * below_1000, sizeof word);
    return word;
}

static inline char *put_word(char *at, uint32_t word, int length)
{
    memcpy(at, &word, sizeof word);
    return at + length;
}

static inline char *put_below_10000(char *at, uint32_t value)
{
    const uint32_t thousands = value / 1000;
    const uint32_t word = digits_word(value - thousands * 1000) + ('0' - '.') + thousands;
    const int zeros = __builtin_ctz((word & 0x0F0F0FU) | 1U << 24) / 8;
    return put_word(at, word >> (8 * zeros), 4 - zeros);
}

char *put_wide_integer(char *at, int32_t value);

static inline char *put_integer(char *at, int32_t value)
{
    if ((uint32_t)value < 10000) return put_below_10000(at, (uint32_t)value);
    return put_wide_integer(at, value);
}

/* Three decimals, or none if they would be zeros. NaN, and what is past DECIMAL_LIMIT, is null. */
char *put_any_decimal(char *at, float value);

static inline char *put_decimal(char *at, float value)
{
    if (float_bits(value) >= float_bits(9999)) return put_any_decimal(at, value);
    const uint32_t truncated = (uint32_t)(int32_t)value;
    if (float_bits((float)(int32_t)truncated) == float_bits(value))
        return put_below_10000(at, truncated);
    const uint32_t thousandths = (uint32_t)lrint((double)value * 1000);
    const uint32_t whole = thousandths / 1000;
    const uint32_t fraction = thousandths - whole * 1000;
    return put_word(put_below_10000(at, whole), digits_word(fraction), fraction ? 4 : 0);
}

/* Six significant digits, or a whole number as it is. It never puts two values out of order. */
char *put_significant(char *at, float value);

/* Just enough digits to read back the same double; null if it is not finite. This one is slow. */
char *put_real(char *at, double value);

/* Sixteen bytes as lower-case hex. */
static inline char *put_hex_block(char *at, const uint8_t *bytes)
{
    typedef uint8_t bytes16 __attribute__((vector_size(16)));
    typedef int8_t chars16 __attribute__((vector_size(16)));
    bytes16 block;
    memcpy(&block, bytes, sizeof block);
    const chars16 high = (chars16)(block >> 4);
    const chars16 low = (chars16)(block & 15);
#ifdef __clang__
#define INTERLEAVE(...) __builtin_shufflevector(high, low, __VA_ARGS__)
#else
#define INTERLEAVE(...) __builtin_shuffle(high, low, (chars16){__VA_ARGS__})
#endif
    chars16 first = INTERLEAVE(0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23);
    chars16 second = INTERLEAVE(8, 24, 9, 25, 10, 26, 11, 27, 12, 28, 13, 29, 14, 30, 15, 31);
#undef INTERLEAVE
    first += '0' + ((first > 9) & ('a' - '0' - 10));
    second += '0' + ((second > 9) & ('a' - '0' - 10));
    memcpy(at, &first, sizeof first);
    memcpy(at + sizeof first, &second, sizeof second);
    return at + sizeof first + sizeof second;
}

static inline char *put_text(char *at, const char *text)
{
    return mempcpy(at, text, strlen(text));
}
