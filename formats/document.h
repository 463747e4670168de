/* A reply is described once, as named values and arrays, and comes out as JSON or as numpy's npz.
 * Describe it to a document with no buffer to learn how much room it can need, then again to one
 * that has that room. Nothing here allocates or fails. */
#pragma once

#include "core/features.h"
#include "core/flow.h"
#include "core/options.h"

typedef enum element_kind {
    ELEMENT_DECIMAL,     /* float, with three decimals in JSON */
    ELEMENT_SIGNIFICANT, /* float, with six significant digits */
    ELEMENT_REAL,        /* double, with all its digits */
    ELEMENT_INT32,
    ELEMENT_LEVEL, /* uint8_t, with 16 bits in npz */
    ELEMENT_SIZE,  /* from pack_size(), and written as a decimal */
    ELEMENT_FLAG,  /* bool */
    ELEMENT_LOSS,  /* a loss in a uint8_t, as its word; no loss is null, or in npz empty */
    ELEMENT_BYTE   /* in JSON, a row of these is one string of hex; it has a multiple of 16 */
} element_kind;

/* A view of an array. In JSON, a row of floats that begins with NaN is null. */
typedef struct table {
    element_kind kind;
    const void *first; /* not read while measuring */
    size_t stride;     /* bytes from one row to the next */
    int rows;
    int width;              /* elements in a row; 0 for a flat array */
    const keypoint *owners; /* for bytes: a row is null in JSON if its corner is undescribed */
} table;

table packed_table(element_kind kind, const void *first, int rows, int width);

enum {
    LOSS_NAME_CHARS = sizeof "inconsistent" - 1, /* the longest */
    MAX_DOCUMENT_DEPTH = 6,
    MAX_MEMBER_PATH = 64
};

typedef struct document {
    const struct document_writer *writer;
    document_format format;
    char *start, *at; /* NULL while measuring */
    char *gap;        /* where members that were written elsewhere belong, or NULL */
    size_t bound;     /* the room needed so far */
    int depth;
    struct document_level {
        bool is_list;
        int members;
        size_t path_size;
    } levels[MAX_DOCUMENT_DEPTH];
    char path[MAX_MEMBER_PATH]; /* npz names a nested member as in "results/0/corners" */
} document;

/* `buffer` is NULL to measure. */
void document_begin(document *doc, document_format format, void *buffer);

/* The size of what was written, or the room that it can need. */
size_t document_end(document *doc);

/* Names are our own, and need no escaping. A member of a list has the name NULL. */
void document_open_object(document *doc, const char *name);
void document_open_list(document *doc, const char *name);
void document_close(document *doc);

void document_integer(document *doc, const char *name, int32_t value);
void document_decimal(document *doc, const char *name, float value);
void document_real(document *doc, const char *name, double value);
void document_table(document *doc, const char *name, table values);

/* Bytes that are not UTF-8 become U+FFFD. */
void document_text(document *doc, const char *name, const char *text);

/* npz leaves such a member out. */
void document_null(document *doc, const char *name);

/* The member `warnings`, unless the list is empty. */
void document_warnings(document *doc, const warning *list);

const char *document_media_type(document_format format);
