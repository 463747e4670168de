/* The ways in which files state the size of the image. */
#include "calibration/camera_keys.h"

#include "calibration/readers.h"

#include <stdlib.h>

typedef enum size_trust {
    SIZE_CERTAIN,
    SIZE_IF_PAIRED, /* a height alone may be that of the mount */
    /* These may be the size of something else, so the principal point must lie: */
    SIZE_LIKELY,    /* within it */
    SIZE_DOUBTFUL,  /* in its middle half, since it may be the chessboard's */
    SIZE_IF_CENTRED /* close to its middle, since it may be that of another image */
} size_trust;

typedef enum side_order {
    WIDTH_FIRST,
    MOSTLY_WIDTH_FIRST, /* scripts store OpenCV's size and numpy's shape under the same names */
    MOSTLY_HEIGHT_FIRST
} side_order;

typedef struct size_names {
    const char *first, *second; /* of the width and the height, or only of both */
    size_trust trust;
    side_order order;
} size_names;

static const size_names SIZE_NAMES[] = {
    {"resolution", NULL, SIZE_CERTAIN, WIDTH_FIRST},
    {"image_width", "image_height", SIZE_CERTAIN, WIDTH_FIRST},
    {"width", "height", SIZE_IF_PAIRED, WIDTH_FIRST},
    {"img_width frame_width camera_width cam_width im_width image_w img_w image_cols width_px "
     "resolution_width resolution_x res_x image_size_x image_size_width",
     "img_height frame_height camera_height cam_height im_height image_h img_h image_rows "
     "height_px "
     "resolution_height resolution_y res_y image_size_y image_size_height",
     SIZE_LIKELY, WIDTH_FIRST},
    {"image_size img_size im_size frame_size DIM camera_resolution image_resolution img_resolution "
     "image_dimensions image_dimension image_dim img_dim calib_dimension calibration_resolution "
     "image_size_wh",
     NULL, SIZE_LIKELY, MOSTLY_WIDTH_FIRST},
    {"image_shape img_shape frame_shape image_size_hw", NULL, SIZE_LIKELY, MOSTLY_HEIGHT_FIRST},
    {"cols w size_x", "rows h size_y", SIZE_DOUBTFUL, WIDTH_FIRST},
    {"size dimensions dims res wh image_res camera_size frame_resolution", NULL, SIZE_DOUBTFUL,
     MOSTLY_WIDTH_FIRST},
    {"shape", NULL, SIZE_DOUBTFUL, MOSTLY_HEIGHT_FIRST},
};

/* Any of those names may have a word before or after it, as in calibImageSize. */
static const struct {
    const char *prefix, *suffix;
    size_trust trust;
} QUALIFIERS[] = {
    {"calib", "", SIZE_DOUBTFUL},      {"calibration", "", SIZE_DOUBTFUL},
    {"calibrated", "", SIZE_DOUBTFUL}, {"", "px", SIZE_DOUBTFUL},
    {"", "pixels", SIZE_DOUBTFUL},     {"", "wh", SIZE_DOUBTFUL},
    {"cam", "", SIZE_IF_CENTRED},      {"camera", "", SIZE_IF_CENTRED},
    {"capture", "", SIZE_IF_CENTRED},  {"input", "", SIZE_IF_CENTRED},
    {"native", "", SIZE_IF_CENTRED},   {"orig", "", SIZE_IF_CENTRED},
    {"original", "", SIZE_IF_CENTRED}, {"raw", "", SIZE_IF_CENTRED},
    {"sensor", "", SIZE_IF_CENTRED},   {"source", "", SIZE_IF_CENTRED},
    {"src", "", SIZE_IF_CENTRED},      {"video", "", SIZE_IF_CENTRED},
};

static double read_side(const scope *from, const tree_node *value)
{
    const double side = field_number(from, value, 0);
    if (value && !calibration_is_side(side))
        scope_fail(from, "%.40s is %g, but sizes are whole numbers above 0", value->key, side);
    return side;
}

static vec2 read_two_keys(const scope *from, const char *width_names, const char *height_names)
{
    const double width = read_side(from, scope_require(from, width_names));
    return (vec2){width, read_side(from, scope_require(from, height_names))};
}

/* As in 1280x720, or a Python tuple. */
static bool read_size_text(const char *text, double sides[2])
{
    for (int i = 0; i < 2; i++) {
        char *end = NULL;
        text += strspn(text, i ? " ,xX*" : "(");
        sides[i] = (double)strtol(text, &end, 10);
        if (end == text) return false;
        text = end;
    }
    return !text[strspn(text, ")")];
}

/* Sets `order` where the value itself tells it. */
static vec2 read_one_key(const scope *from, const tree_node *value, side_order *order)
{
    if (!value) return (vec2){0, 0};
    const scope inner = scope_within(from, value);
    if (scope_find(&inner, "width height w h x y")) {
        *order = WIDTH_FIRST;
        return read_two_keys(&inner, "width w x", "height h y");
    }
    double sides[3] = {0};
    if (!read_size_text(value->text, sides)) {
        const bool has_channels =
            *order != WIDTH_FIRST && field_list(from, value, sides, 3) == 3 && sides[2] <= 4;
        if (has_channels)
            *order = MOSTLY_HEIGHT_FIRST;
        else
            field_numbers(from, value, sides, 2, "width and height");
    }
    if (!calibration_is_side(sides[0]) || !calibration_is_side(sides[1]))
        scope_fail(from, "%.40s must be whole numbers above 0", value->key);
    return (vec2){sides[0], sides[1]};
}

