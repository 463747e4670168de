/* Arrays in numpy's .npy format, of any version, read in place. */
#pragma once

#include "core/image.h"
#include "core/status.h"

enum {
    MAX_NPY_DIMENSIONS = 4,
    MAX_NPY_HEADER = 1024 /* numpy's for a plain array of three axes is 118 bytes */
};

typedef struct npy_array {
    span elements; /* all that follows the header; not aligned */
    /* As numpy's dtype.kind: f, i, u or b for numbers, and U or S for text. It is 0 if the type or
     * the shape is none that can be read, and then only `header` is set. */
    char kind;
    bool is_big_endian;
    size_t element_bytes;
    int dimensions;
    size_t shape[MAX_NPY_DIMENSIONS];
    size_t steps[MAX_NPY_DIMENSIONS]; /* in bytes */
    size_t needed_bytes;              /* of `elements` */
    char header[MAX_NPY_HEADER];      /* without spaces and quotes, for messages */
} npy_array;

/* Told by the first bytes. */
bool is_npy(span content);

/* False if the header is damaged or cut off. It does not check `kind` or that the elements are
 * there. */
bool npy_read_header(span content, npy_array *out);

/* Checks all of that, and gives STATUS_BAD_REQUEST otherwise. */
status npy_read(span content, npy_array *out, problem *why);

static inline bool npy_holds_numbers(const npy_array *array)
{
    return array->kind && array->kind != 'U' && array->kind != 'S';
}

/* The number that lies `offset` bytes into the elements: a sum of indices times `steps`. */
double npy_number(const npy_array *array, size_t offset);

/* The same for an array as a table: `row` counts along its first axis and `column` along its last,
 * so that shapes (n), (n, k) and OpenCV's (n, 1, k) all read alike. */
static inline double npy_cell(const npy_array *array, size_t row, size_t column)
{
    return npy_number(array, row * array->steps[0] + column * array->steps[array->dimensions - 1]);
}

/* Whether it is numbers of shape (n, columns) or (n, 1, columns), or with 0 `columns` (n). */
bool npy_is_table(const npy_array *array, size_t columns);

/* Copies an array of one ASCII text. False if it is something else, or too long. */
bool npy_text(const npy_array *array, char *out, size_t capacity);
