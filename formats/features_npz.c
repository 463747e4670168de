#include "formats/features_npz.h"

#include "formats/digits.h"

#include <float.h>

enum {
    MOST_HEADER_BYTES = MAX_NPY_HEADER + 12,
    MOST_NUMBER_BYTES = sizeof(double),
    MOST_NAME_BYTES = 64
};

typedef struct reader {
    const npz_archive *archive;
    allocator memory;
    feature_set *set;
} reader;

static bool has_member(const reader *from, const char *name)
{
    return npz_member_bytes(from->archive, name) != 0;
}

static bool is_within(const npz_archive *archive, const char *name, size_t element_bytes)
{
    return npz_member_bytes(archive, name) <= MOST_HEADER_BYTES + element_bytes;
}

/* A member that is absent, or larger than `element_bytes` allow, has no kind. */
static status read_member(const reader *from, const char *name, size_t element_bytes,
                          npy_array *out, problem *why)
{
    *out = (npy_array){0};
    if (!has_member(from, name) || !is_within(from->archive, name, element_bytes)) return STATUS_OK;
    return npz_read_member(from->archive, name, from->memory, out, why);
}

/* `out` is empty if the member is no text. */
static status read_name(const reader *from, const char *name, char *out, problem *why)
{
    npy_array array;
    if (read_member(from, name, MOST_NAME_BYTES * sizeof(uint32_t), &array, why)) return why->code;
    if (!array.kind || !npy_text(&array, out, MOST_NAME_BYTES)) out[0] = '\0';
    return STATUS_OK;
}

static status read_optional(const reader *from, const char *name, int high, int *out, problem *why)
{
    if (!has_member(from, name)) return STATUS_OK;
    npy_array array;
    if (read_member(from, name, MOST_NUMBER_BYTES, &array, why)) return why->code;
    const bool is_one = npy_holds_numbers(&array) && array.needed_bytes == array.element_bytes;
    const double value = is_one ? npy_number(&array, 0) : 0;
    if (!(value >= 1 && value <= high && value == floor(value)))
        return problem_set(why, STATUS_BAD_REQUEST, "'%s' must be a whole number from 1 to %d",
                           name, high);
    *out = (int)value;
    return STATUS_OK;
}

static status read_heading(const reader *from, problem *why)
{
    feature_set *set = from->set;
    *set = (feature_set){.has_scores = has_member(from, "scores"),
                         .has_angles = has_member(from, "angles"),
                         .has_levels = has_member(from, "levels")};
    char detector[MOST_NAME_BYTES], descriptor[MOST_NAME_BYTES];
    const bool has_arrays = has_member(from, "corners") && has_member(from, "descriptors");
    if (read_name(from, "detector", detector, why) ||
        read_name(from, "descriptor", descriptor, why) ||
        features_name(set, has_member(from, "detector") ? detector : NULL,
                      has_arrays ? descriptor : NULL, why) ||
        read_optional(from, "width", INT32_MAX, &set->width, why) ||
        read_optional(from, "height", INT32_MAX, &set->height, why) ||
        read_optional(from, "exif_orientation", 8, &set->exif_orientation, why))
        return why->code;
    set->has_sizes = DESCRIPTORS[set->descriptor].needs_sizes && has_member(from, "sizes");
    return STATUS_OK;
}

/* What no float holds becomes infinite, which features_check() refuses. */
static float float_at(const npy_array *array, int row, size_t column)
{
    const double value = npy_cell(array, (size_t)row, column);
    return fabs(value) > FLT_MAX ? INFINITY : (float)value;
}

static status read_corners(const reader *from, named_limit points, problem *why)
{
    const size_t most_bytes = points.most * 2 * MOST_NUMBER_BYTES;
    if (!is_within(from->archive, "corners", most_bytes)) return refuse_many_points(points, why);
    npy_array array;
    if (read_member(from, "corners", most_bytes, &array, why)) return why->code;
    if (!npy_is_table(&array, 2))
        return problem_set(why, STATUS_BAD_REQUEST, "'corners' must be numbers of shape (n, 2)");
    if (array.shape[0] > points.most) return refuse_many_points(points, why);
    features *found = &from->set->found;
    found->count = (int)array.shape[0];
    found->corners = allocate_from(from->memory, array.shape[0] * sizeof(keypoint), why);
    if (!found->corners) return why->code;
    for (int i = 0; i < found->count; i++)
        found->corners[i] = (keypoint){.x = float_at(&array, i, 0), .y = float_at(&array, i, 1)};
    return STATUS_OK;
}

