#include "api/sent_features.h"

#include "core/text.h"
#include "formats/digits.h"

#include <float.h>

#define ANGLE_LIMIT 1e6 /* of orb_steering() */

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

/* The first two of a row of up to `longest` numbers. */
static bool read_position(const json_t *row, size_t longest, float *x, float *y)
{
    return json_array_size(row) <= longest &&
           read_number(json_array_get(row, 0), DECIMAL_LIMIT, x) &&
           read_number(json_array_get(row, 1), DECIMAL_LIMIT, y);
}

static status allocate_for(request *self, const json_t *rows, int descriptor_bytes, features *out,
                           problem *why)
{
    const size_t count = json_array_size(rows);
    out->count = (int)count;
    if (features_allocate(self->work, out->count, descriptor_bytes, out, why)) return why->code;
    memset(out->corners, 0, count * sizeof(keypoint));
    return STATUS_OK;
}

static status consume_points(request *self, const json_t *root, void *result, problem *why)
{
    features *out = result;
    if (!json_is_array(root))
        return problem_set(why, STATUS_BAD_REQUEST,
                           "it must be a list, as in [[x, y], ...] or [[x, y, angle], ...]");
    if (allocate_for(self, root, self->values.settings.descriptor_bytes, out, why))
        return why->code;
    for (int i = 0; i < out->count; i++) {
        const json_t *row = json_array_get(root, (size_t)i);
        const json_t *angle = json_array_get(row, 2);
        keypoint *point = &out->corners[i];
        point->angle = NAN;
        if (!read_position(row, 3, &point->x, &point->y) ||
            (angle && !read_number(angle, ANGLE_LIMIT, &point->angle)))
            return problem_set(why, STATUS_BAD_REQUEST,
                               "entry %d must be [x, y] or [x, y, angle]: numbers, of at most 1e9 "
                               "pixels and 1e6 degrees",
                               i);
    }
    return STATUS_OK;
}

status read_points(request *self, span content, features *out, problem *why)
{
    json_text text;
    if (json_input_check(self, content, JSON_LIST, &text, why)) return why->code;
    return json_input_read(self, text, consume_points, out, why);
}

static int hex_value(char digit)
{
    if (digit >= '0' && digit <= '9') return digit - '0';
    const int letter = (digit | ' ') - 'a';
    return letter >= 0 && letter < 6 ? letter + 10 : -1;
}

static bool read_corner(const json_t *entry, feature_set *set, int i)
{
    return read_position(entry, 2, &set->found.corners[i].x, &set->found.corners[i].y);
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
    set->found.corners[i].level = (uint16_t)level;
    return valid;
}

static bool read_undistorted(const json_t *entry, feature_set *set, int i)
{
    float *point = set->undistorted[i];
    point[0] = point[1] = NAN;
    return json_is_null(entry) || read_position(entry, 2, &point[0], &point[1]);
}

static const struct stored_array {
    const char *name, *expected;
    bool (*read)(const json_t *entry, feature_set *set, int i);
} stored_arrays[] = {
    {"corners", "[x, y]", read_corner},
    {"descriptors", "null or hex, with two digits for each of descriptor_bytes", read_descriptor},
    {"scores", "a number", read_score},
    {"angles", "a number of degrees", read_angle},
    {"levels", "a whole number from 0 to 15", read_level},
    {"undistorted", "[x, y] or null", read_undistorted},
};

static status read_array(const json_t *root, const struct stored_array *kind, feature_set *set,
                         problem *why)
{
    const json_t *entries = json_object_get(root, kind->name);
    if (!entries) return STATUS_OK;
    if (!json_is_array(entries) || json_array_size(entries) != (size_t)set->found.count)
        return problem_set(why, STATUS_BAD_REQUEST,
                           "'%s' must be a list with an entry for each of the %d corners",
                           kind->name, set->found.count);
    for (int i = 0; i < set->found.count; i++)
        if (!kind->read(json_array_get(entries, (size_t)i), set, i))
            return problem_set(why, STATUS_BAD_REQUEST, "entry %d of '%s' must be %s", i,
                               kind->name, kind->expected);
    return STATUS_OK;
}

static status read_optional(const json_t *root, const char *name, int high, int *out, problem *why)
{
    const json_t *value = json_object_get(root, name);
    if (!value || read_whole(value, 1, high, out)) return STATUS_OK;
    return problem_set(why, STATUS_BAD_REQUEST, "'%s' must be a whole number from 1 to %d", name,
                       high);
}

static int named_choice(const json_t *root, const char *name, const char *const *choices)
{
    const char *text = json_string_value(json_object_get(root, name));
    return text ? find_choice(choices, text_trimmed(span_of(text))) : -1;
}

static status read_heading(const json_t *root, feature_set *set, problem *why)
{
    const int descriptor = named_choice(root, "descriptor", descriptor_names);
    if (descriptor <= DESCRIPTOR_NONE || !json_is_array(json_object_get(root, "corners")) ||
        !json_object_get(root, "descriptors"))
        return problem_set(why, STATUS_BAD_REQUEST,
                           "stored features need 'corners', 'descriptors' and a 'descriptor' of "
                           "orb or brief; send a whole reply of /v1/features that has descriptors");
    const int detector = named_choice(root, "detector", detector_names);
    if (detector < 0 && json_object_get(root, "detector"))
        return problem_set(why, STATUS_BAD_REQUEST,
                           "'detector' must be shi-tomasi, harris, fast or orb, or be left out");
    *set = (feature_set){
        .detector = detector < 0 ? NULL : detector_names[detector],
        .descriptor = (descriptor_kind)descriptor,
        .descriptor_bytes = ORB_BYTES,
        .has_scores = json_object_get(root, "scores") != NULL,
        .has_angles = json_object_get(root, "angles") != NULL,
        .has_levels = json_object_get(root, "levels") != NULL,
    };
    if (read_optional(root, "width", INT32_MAX, &set->width, why) ||
        read_optional(root, "height", INT32_MAX, &set->height, why) ||
        read_optional(root, "exif_orientation", 8, &set->exif_orientation, why) ||
        read_optional(root, "descriptor_bytes", MAX_DESCRIPTOR_BYTES, &set->descriptor_bytes, why))
        return why->code;
    const int bytes = set->descriptor_bytes;
    if (bytes == ORB_BYTES || (descriptor == DESCRIPTOR_BRIEF && (bytes == 16 || bytes == 64)))
        return STATUS_OK;
    return problem_set(why, STATUS_BAD_REQUEST,
                       "'descriptor_bytes' must be 32 for orb, and 16, 32 or 64 for brief");
}

static status consume_stored(request *self, const json_t *root, void *result, problem *why)
{
    feature_set *set = result;
    if (read_heading(root, set, why) || allocate_for(self, json_object_get(root, "corners"),
                                                     set->descriptor_bytes, &set->found, why))
        return why->code;
    if (json_object_get(root, "undistorted")) {
        set->undistorted =
            job_alloc(self->work, (size_t)set->found.count * sizeof *set->undistorted, why);
        if (!set->undistorted) return why->code;
    }
    for (size_t i = 0; i < ARRAY_LEN(stored_arrays); i++)
        if (read_array(root, &stored_arrays[i], set, why)) return why->code;
    return STATUS_OK;
}

status read_stored_features(request *self, json_text text, feature_set *out, problem *why)
{
    return json_input_read(self, text, consume_stored, out, why);
}
