/* A calibration file's bytes as text, and the numbers in it. */
#include "core/text.h"
#include "calibration/readers.h"

#include <stdlib.h>

/* The length of the UTF-8 character beyond ASCII at `text`, or 0 unless YAML allows it inside a
 * line. */
static size_t character_length(const char *text)
{
    static const uint32_t lowest[] = {[2] = 0xA0, 0x800, 0x10000};
    const uint8_t *bytes = (const uint8_t *)text;
    if (bytes[0] < 0xC0) return 0;
    const size_t length = 2 + (bytes[0] >= 0xE0) + (bytes[0] >= 0xF0);
    uint32_t code = bytes[0] & 0xFF >> length;
    for (size_t i = 1; i < length; i++) {
        if ((bytes[i] & 0xC0) != 0x80) return 0;
        code = code << 6 | (bytes[i] & 0x3F);
    }
    const bool is_character = code >= lowest[length] && code <= 0x10FFFF &&
                              (code < 0xD800 || code > 0xDFFF) && code != 0xFFFE && code != 0xFFFF;
    const bool ends_line = code == 0x2028 || code == 0x2029;
    return is_character && !ends_line ? length : 0;
}

/* A comment may be typed in any encoding, but libyaml insists on UTF-8 even there. Only bytes that
 * it would refuse are replaced, so a '#' that begins no comment does no harm. */
static void mask_foreign_comments(char *text)
{
    for (char *at = strchr(text, '#'); at; at = strchr(at, '#')) {
        while (*at && *at != '\n' && *at != '\r') {
            const size_t length = (uint8_t)*at < 0x80 ? 1 : character_length(at);
            if (!length) *at = '?';
            at += max_size(length, 1);
        }
    }
}

/* The length of the quoted text that opens at `text`, up to the end of its line at most. */
static size_t quoted_length(const char *text)
{
    const char quote = *text;
    size_t length = 1;
    while (text[length] && text[length] != '\n' && text[length] != '\r') {
        const char letter = text[length++];
        const bool escapes_next = quote == '"' ? letter == '\\' && text[length] > '\r'
                                               : letter == quote && text[length] == quote;
        if (escapes_next)
            length++;
        else if (letter == quote)
            break;
    }
    return length;
}

/* Ends lines with \n alone. Outside quotes, a no-break space becomes a plain one: those come with
 * text that is copied from a web page. */
static void normalise_blanks(char *text)
{
    char *out = text;
    char previous = '\n'; /* the last letter that is no space or tab */
    for (const char *at = text; *at;) {
        size_t length = 1;
        if (*at == '\r') {
            previous = *out++ = '\n';
            length += at[1] == '\n';
        } else if (at[0] == '\xC2' && at[1] == '\xA0') {
            *out++ = ' ';
            length = 2;
        } else {
            if ((*at == '"' || *at == '\'') && strchr("\n:-,[{", previous))
                length = quoted_length(at);
            if (*at != ' ' && *at != '\t') previous = *at;
            memmove(out, at, length);
            out += length;
        }
        at += length;
    }
    *out = '\0';
}

char *calibration_text(const char *file, span content, problem *why)
{
    const size_t capacity = 2 * content.size;
    char *text = malloc(capacity + 1);
    if (!text) {
        problem_set(why, STATUS_OVERLOADED, "there is no memory to read %s; try again", file);
        return NULL;
    }
    size_t size = 0;
    if (text_is_utf16(content)) {
        size = text_from_utf16(content, text, capacity);
    } else if (content.size) {
        const span plain = text_without_utf8_mark(content);
        size = plain.size;
        memcpy(text, plain.data, size);
    }
    if (size == SIZE_MAX || memchr(text, '\0', size)) {
        free(text);
        problem_set(why, STATUS_BAD_REQUEST,
                    "%s is neither UTF-8 text nor a .npy lookup map; send YAML or COLMAP's "
                    "cameras.txt (colmap model_converter makes that from cameras.bin)",
                    file);
        return NULL;
    }
    text[size] = '\0';
    mask_foreign_comments(text);
    normalise_blanks(text);
    return text;
}

bool calibration_number(const char *text, double *out)
{
    char *end = NULL;
    *out = strtod(text, &end);
    return end != text && *end == '\0' && isfinite(*out);
}

bool calibration_is_side(double number)
{
    return number >= 1 && number <= INT32_MAX && number == floor(number);
}
