/* What document.c needs of each format. */
#pragma once

#include "formats/document.h"

typedef struct document_writer {
    const char *media_type;

    /* Each of these is called before the document's levels change, and never while measuring. */
    void (*open)(document *doc, const char *name, bool is_list);
    void (*close)(document *doc);
    void (*array)(document *doc, const char *name, const table *values);
    void (*scalar)(document *doc, const char *name, element_kind kind, const void *value);
    void (*text)(document *doc, const char *name, const char *text);
    void (*null)(document *doc, const char *name);

    size_t member_bound; /* the room for any member, less its rows or text */
    size_t (*row_bound)(const table *values);
} document_writer;

extern const document_writer json_writer, npz_writer;

enum {
    TEXT_BYTE_BOUND = sizeof "\\u0000" - 1 /* the room for a byte of text, in either format */
};

size_t packed_row_bytes(const table *values);

/* Takes one character from `text`, which is not at its end. A bad byte gives U+FFFD. */
uint32_t take_code_point(const char **text);
