/* What a result says of input that is legal, but probably not what was meant. */
#pragma once

enum {
    MAX_WARNING_DETAIL_BYTES = 384
};

/* A list, in the order in which they arose. */
typedef struct warning {
    struct warning *next;
    const char *type;                      /* static, as in "narrow-range" */
    char detail[MAX_WARNING_DETAIL_BYTES]; /* cause and remedy; it may hold any bytes */
} warning;
