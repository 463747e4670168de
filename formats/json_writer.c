/* Documents as JSON. Writing a reply's arrays is the service's largest cost on the host. */
#include "formats/digits.h"
#include "formats/document_writer.h"

#include <stdio.h>

#define SPECIALISED static inline __attribute__((always_inline))

static char *begin_member(const document *doc, const char *name)
{
    char *at = doc->at;
    if (doc->levels[doc->depth].members) *at++ = ',';
    return name ? put_text(put_text(put_text(at, "\""), name), "\":") : at;
}

static void open_level(document *doc, const char *name, bool is_list)
{
    doc->at = put_text(begin_member(doc, name), is_list ? "[" : "{");
}

static void close_level(document *doc)
{
    *doc->at++ = doc->levels[doc->depth].is_list ? ']' : '}';
    if (doc->depth == 1) *doc->at++ = '\n';
}

static char *put_loss(char *at, loss why)
{
    if (why == LOSS_NONE) return put_text(at, "null");
    return put_text(put_text(put_text(at, "\""), loss_name(why)), "\"");
}

SPECIALISED char *put_element(char *at, element_kind kind, const void *row, int index)
{
    switch (kind) {
    case ELEMENT_DECIMAL:
        return put_decimal(at, ((const float *)row)[index]);
    case ELEMENT_SIGNIFICANT:
        return put_significant(at, ((const float *)row)[index]);
    case ELEMENT_REAL:
        return put_real(at, ((const double *)row)[index]);
    case ELEMENT_INT32:
        return put_integer(at, ((const int32_t *)row)[index]);
    case ELEMENT_LEVEL:
        return put_integer(at, ((const uint8_t *)row)[index]);
    case ELEMENT_SIZE:
        return put_decimal(at, unpack_size(((const uint16_t *)row)[index]));
    case ELEMENT_LOSS:
        return put_loss(at, ((const uint8_t *)row)[index]);
    default:
        return ((const bool *)row)[index] ? put_text(at, "true") : put_text(at, "false");
    }
}

SPECIALISED char *put_row(char *at, element_kind kind, const void *row, int width)
{
    if (width == 0) return put_element(at, kind, row, 0);
    const bool has_floats = kind == ELEMENT_DECIMAL || kind == ELEMENT_SIGNIFICANT;
    if (has_floats && isnan(*(const float *)row)) return put_text(at, "null");
    at = put_element(put_text(at, "["), kind, row, 0);
    for (int i = 1; i < width; i++)
        at = put_element(put_text(at, ","), kind, row, i);
    return put_text(at, "]");
}

/* These two put a comma after every row. */
SPECIALISED char *put_number_rows(char *at, table values, element_kind kind, int width)
{
    const char *row = values.first;
    for (int left = values.rows; left; left--, row += values.stride)
        at = put_text(put_row(at, kind, row, width), ",");
    return at;
}

SPECIALISED char *put_hex_rows(char *at, table values, int width)
{
    const uint8_t *row = values.first;
    for (int i = 0; i < values.rows; i++, row += values.stride) {
        if (values.owners[i].undescribed) {
            at = put_text(at, "null,");
            continue;
        }
        *at++ = '"';
#pragma GCC unroll 4
        for (int offset = 0; offset < width; offset += 16)
            at = put_hex_block(at, row + offset);
        at = put_text(at, "\",");
    }
    return at;
}

/* The shapes of a features reply each get a loop of their own. */
static char *put_rows(char *at, table values)
{
    const element_kind kind = values.kind;
    const int width = values.width;
    if (kind == ELEMENT_BYTE)
        return width == 32 ? put_hex_rows(at, values, 32) : put_hex_rows(at, values, width);
    if (kind == ELEMENT_DECIMAL && width == 2)
        return put_number_rows(at, values, ELEMENT_DECIMAL, 2);
    if (kind == ELEMENT_DECIMAL && width == 0)
        return put_number_rows(at, values, ELEMENT_DECIMAL, 0);
    if (kind == ELEMENT_SIGNIFICANT && width == 0)
        return put_number_rows(at, values, ELEMENT_SIGNIFICANT, 0);
    return put_number_rows(at, values, kind, width);
}

static void write_array(document *doc, const char *name, const table *values)
{
    char *at = put_text(begin_member(doc, name), "[");
    if (values->rows) at = put_rows(at, *values) - 1;
    doc->at = put_text(at, "]");
}

static void write_scalar(document *doc, const char *name, element_kind kind, const void *value)
{
    doc->at = put_element(begin_member(doc, name), kind, value, 0);
}

static void write_text(document *doc, const char *name, const char *text)
{
    char *at = put_text(begin_member(doc, name), "\"");
    while (*text) {
        const char *start = text;
        const uint32_t code = take_code_point(&text);
        if (code == '"' || code == '\\') *at++ = '\\';
        if (code < ' ' || code == 0xFFFD)
            at += snprintf(at, TEXT_BYTE_BOUND + 1, "\\u%04x", code);
        else
            at = mempcpy(at, start, (size_t)(text - start));
    }
    doc->at = put_text(at, "\"");
}

static void write_null(document *doc, const char *name)
{
    doc->at = put_text(begin_member(doc, name), "null");
}

static size_t row_bound(const table *values)
{
    static const size_t element_chars[] = {
        [ELEMENT_DECIMAL] = DECIMAL_CHARS,   [ELEMENT_SIGNIFICANT] = SIGNIFICANT_CHARS,
        [ELEMENT_REAL] = REAL_CHARS,         [ELEMENT_INT32] = INTEGER_CHARS,
        [ELEMENT_LEVEL] = sizeof "255" - 1,  [ELEMENT_SIZE] = DECIMAL_CHARS,
        [ELEMENT_FLAG] = sizeof "false" - 1, [ELEMENT_LOSS] = LOSS_NAME_CHARS + sizeof "\"\"" - 1,
    };
    const size_t width = (size_t)values->width;
    if (values->kind == ELEMENT_BYTE) return 2 * width + strlen("\"\",");
    const size_t with_comma = element_chars[values->kind] + 1;
    return width ? width * with_comma + strlen("[]") : with_comma;
}

const document_writer json_writer = {
    .media_type = "application/json",
    .open = open_level,
    .close = close_level,
    .array = write_array,
    .scalar = write_scalar,
    .text = write_text,
    .null = write_null,
    .member_bound = MAX_MEMBER_PATH + REAL_CHARS + DIGITS_SLACK,
    .row_bound = row_bound,
};