void read_sides(const scope *from, const tree_node *value, int *width, int *height)
{
    side_order order = WIDTH_FIRST;
    const vec2 size = read_one_key(from, value, &order);
    if (from->why->code) return;
    *width = (int)size.x;
    *height = (int)size.y;
}

static double off_centre(const pinhole *sensor, vec2 size)
{
    return fabs(sensor->cx - size.x / 2) + fabs(sensor->cy - size.y / 2);
}

/* The usual order yields only if the other puts the principal point much nearer the middle. */
static vec2 oriented(vec2 stated, side_order order, const pinhole *sensor)
{
    if (order == WIDTH_FIRST) return stated;
    const vec2 usual = order == MOSTLY_WIDTH_FIRST ? stated : (vec2){stated.y, stated.x};
    const vec2 other = {usual.y, usual.x};
    return 2 * off_centre(sensor, other) < off_centre(sensor, usual) ? other : usual;
}

/* Zeros if the scope has no such keys, or on failure. */
static vec2 read_named_size(const scope *from, const size_names *names, const pinhole *sensor)
{
    const tree_node *first = scope_find(from, names->first);
    const tree_node *second = names->second ? scope_find(from, names->second) : NULL;
    if (!first && !second) return (vec2){0, 0};
    if (names->second && names->trust != SIZE_CERTAIN && !(first && second)) return (vec2){0, 0};
    side_order order = names->order;
    const vec2 stated = names->second ? read_two_keys(from, names->first, names->second)
                                      : read_one_key(from, first, &order);
    return from->why->code ? (vec2){0, 0} : oriented(stated, order, sensor);
}

static bool holds_centre(vec2 size, const pinhole *sensor, size_trust trust)
{
    /* A file of only a rig's pose has no principal point to go by. */
    if (sensor->fx <= 0) return trust == SIZE_LIKELY;
    if (trust <= SIZE_LIKELY) return sensor->cx < size.x && sensor->cy < size.y;
    const double share = trust == SIZE_DOUBTFUL ? 0.25 : 0.12;
    return fabs(sensor->cx - size.x / 2) < share * size.x &&
           fabs(sensor->cy - size.y / 2) < share * size.y;
}

/* Two numbers that are large enough were meant as a size, even if they are none. */
static bool is_garbled(const scope *from, const size_names *names, const pinhole *sensor)
{
    problem ignored = {0};
    const scope tentative = scope_reporting_to(from, &ignored);
    double sides[2] = {0};
    field_list(&tentative, scope_find(&tentative, names->first), sides, 2);
    if (names->second) field_list(&tentative, scope_find(&tentative, names->second), sides + 1, 1);
    return sides[1] > 0 && holds_centre((vec2){sides[0], sides[1]}, sensor, SIZE_LIKELY);
}

/* Returns whether the search ends. No name is trusted more than `at_best`. */
static bool read_size_in(const scope *from, size_trust at_best, camera *found)
{
    const pinhole *sensor = &found->lens.sensor;
    for (const size_names *row = SIZE_NAMES; row < SIZE_NAMES + ARRAY_LEN(SIZE_NAMES); row++) {
        const size_trust trust = row->trust > at_best ? row->trust : at_best;
        /* An uncertain key that is no size is about something else. */
        const bool is_uncertain = trust >= SIZE_LIKELY || found->width;
        problem fault = {0};
        const scope tentative = scope_reporting_to(from, &fault);
        const vec2 size = read_named_size(&tentative, row, sensor);
        if (fault.code &&
            (!is_uncertain || (trust == SIZE_LIKELY && is_garbled(from, row, sensor)))) {
            *from->why = fault;
            return true;
        }
        const bool fits = holds_centre(size, sensor, trust);
        if (size.x == 0 || (is_uncertain && !fits)) continue;
        found->width = (int)size.x;
        found->height = (int)size.y;
        if (fits || trust == SIZE_CERTAIN) return true;
    }
    return false;
}

void read_size(const camera_keys *keys, camera *found)
{
    if (keys->scopes->why->code) return;
    for (int i = 0; i < keys->count; i++) {
        const scope *from = &keys->scopes[i];
        const bool is_side_group = i > 0 && i < keys->own_count && !has_sensor_key(from);
        if (read_size_in(from, is_side_group ? SIZE_LIKELY : SIZE_CERTAIN, found)) return;
    }
    for (const scope *from = keys->scopes; from < keys->scopes + keys->count; from++) {
        for (size_t i = 0; i < ARRAY_LEN(QUALIFIERS) && !*from->prefix && !*from->suffix; i++) {
            const scope qualified = scope_affixed(from, QUALIFIERS[i].prefix, QUALIFIERS[i].suffix);
            if (read_size_in(&qualified, QUALIFIERS[i].trust, found)) return;
        }
    }
}
