/* Reading, comparing and quoting a client's text, which has a length and may hold any byte. */
#pragma once

#include "core/image.h"

#include <strings.h>

/* A string literal as a span; it may hold zeros. */
#define LITERAL_SPAN(text) ((span){(const uint8_t *)(text), sizeof(text) - 1})

/* What follows the first `count` bytes; empty if there are no more. */
static inline span span_after(span bytes, size_t count)
{
    count = min_size(count, bytes.size);
    return (span){bytes.data + count, bytes.size - count};
}

static inline bool span_starts_with(span bytes, span prefix)
{
    return bytes.size >= prefix.size && memcmp(bytes.data, prefix.data, prefix.size) == 0;
}

static inline bool text_starts_with(span text, const char *prefix)
{
    return span_starts_with(text, (span){(const uint8_t *)prefix, strlen(prefix)});
}

static inline bool is_blank(uint8_t byte)
{
    return byte == ' ' || (byte >= '\t' && byte <= '\r');
}

enum {
    QUOTED_LIMIT = 64
};

/* The two arguments of "%.*s". Long text is cut, so that a message keeps room for its remedy. */
#define QUOTED(text) (int)min_size((text).size, QUOTED_LIMIT), (const char *)(text).data

static inline span span_of(const char *text)
{
    return (span){(const uint8_t *)text, strlen(text)};
}

static inline bool text_is(span text, const char *word)
{
    return text.size == strlen(word) && memcmp(text.data, word, text.size) == 0;
}

static inline bool text_is_like(span text, const char *word)
{
    return text.size == strlen(word) && strncasecmp((const char *)text.data, word, text.size) == 0;
}

static inline span text_trimmed(span text)
{
    while (text.size && is_blank(text.data[0]))
        text = span_after(text, 1);
    while (text.size && is_blank(text.data[text.size - 1]))
        text.size--;
    return text;
}

/* Takes from `rest` what lies before the first `separator`, or all of it, and trims that. */
static inline span text_take(span *rest, char separator)
{
    const uint8_t *found = rest->size ? memchr(rest->data, separator, rest->size) : NULL;
    const span word = {rest->data, found ? (size_t)(found - rest->data) : rest->size};
    *rest = span_after(*rest, word.size + (found ? 1 : 0));
    return text_trimmed(word);
}

/* By its byte-order mark. Windows PowerShell writes this when it redirects output. */
static inline bool text_is_utf16(span text)
{
    return text_starts_with(text, "\xFF\xFE") || text_starts_with(text, "\xFE\xFF");
}

static inline span text_without_utf8_mark(span text)
{
    return text_starts_with(text, "\xEF\xBB\xBF") ? span_after(text, 3) : text;
}

/* Writes UTF-8 to `out`, which needs at most 1.5 bytes for each of `text`. Returns its size, or
 * SIZE_MAX if the text is not UTF-16. */
size_t text_from_utf16(span text, char *out, size_t capacity);
