#include "formats/points.h"

#include "codec/npz_reader.h"
#include "core/text.h"
#include "formats/digits.h"
#include "formats/features.h"
#include "formats/json_cursor.h"

enum {
    MOST_COLUMNS = 4
};

/* The members of a reply that hold points. The last counts only without the first. */
enum {
    TRACKED,
    ADDED,
    CORNERS,
    LIST_COUNT
};

static const char *const LIST_NAMES[LIST_COUNT] = {"tracked", "added", "corners"};

/* Null is NaN. */
typedef struct point_row {
    size_t columns;
    double values[MOST_COLUMNS];
} point_row;

/* It has a size, so that a reply that holds one can be sent back as stored features. */
#define NULL_POINT ((keypoint){.x = NAN, .y = NAN, .size = pack_size(1)})

static bool is_position(const point_row *row)
{
    return fabs(row->values[0]) <= DECIMAL_LIMIT && fabs(row->values[1]) <= DECIMAL_LIMIT;
}

static bool take_described(const point_row *row, bool has_size, keypoint *out)
{
    if (isnan(row->values[0]) && isnan(row->values[1])) return true;
    const double angle = row->columns > 2 ? row->values[2] : NAN;
    const bool is_measured = row->columns != 3 && isnan(angle);
    if (!is_position(row) || (row->columns == 4) != has_size ||
        !(is_measured || fabs(angle) <= ANGLE_LIMIT))
        return false;
    *out = (keypoint){(float)row->values[0], (float)row->values[1], .angle = (float)angle};
    if (has_size && fabs(row->values[3]) <= MOST_SIZE)
        out->size = pack_given_size((float)row->values[3]);
    return !has_size || out->size;
}

static bool take_row(const point_reader *reader, const point_row *row, keypoint *out)
{
    *out = NULL_POINT;
    if (row->columns < 2 || row->columns > MOST_COLUMNS) return false;
    if (reader->describing)
        return take_described(row, descriptor_of(reader->describing)->needs_sizes, out);
    if (is_position(row)) *out = (keypoint){.x = (float)row->values[0], .y = (float)row->values[1]};
    return row->columns == 2;
}

static status refuse_row(const point_reader *reader, int index, problem *why)
{
    problem_set(why, STATUS_BAD_REQUEST, "entry %d must be ", index);
    if (!reader->describing) return problem_append(why, "[x, y], [[x, y]] or null");
    const descriptor_traits *descriptor = descriptor_of(reader->describing);
    if (descriptor->needs_sizes)
        return problem_append(why,
                              "[x, y, angle, size] for descriptor=%s: at most 1e9 pixels, at most "
                              "1e6 degrees or null to measure the angle, and a size from 0.01 to "
                              "1e6 pixels",
                              descriptor->name);
    return problem_append(
        why, "[x, y] or [x, y, angle]: numbers, of at most 1e9 pixels and 1e6 degrees");
}

/* Leaves the count at 0, for rows to be appended. */
static status make_room(const point_reader *reader, size_t count, features *out, problem *why)
{
    if (count > reader->most.most) return refuse_many_points(reader->most, why);
    out->count = 0;
    return features_allocate(reader->memory, (int)count,
                             reader->describing ? reader->describing->descriptor_bytes : 0, out,
                             why);
}

static status append(const point_reader *reader, const point_row *row, features *out, problem *why)
{
    if (!take_row(reader, row, &out->corners[out->count]))
        return refuse_row(reader, out->count, why);
    out->count++;
    return STATUS_OK;
}

static status refuse_reply(problem *why)
{
    return problem_set(why, STATUS_BAD_REQUEST,
                       "it must be a list, as in [[x, y], ...], or an array of shape (n, 2), or a "
                       "whole reply of /v1/track or /v1/features");
}

/* Of valid JSON. It has no columns if the entry is anything but numbers and nulls. */
static point_row take_entry(json_cursor *text)
{
    const point_row null = {2, {NAN, NAN}};
    if (json_take_null(text)) return null;
    json_cursor wrapped = *text;
    if (json_take_mark(&wrapped, '[') && json_take_null(&wrapped) &&
        json_take_mark(&wrapped, ']')) {
        *text = wrapped;
        return null;
    }
    point_row row = {0};
    if (!json_take_mark(text, '[')) return row;
    const bool is_wrapped = json_take_mark(text, '[');
    do {
        double *value = &row.values[row.columns++];
        *value = NAN;
        if (!json_take_number(text, value) && !json_take_null(text)) return (point_row){0};
    } while (row.columns < MOST_COLUMNS && json_take_mark(text, ','));
    const bool ends = json_take_mark(text, ']') && (!is_wrapped || json_take_mark(text, ']'));
    return ends ? row : (point_row){0};
}

typedef struct json_list {
    json_cursor start; /* all NULL if there is none */
    size_t count;
} json_list;

