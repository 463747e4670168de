#include "calibration/readers.h"

#include "core/text.h"

#include <stdlib.h>

/* Comments become ASCII, so that the encoding they were typed in does not matter. No-break
 * spaces, which come with text copied from a web page, become plain ones. */
static void tidy(char *text, size_t size)
{
    size_t used = 0;
    bool in_comment = false;
    for (size_t i = 0; i < size; i++) {
        char letter = text[i];
        if (letter == '\r' && i + 1 < size && text[i + 1] == '\n') continue;
        if (letter == '\r') letter = '\n';
        if (letter == '\xC2' && i + 1 < size && text[i + 1] == '\xA0') {
            letter = ' ';
            i++;
        }
        in_comment = letter == '#' || (in_comment && letter != '\n');
        if (in_comment && (uint8_t)letter >= 0x80) letter = '?';
        text[used++] = letter;
    }
    text[used] = '\0';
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
    tidy(text, size);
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
