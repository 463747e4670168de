#include "formats/features.h"

#include "core/option_table.h"
#include "core/text.h"
#include "formats/digits.h"

#include <float.h>

static bool read_number(const json_t *value, double limit, float *out)
{
    if (!json_is_number(value) || fabs(json_number_value(value)) > limit) return false;
    *out = (float)json_number_value(value);
    return true;
}

static bool read_whole(const json_t *value, int low, int high, int *out)
{
    const double number = json_number_value(value);
    if (!json_is_number(value) || number < low || number > high || number != floor(number))
        return false;
    *out = (int)number;
    return true;
}

static bool read_position(const json_t *row, float *x, float *y)
{
    return json_array_size(row) == 2 && read_number(json_array_get(row, 0), DECIMAL_LIMIT, x) &&
           read_number(json_array_get(row, 1), DECIMAL_LIMIT, y);
}

status features_allocate(allocator memory, int count, int descriptor_bytes, features *out,
                         problem *why)
{
    const size_t corner_bytes = round_up((size_t)count * sizeof(keypoint), 64);
    out->corners =
        allocate_from(memory, corner_bytes + (size_t)count * (size_t)descriptor_bytes, why);
    if (!out->corners) return why->code;
    out->descriptors = (uint8_t *)out->corners + corner_bytes;
    return STATUS_OK;
}

static status allocate_zeroed(allocator memory, size_t count, int descriptor_bytes, features *out,
                              problem *why)
{
    out->count = (int)count;
    if (features_allocate(memory, out->count, descriptor_bytes, out, why)) return why->code;
    memset(out->corners, 0, count * sizeof(keypoint));
    return STATUS_OK;
}

static bool read_packed_size(const json_t *value, uint16_t *out)
{
    float size = 0;
    *out = read_number(value, MOST_SIZE, &size) ? pack_given_size(size) : 0;
    return *out != 0;
}

static bool is_position(float x, float y)
{
    return fabsf(x) <= DECIMAL_LIMIT && fabsf(y) <= DECIMAL_LIMIT;
}

static int hex_value(char digit)
{
    if (digit >= '0' && digit <= '9') return digit - '0';
    const int letter = (digit | ' ') - 'a';
    return letter >= 0 && letter < 6 ? letter + 10 : -1;
}

static bool read_corner(const json_t *entry, feature_set *set, int i)
{
    keypoint *corner = &set->found.corners[i];
    corner->x = corner->y = NAN;
    return json_is_null(entry) || read_position(entry, &corner->x, &corner->y);
}

static bool read_descriptor(const json_t *entry, feature_set *set, int i)
{
    const size_t size = (size_t)set->descriptor_bytes;
    uint8_t *row = set->found.descriptors + (size_t)i * size;
    if (json_is_null(entry)) {
        set->found.corners[i].undescribed = 1;
        memset(row, 0, size);
        return true;
    }
    if (json_string_length(entry) != 2 * size) return false;
    const char *text = json_string_value(entry);
    for (size_t byte = 0; byte < size; byte++) {
        const int high = hex_value(text[2 * byte]);
        const int low = hex_value(text[2 * byte + 1]);
        if (high < 0 || low < 0) return false;
        row[byte] = (uint8_t)(high << 4 | low);
    }
    return true;
}

static bool read_score(const json_t *entry, feature_set *set, int i)
{
    return read_number(entry, FLT_MAX, &set->found.corners[i].score);
}

static bool read_angle(const json_t *entry, feature_set *set, int i)
{
    return read_number(entry, ANGLE_LIMIT, &set->found.corners[i].angle);
}

static bool read_level(const json_t *entry, feature_set *set, int i)
{
    int level = 0;
    const bool valid = read_whole(entry, 0, MAX_LEVELS - 1, &level);
    set->found.corners[i].level = (uint8_t)level;
    return valid;
}

static bool read_size(const json_t *entry, feature_set *set, int i)
{
    return read_packed_size(entry, &set->found.corners[i].size);
}

static bool read_undistorted(const json_t *entry, feature_set *set, int i)
{
    float *point = set->undistorted[i];
    point[0] = point[1] = NAN;
    return json_is_null(entry) || read_position(entry, &point[0], &point[1]);
}

/* A null point has a null descriptor, and so matches nothing. */
static bool has_corner(const feature_set *set, int i)
{
    const keypoint *corner = &set->found.corners[i];
    return is_position(corner->x, corner->y) ||
           (isnan(corner->x) && isnan(corner->y) && corner->undescribed);
}

static bool has_score(const feature_set *set, int i)
{
    return isfinite(set->found.corners[i].score);
}

static bool has_angle(const feature_set *set, int i)
{
    return fabsf(set->found.corners[i].angle) <= ANGLE_LIMIT;
}

static bool has_level(const feature_set *set, int i)
{
    return set->found.corners[i].level < MAX_LEVELS;
}

static bool has_valid_size(const feature_set *set, int i)
{
    return !set->has_sizes || set->found.corners[i].size;
}

static const struct stored_array {
    const char *name, *expected;
    bool (*read)(const json_t *entry, feature_set *set, int i);
    bool (*is_valid)(const feature_set *set, int i); /* or NULL, if any value will do */
} stored_arrays[] = {
    {"corners", "[x, y]", read_corner, has_corner},
    {"descriptors", "null or hex, with two digits for each of descriptor_bytes", read_descriptor,
     NULL},
    {"scores", "a number", read_score, has_score},
    {"angles", "a number of degrees", read_angle, has_angle},
    {"levels", "a whole number from 0 to 15", read_level, has_level},
    {"sizes", "a number from 0.01 to 1e6", read_size, has_valid_size},
    {"undistorted", "[x, y] or null", read_undistorted, NULL},
};

