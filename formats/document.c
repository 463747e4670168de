#include "formats/document_writer.h"

static const document_writer *writer_for(document_format format)
{
    return format == FORMAT_JSON ? &json_writer : &npz_writer;
}

const char *document_media_type(document_format format)
{
    return writer_for(format)->media_type;
}

size_t packed_row_bytes(const table *values)
{
    static const size_t sizes[] = {
        [ELEMENT_DECIMAL] = sizeof(float),
        [ELEMENT_SIGNIFICANT] = sizeof(float),
        [ELEMENT_REAL] = sizeof(double),
        [ELEMENT_INT32] = sizeof(int32_t),
        [ELEMENT_LEVEL] = sizeof(uint16_t),
        [ELEMENT_SIZE] = sizeof(float),
        [ELEMENT_FLAG] = sizeof(bool),
        [ELEMENT_BYTE] = 1,
        [ELEMENT_LOSS] = sizeof(uint32_t[LOSS_NAME_CHARS]),
    };
    return sizes[values->kind] * (size_t)max_int(values->width, 1);
}

table packed_table(element_kind kind, const void *first, int rows, int width)
{
    table values = {.kind = kind, .first = first, .rows = rows, .width = width};
    values.stride = packed_row_bytes(&values);
    return values;
}

static void count_member(document *doc, size_t content_bound)
{
    doc->bound += doc->writer->member_bound + content_bound;
    doc->levels[doc->depth].members++;
}

static void open_level(document *doc, const char *name, bool is_list)
{
    struct document_level *inner = &doc->levels[doc->depth + 1];
    *inner = (struct document_level){.is_list = is_list};
    if (doc->at) doc->writer->open(doc, name, is_list);
    count_member(doc, 0);
    doc->depth++;
}

void document_begin(document *doc, document_format format, void *buffer)
{
    *doc =
        (document){.writer = writer_for(format), .format = format, .start = buffer, .at = buffer};
    open_level(doc, NULL, false);
}

size_t document_end(document *doc)
{
    document_close(doc);
    return doc->at ? (size_t)(doc->at - doc->start) : doc->bound;
}

void document_open_object(document *doc, const char *name)
{
    open_level(doc, name, false);
}

void document_open_list(document *doc, const char *name)
{
    open_level(doc, name, true);
}

void document_close(document *doc)
{
    if (doc->at) doc->writer->close(doc);
    doc->depth--;
}

void document_integer(document *doc, const char *name, int32_t value)
{
    if (doc->at) doc->writer->scalar(doc, name, ELEMENT_INT32, &value);
    count_member(doc, 0);
}

void document_decimal(document *doc, const char *name, float value)
{
    if (doc->at) doc->writer->scalar(doc, name, ELEMENT_DECIMAL, &value);
    count_member(doc, 0);
}

void document_real(document *doc, const char *name, double value)
{
    if (doc->at) doc->writer->scalar(doc, name, ELEMENT_REAL, &value);
    count_member(doc, 0);
}

void document_table(document *doc, const char *name, table values)
{
    if (doc->at) doc->writer->array(doc, name, &values);
    count_member(doc, (size_t)values.rows * doc->writer->row_bound(&values));
}

void document_text(document *doc, const char *name, const char *text)
{
    if (doc->at) doc->writer->text(doc, name, text);
    count_member(doc, strlen(text) * TEXT_BYTE_BOUND);
}

void document_null(document *doc, const char *name)
{
    if (doc->at) doc->writer->null(doc, name);
    count_member(doc, 0);
}

void document_warnings(document *doc, const warning *list)
{
    if (!list) return;
    document_open_list(doc, "warnings");
    for (; list; list = list->next) {
        document_open_object(doc, NULL);
        document_text(doc, "type", list->type);
        document_text(doc, "detail", list->detail);
        document_close(doc);
    }
    document_close(doc);
}

uint32_t take_code_point(const char **text)
{
    static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
    const uint32_t replacement = 0xFFFD;
    const uint8_t *bytes = (const uint8_t *)(*text)++;
    if (bytes[0] < 0x80) return bytes[0];
    const int length = __builtin_clz(~((uint32_t)bytes[0] << 24));
    if (length < 2 || length > 4) return replacement;
    uint32_t code = bytes[0] & 0x7FU >> length;
    for (int i = 1; i < length; i++) {
        if (bytes[i] >> 6 != 2) return replacement;
        code = code << 6 | (bytes[i] & 0x3FU);
    }
    if (code < least[length] || code > 0x10FFFF || (code >= 0xD800 && code <= 0xDFFF))
        return replacement;
    *text += length - 1;
    return code;
}
