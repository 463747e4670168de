#include "codec/npy_array.h"

#include "core/text.h"

#include <stdlib.h>

bool is_npy(span content)
{
    return text_starts_with(content, "\x93NUMPY");
}

/* Copies the header, a Python dictionary, without spaces and quotes. Returns where the elements
 * begin, or 0. After the magic come a version and the header's little-endian length. */
static size_t copy_header(span content, char header[MAX_NPY_HEADER])
{
    if (content.size < 12 || !is_npy(content)) return 0;
    const uint8_t *bytes = content.data;
    const size_t start = bytes[6] == 1 ? 10 : 12;
    size_t length = 0;
    for (size_t i = start; i > 8; i--)
        length = length << 8 | bytes[i - 1];
    if (length >= MAX_NPY_HEADER || start + length > content.size) return 0;

    size_t used = 0;
    for (size_t i = start; i < start + length; i++) {
        if (!strchr(" '\"\n", bytes[i])) header[used++] = (char)bytes[i];
    }
    header[used] = '\0';
    return start + length;
}

static const char *value_of(const npy_array *array, const char *key)
{
    const char *found = strstr(array->header, key);
    return found ? found + strlen(key) : "";
}

/* Reads a length and moves past it. */
static bool read_length(const char **text, size_t *out)
{
    if (**text < '0' || **text > '9') return false;
    char *end = NULL;
    *out = strtoul(*text, &end, 10);
    *text = end;
    return *out <= INT32_MAX;
}

/* As in "<f4". Returns the kind, or 0. */
static char read_type(npy_array *array)
{
    const char *text = value_of(array, "descr:");
    if (!text[0] || !strchr("<>|=", text[0]) || !text[1]) return 0;
    array->is_big_endian = text[0] == '>';
    const char kind = text[1];
    text += 2;
    size_t size = 0;
    if (!read_length(&text, &size)) return 0;
    array->element_bytes = kind == 'U' ? size * sizeof(uint32_t) : size;
    const bool is_word = size == 4 || size == 8;
    const bool is_known = kind == 'U' || kind == 'S' || (kind == 'f' && is_word) ||
                          (kind == 'b' && size == 1) ||
                          ((kind == 'i' || kind == 'u') && (is_word || size == 1 || size == 2));
    return (char)(is_known ? kind : 0);
}

static bool read_shape(npy_array *array)
{
    const char *text = value_of(array, "shape:(");
    for (array->dimensions = 0; *text != ')'; text += *text == ',')
        if (array->dimensions == MAX_NPY_DIMENSIONS ||
            !read_length(&text, &array->shape[array->dimensions++]))
            return false;
    const bool columns_first = *value_of(array, "fortran_order:") == 'T';
    array->needed_bytes = array->element_bytes;
    for (int i = 0; i < array->dimensions; i++) {
        const int axis = columns_first ? i : array->dimensions - 1 - i;
        array->steps[axis] = array->needed_bytes;
        if (__builtin_mul_overflow(array->steps[axis], array->shape[axis], &array->needed_bytes))
            return false;
    }
    return true;
}

bool npy_read_header(span content, npy_array *out)
{
    const size_t start = copy_header(content, out->header);
    if (!start) return false;
    out->elements = span_after(content, start);
    out->kind = read_type(out);
    if (out->kind && !read_shape(out)) out->kind = 0;
    return true;
}

status npy_read(span content, npy_array *out, problem *why)
{
    if (!npy_read_header(content, out))
        return problem_set(why, STATUS_BAD_REQUEST,
                           "the .npy header is damaged or cut off; save it with numpy.save");
    if (!out->kind)
        return problem_set(why, STATUS_BAD_REQUEST,
                           "the array must hold integers, float32 or float64, but it is %.120s",
                           out->header);
    if (out->elements.size >= out->needed_bytes) return STATUS_OK;
    return problem_set(why, STATUS_BAD_REQUEST,
                       "the array is cut off: it needs %zu bytes, and has %zu", out->needed_bytes,
                       out->elements.size);
}

static uint64_t bits_at(const npy_array *array, size_t offset, size_t size)
{
    const uint8_t *bytes = array->elements.data + offset;
    uint64_t bits = 0;
    for (size_t i = 0; i < size; i++)
        bits = bits << 8 | bytes[array->is_big_endian ? i : size - 1 - i];
    return bits;
}

double npy_number(const npy_array *array, size_t offset)
{
    const size_t size = array->element_bytes;
    /* Stored features are millions of these. */
    if (array->kind == 'f' && size == sizeof(float) && !array->is_big_endian) {
        float number;
        memcpy(&number, array->elements.data + offset, sizeof number);
        return number;
    }
    const uint64_t bits = bits_at(array, offset, size);
    if (array->kind == 'i') return (double)((int64_t)(bits << (64 - 8 * size)) >> (64 - 8 * size));
    if (array->kind != 'f') return (double)bits;
    if (size == sizeof(float)) return float_from_bits((uint32_t)bits);
    double number;
    memcpy(&number, &bits, sizeof number);
    return number;
}

bool npy_is_table(const npy_array *array, size_t columns)
{
    if (!npy_holds_numbers(array)) return false;
    if (!columns) return array->dimensions == 1;
    const bool has_rows =
        array->dimensions == 2 || (array->dimensions == 3 && array->shape[1] == 1);
    return has_rows && array->shape[array->dimensions - 1] == columns;
}

bool npy_text(const npy_array *array, char *out, size_t capacity)
{
    if (npy_holds_numbers(array) || array->needed_bytes != array->element_bytes) return false;
    const size_t size = array->kind == 'U' ? sizeof(uint32_t) : 1;
    const size_t length = array->element_bytes / size;
    if (length >= capacity) return false;
    for (size_t i = 0; i < length; i++) {
        const uint64_t code = bits_at(array, i * size, size);
        if (code > 0x7F) return false;
        out[i] = (char)code;
    }
    out[length] = '\0';
    return true;
}