static status refuse_entry(const struct stored_array *kind, int index, problem *why)
{
    return problem_set(why, STATUS_BAD_REQUEST, "entry %d of '%s' must be %s", index, kind->name,
                       kind->expected);
}

static status read_array(const json_t *root, const struct stored_array *kind, feature_set *set,
                         problem *why)
{
    const json_t *entries = json_object_get(root, kind->name);
    if (!entries || (kind->read == read_size && !set->has_sizes)) return STATUS_OK;
    if (!json_is_array(entries) || json_array_size(entries) != (size_t)set->found.count)
        return problem_set(why, STATUS_BAD_REQUEST,
                           "'%s' must be a list with an entry for each of the %d corners",
                           kind->name, set->found.count);
    for (int i = 0; i < set->found.count; i++)
        if (!kind->read(json_array_get(entries, (size_t)i), set, i))
            return refuse_entry(kind, i, why);
    return STATUS_OK;
}

static status read_optional(const json_t *root, const char *name, int high, int *out, problem *why)
{
    const json_t *value = json_object_get(root, name);
    if (!value || read_whole(value, 1, high, out)) return STATUS_OK;
    return problem_set(why, STATUS_BAD_REQUEST, "'%s' must be a whole number from 1 to %d", name,
                       high);
}

static int index_of_name(const char *(*name_at)(int index), const char *text)
{
    return text ? find_name(name_at, text_trimmed(span_of(text))) : -1;
}

status features_name(feature_set *set, const char *detector, const char *descriptor, problem *why)
{
    const int kind = index_of_name(descriptor_name, descriptor);
    if (kind < 0 || DESCRIPTORS[kind].metric == METRIC_NONE)
        return problem_set(
            why, STATUS_BAD_REQUEST,
            "stored features need 'corners', 'descriptors' and a 'descriptor' of "
            "orb, brief or sift; send a whole reply of /v1/features that has descriptors");
    set->descriptor = (descriptor_kind)kind;
    const int finder = index_of_name(detector_name, detector);
    set->detector = finder < 0 ? NULL : detector_name(finder);
    if (set->detector || !detector) return STATUS_OK;
    problem_set(why, STATUS_BAD_REQUEST, "'detector' must be ");
    append_names(why, detector_name);
    return problem_append(why, ", or be left out");
}

static status check_descriptor_bytes(const feature_set *set, problem *why)
{
    const descriptor_traits *descriptor = &DESCRIPTORS[set->descriptor];
    const int bytes = set->descriptor_bytes;
    if (descriptor->has_any_length ? bytes == 16 || bytes == 32 || bytes == 64
                                   : bytes == descriptor->bytes)
        return STATUS_OK;
    return problem_set(
        why, STATUS_BAD_REQUEST,
        "'descriptor_bytes' must be 32 for orb, 128 for sift, and 16, 32 or 64 for brief");
}

static status read_heading(const json_t *root, feature_set *set, problem *why)
{
    *set = (feature_set){
        .has_scores = json_object_get(root, "scores") != NULL,
        .has_angles = json_object_get(root, "angles") != NULL,
        .has_levels = json_object_get(root, "levels") != NULL,
    };
    const bool has_arrays =
        json_is_array(json_object_get(root, "corners")) && json_object_get(root, "descriptors");
    const char *descriptor = json_string_value(json_object_get(root, "descriptor"));
    const json_t *detector = json_object_get(root, "detector");
    if (features_name(set, detector && !json_is_string(detector) ? "" : json_string_value(detector),
                      has_arrays ? descriptor : NULL, why) ||
        read_optional(root, "width", INT32_MAX, &set->width, why) ||
        read_optional(root, "height", INT32_MAX, &set->height, why) ||
        read_optional(root, "exif_orientation", 8, &set->exif_orientation, why) ||
        read_optional(root, "descriptor_bytes", MAX_DESCRIPTOR_BYTES, &set->descriptor_bytes, why))
        return why->code;
    const descriptor_traits *traits = &DESCRIPTORS[set->descriptor];
    if (!set->descriptor_bytes)
        set->descriptor_bytes = traits->has_any_length ? ORB_BYTES : traits->bytes;
    /* Release 1.0.0 ignored a member of this name, so it still may hold anything elsewhere. */
    set->has_sizes = traits->needs_sizes && json_object_get(root, "sizes");
    return check_descriptor_bytes(set, why);
}

static status read_stored(const json_t *root, allocator memory, feature_set *set, problem *why)
{
    const size_t count = json_array_size(json_object_get(root, "corners"));
    if (read_heading(root, set, why) ||
        allocate_zeroed(memory, count, set->descriptor_bytes, &set->found, why))
        return why->code;
    if (json_object_get(root, "undistorted")) {
        set->undistorted = allocate_from(memory, count * sizeof *set->undistorted, why);
        if (!set->undistorted) return why->code;
    }
    for (size_t i = 0; i < ARRAY_LEN(stored_arrays); i++)
        if (read_array(root, &stored_arrays[i], set, why)) return why->code;
    return features_check(set, why);
}

status features_read(json_text text, allocator memory, feature_set *out, problem *why)
{
    json_t *root = json_input_parse(text, why);
    const status result = root ? read_stored(root, memory, out, why) : why->code;
    json_decref(root);
    return result;
}

status features_check(const feature_set *set, problem *why)
{
    if (check_descriptor_bytes(set, why)) return why->code;
    for (const struct stored_array *kind = stored_arrays;
         kind < stored_arrays + ARRAY_LEN(stored_arrays); kind++)
        for (int i = 0; kind->is_valid && i < set->found.count; i++)
            if (!kind->is_valid(set, i)) return refuse_entry(kind, i, why);
    return STATUS_OK;
}