static status read_descriptors(const reader *from, problem *why)
{
    feature_set *set = from->set;
    const size_t rows = (size_t)set->found.count;
    npy_array array;
    if (read_member(from, "descriptors", rows * MAX_DESCRIPTOR_BYTES, &array, why))
        return why->code;
    if (array.kind != 'u' || array.element_bytes != 1 || array.dimensions != 2 ||
        array.shape[0] != rows)
        return problem_set(why, STATUS_BAD_REQUEST,
                           "'descriptors' must be uint8, with a row for each of the %zu corners",
                           rows);
    const size_t columns = array.shape[1];
    set->descriptor_bytes = (int)columns;
    set->found.descriptors = (uint8_t *)array.elements.data;
    if (array.steps[1] == 1) return STATUS_OK;
    set->found.descriptors = allocate_from(from->memory, rows * columns, why);
    if (!set->found.descriptors) return why->code;
    for (size_t i = 0; i < rows * columns; i++)
        set->found.descriptors[i] = (uint8_t)npy_cell(&array, i / columns, i % columns);
    return STATUS_OK;
}

static void take_valid(const npy_array *array, feature_set *set, int i)
{
    set->found.corners[i].undescribed = float_at(array, i, 0) == 0;
}

static void take_score(const npy_array *array, feature_set *set, int i)
{
    set->found.corners[i].score = float_at(array, i, 0);
}

static void take_angle(const npy_array *array, feature_set *set, int i)
{
    set->found.corners[i].angle = float_at(array, i, 0);
}

static void take_level(const npy_array *array, feature_set *set, int i)
{
    const float level = float_at(array, i, 0);
    const bool is_level = level >= 0 && level < MAX_LEVELS && level == floorf(level);
    set->found.corners[i].level = is_level ? (uint8_t)level : UINT8_MAX;
}

static void take_size(const npy_array *array, feature_set *set, int i)
{
    set->found.corners[i].size = pack_given_size(float_at(array, i, 0));
}

static void take_undistorted(const npy_array *array, feature_set *set, int i)
{
    const float x = float_at(array, i, 0), y = float_at(array, i, 1);
    const bool exists = fabsf(x) <= DECIMAL_LIMIT && fabsf(y) <= DECIMAL_LIMIT;
    set->undistorted[i][0] = exists ? x : NAN;
    set->undistorted[i][1] = exists ? y : NAN;
}

static const struct optional_array {
    const char *name;
    size_t columns; /* or 0 for a flat array */
    void (*take)(const npy_array *array, feature_set *set, int i);
} optional_arrays[] = {
    {"valid", 0, take_valid},  {"scores", 0, take_score}, {"angles", 0, take_angle},
    {"levels", 0, take_level}, {"sizes", 0, take_size},   {"undistorted", 2, take_undistorted},
};

static status read_array(const reader *from, const struct optional_array *kind, problem *why)
{
    feature_set *set = from->set;
    if (!has_member(from, kind->name) || (kind->take == take_size && !set->has_sizes))
        return STATUS_OK;
    const size_t rows = (size_t)set->found.count;
    npy_array array;
    if (read_member(from, kind->name, rows * 2 * MOST_NUMBER_BYTES, &array, why)) return why->code;
    if (!npy_is_table(&array, kind->columns) || array.shape[0] != rows)
        return problem_set(why, STATUS_BAD_REQUEST, "'%s' must be numbers of shape (%zu,%s)",
                           kind->name, rows, kind->columns ? " 2" : "");
    for (int i = 0; i < set->found.count; i++)
        kind->take(&array, set, i);
    return STATUS_OK;
}

status features_read_npz(span content, named_limit points, allocator memory, feature_set *out,
                         problem *why)
{
    npz_archive archive;
    const reader from = {&archive, memory, out};
    if (npz_open(content, &archive, why) || read_heading(&from, why) ||
        read_corners(&from, points, why) || read_descriptors(&from, why))
        return why->code;
    if (has_member(&from, "undistorted")) {
        out->undistorted =
            allocate_from(memory, (size_t)out->found.count * sizeof *out->undistorted, why);
        if (!out->undistorted) return why->code;
    }
    for (size_t i = 0; i < ARRAY_LEN(optional_arrays); i++)
        if (read_array(&from, &optional_arrays[i], why)) return why->code;
    return features_check(out, why);
}
