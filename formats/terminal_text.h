/* Text from anywhere, made safe to show on a terminal. */
#pragma once

enum {
    ESCAPE_BYTES = sizeof "\\xff" - 1
};

/* Copies `text`, with whatever is not plain text in it escaped. `out` needs ESCAPE_BYTES for each
 * byte, and one more. Returns its end. */
char *escape_for_terminal(const char *text, char *out);
