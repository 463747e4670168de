#include "formats/json_cursor.h"

#include <stdlib.h>

enum {
    MOST_LEVELS = 63,
    MOST_EXACT_DIGITS = 15,  /* a double holds any whole number of as many */
    MOST_NUMBER_CHARS = 1100 /* no double needs more, even in full */
};

static inline void skip_space(json_cursor *self)
{
    while (self->at < self->end &&
           (*self->at == ' ' || *self->at == '\n' || *self->at == '\r' || *self->at == '\t'))
        self->at++;
}

static inline bool take_byte(json_cursor *self, char byte)
{
    const bool is_next = self->at < self->end && *self->at == (uint8_t)byte;
    self->at += is_next;
    return is_next;
}

bool json_take_mark(json_cursor *self, char mark)
{
    skip_space(self);
    return take_byte(self, mark);
}

bool json_is_at_end(json_cursor *self)
{
    skip_space(self);
    return self->at == self->end;
}

static inline bool take_word(json_cursor *self, const char *word)
{
    skip_space(self);
    const size_t size = strlen(word);
    if ((size_t)(self->end - self->at) < size || memcmp(self->at, word, size) != 0) return false;
    self->at += size;
    return true;
}

bool json_take_null(json_cursor *self)
{
    return take_word(self, "null");
}

/* Appends them to `value`, which may wrap around, and returns how many there were. */
static inline ptrdiff_t take_digits(json_cursor *self, uint64_t *value)
{
    const uint8_t *start = self->at;
    for (; self->at < self->end && *self->at >= '0' && *self->at <= '9'; self->at++)
        *value = *value * 10 + (uint64_t)(*self->at - '0');
    return self->at - start;
}

static double convert(const uint8_t *start, const uint8_t *end)
{
    char copy[MOST_NUMBER_CHARS + 1];
    *(char *)mempcpy(copy, start, (size_t)(end - start)) = '\0';
    return strtod(copy, NULL);
}

bool json_take_number(json_cursor *self, double *out)
{
    static const double powers[MOST_EXACT_DIGITS] = {1,   1e1, 1e2,  1e3,  1e4,  1e5,  1e6, 1e7,
                                                     1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14};
    skip_space(self);
    json_cursor rest = *self;
    const bool is_negative = take_byte(&rest, '-');
    uint64_t digits = 0;
    const ptrdiff_t whole = take_digits(&rest, &digits);
    if (!whole || (whole > 1 && rest.at[-whole] == '0')) return false;
    const bool has_point = take_byte(&rest, '.');
    const ptrdiff_t decimals = has_point ? take_digits(&rest, &digits) : 0;
    const bool has_exponent = take_byte(&rest, 'e') || take_byte(&rest, 'E');
    if (has_exponent && !take_byte(&rest, '+')) take_byte(&rest, '-');
    if ((has_point && !decimals) || (has_exponent && !take_digits(&rest, &digits)) ||
        rest.at - self->at > MOST_NUMBER_CHARS)
        return false;
    /* Both terms of this quotient are exact, so it is rounded as strtod() rounds. */
    if (out && !has_exponent && whole + decimals <= MOST_EXACT_DIGITS)
        *out = (double)digits / (is_negative ? -powers[decimals] : powers[decimals]);
    else if (out)
        *out = convert(self->at, rest.at);
    *self = rest;
    return true;
}

bool json_take_string(json_cursor *self, span *out)
{
    json_cursor rest = *self;
    if (!json_take_mark(&rest, '"')) return false;
    const uint8_t *start = rest.at;
    while (rest.at < rest.end && *rest.at != '"')
        rest.at += *rest.at == '\\' && rest.at + 1 < rest.end ? 2 : 1;
    *out = (span){start, (size_t)(rest.at - start)};
    if (!take_byte(&rest, '"')) return false;
    *self = rest;
    return true;
}

static bool skip_scalar(json_cursor *self)
{
    span text;
    return json_take_number(self, NULL) || json_take_null(self) || json_take_string(self, &text) ||
           take_word(self, "true") || take_word(self, "false");
}

/* `levels` has a 1, and below it a bit for each open level, which is set for an object. */
static bool take_closing(json_cursor *self, uint64_t levels)
{
    return levels > 1 && json_take_mark(self, levels & 1 ? '}' : ']');
}

bool json_skip_value(json_cursor *self, size_t *entries)
{
    *entries = 0;
    for (uint64_t levels = 1;;) {
        span name;
        *entries += levels >> 1 == 1;
        if (levels > 1 && levels & 1 &&
            !(json_take_string(self, &name) && json_take_mark(self, ':')))
            return false;
        const bool opens_object = json_take_mark(self, '{');
        if (opens_object || take_byte(self, '[')) {
            if (levels >> MOST_LEVELS) return false;
            levels = levels << 1 | opens_object;
            if (!take_closing(self, levels)) continue;
            levels >>= 1;
        } else if (!skip_scalar(self)) {
            return false;
        }
        while (take_closing(self, levels))
            levels >>= 1;
        if (levels == 1) return true;
        if (!json_take_mark(self, ',')) return false;
    }
}
