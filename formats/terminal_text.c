#include "formats/terminal_text.h"

#include "formats/document_writer.h"

#include <stdio.h>

/* Controls could drive the terminal, and the marks of direction could make one name look like
 * another. */
static bool is_plain(uint32_t code)
{
    return code >= ' ' && (code < 0x7F || code >= 0xA0) && code != 0xFFFD &&
           (code < 0x2028 || code > 0x202E) && (code < 0x2066 || code > 0x2069);
}

char *escape_for_terminal(const char *text, char *out)
{
    while (*text) {
        const char *start = text;
        const bool stays = is_plain(take_code_point(&text));
        for (; start < text; start++)
            out += snprintf(out, ESCAPE_BYTES + 1, stays ? "%c" : "\\x%02x", (unsigned char)*start);
    }
    *out = '\0';
    return out;
}