/* False if it is not JSON, or has one of the lists twice. A bare list counts as `tracked`. */
static bool find_lists(span text, json_list lists[LIST_COUNT])
{
    json_cursor rest = {text.data, text.data + text.size};
    if (!json_take_mark(&rest, '{')) {
        lists[TRACKED].start = rest;
        return json_skip_value(&rest, &lists[TRACKED].count) && json_is_at_end(&rest);
    }
    do {
        span name;
        if (!json_take_string(&rest, &name) || !json_take_mark(&rest, ':')) return false;
        json_list member = {.start = rest};
        if (!json_skip_value(&rest, &member.count)) return false;
        for (int i = 0; i < LIST_COUNT; i++) {
            if (!text_is(name, LIST_NAMES[i])) continue;
            if (lists[i].start.at) return false;
            lists[i] = member;
        }
    } while (json_take_mark(&rest, ','));
    return json_take_mark(&rest, '}') && json_is_at_end(&rest);
}

status points_from_json(const point_reader *reader, span text, features *out, bool *is_json,
                        problem *why)
{
    json_list lists[LIST_COUNT] = {0};
    *is_json = find_lists(text, lists);
    json_list *first = &lists[lists[TRACKED].start.at ? TRACKED : CORNERS];
    const json_list *end = first + (first == lists && lists[ADDED].start.at ? 2 : 1);
    size_t count = 0;
    for (json_list *list = first; list < end; list++) {
        if (!*is_json || !list->start.at || !json_take_mark(&list->start, '['))
            return refuse_reply(why);
        count += list->count;
    }
    if (make_room(reader, count, out, why)) return why->code;
    for (json_list *list = first; list < end; list++)
        for (size_t i = 0; i < list->count; i++) {
            const point_row row = take_entry(&list->start);
            if (append(reader, &row, out, why)) return why->code;
            json_take_mark(&list->start, ',');
        }
    return STATUS_OK;
}

bool points_are_binary(span content)
{
    return is_npy(content) || looks_like_npz(content);
}

static size_t columns_of(const npy_array *array)
{
    return array->dimensions > 1 ? array->shape[array->dimensions - 1] : 0;
}

/* numpy gives an empty list the shape (0), which passes. */
static status check_shape(const point_reader *reader, const npy_array *array, problem *why)
{
    const size_t columns = columns_of(array);
    const bool fits = columns >= 2 && columns <= (reader->describing ? MOST_COLUMNS : 2);
    if (npy_is_table(array, columns) && (fits || !array->shape[0])) return STATUS_OK;
    return problem_set(why, STATUS_BAD_REQUEST,
                       "the array must hold numbers in the shape (n, 2) or (n, 1, 2)%s, but it is "
                       "%.120s",
                       reader->describing ? ", with any angles and sizes as further columns" : "",
                       array->header);
}

static status read_arrays(const point_reader *reader, const npy_array *arrays, int count,
                          features *out, problem *why)
{
    size_t rows = 0;
    for (const npy_array *array = arrays; array < arrays + count; array++) {
        if (check_shape(reader, array, why)) return why->code;
        rows += array->shape[0];
    }
    if (make_room(reader, rows, out, why)) return why->code;
    for (const npy_array *array = arrays; array < arrays + count; array++)
        for (size_t i = 0; i < array->shape[0]; i++) {
            point_row row = {.columns = columns_of(array)};
            for (size_t column = 0; column < row.columns; column++)
                row.values[column] = npy_cell(array, i, column);
            if (append(reader, &row, out, why)) return why->code;
        }
    return STATUS_OK;
}

static status read_archive(const point_reader *reader, span content, features *out, problem *why)
{
    npz_archive archive;
    if (npz_open(content, &archive, why)) return why->code;
    const size_t most_bytes =
        reader->most.most * MOST_COLUMNS * sizeof(double) + 2 * (size_t)MAX_NPY_HEADER;
    const bool has_tracks = npz_member_bytes(&archive, LIST_NAMES[TRACKED]);
    npy_array arrays[2];
    int count = 0;
    for (int i = has_tracks ? TRACKED : CORNERS; i <= (has_tracks ? ADDED : CORNERS); i++) {
        const size_t bytes = npz_member_bytes(&archive, LIST_NAMES[i]);
        if (bytes > most_bytes) return refuse_many_points(reader->most, why);
        if (bytes &&
            npz_read_member(&archive, LIST_NAMES[i], reader->memory, &arrays[count++], why))
            return why->code;
    }
    return count ? read_arrays(reader, arrays, count, out, why) : refuse_reply(why);
}

status points_from_binary(const point_reader *reader, span content, features *out, problem *why)
{
    if (!is_npy(content)) return read_archive(reader, content, out, why);
    npy_array array;
    return npy_read(content, &array, why) ? why->code : read_arrays(reader, &array, 1, out, why);
}

status points_from_rows(const point_reader *reader, const float *rows, size_t count, int columns,
                        features *out, problem *why)
{
    if (make_room(reader, count, out, why)) return why->code;
    for (size_t i = 0; i < count; i++) {
        point_row row = {.columns = (size_t)columns};
        for (int column = 0; column < columns; column++)
            row.values[column] = *rows++;
        if (append(reader, &row, out, why)) return why->code;
    }
    return STATUS_OK;
}
