#include "api/parameters.h"

#include "core/text.h"

#include <stdio.h>
#include <stdlib.h>

const char *const detector_names[] = {"shi-tomasi", "harris", "fast", "orb", NULL};
const char *const descriptor_names[] = {"none", "brief", "orb", NULL};
const char *const model_names[] = {"none", "homography", "fundamental", NULL};

/* The routes that take a parameter. */
enum {
    FEATURES = 1 << ROUTE_FEATURES,
    BATCH = 1 << ROUTE_BATCH,
    IMAGE = 1 << ROUTE_IMAGE,
    DENSE = 1 << ROUTE_DENSE,
    MATCH = 1 << ROUTE_MATCH,
    STEREO = 1 << ROUTE_STEREO,
    CAMERA = 1 << ROUTE_CAMERA,
    PAIRS = MATCH | STEREO,
    DETECTING = FEATURES | BATCH | IMAGE | PAIRS,
    IMAGING = DETECTING | DENSE,
    ALL = IMAGING | CAMERA
};

enum {
    MAX_ROI_COORDINATE = 1000000000,
    MAX_NUMBER_CHARS = 63
};

typedef struct rule rule;

/* Checks `text` and stores it in `field`. */
typedef bool value_reader(const rule *self, span text, void *field);

struct rule {
    const char *name;
    int routes;
    value_reader *read;
    size_t offset;
    const char *expected; /* completes "must be"; NULL where the choices or the range say it */
    const char *const *choices;
    double low, high;
};

static bool parse_number(span text, const char *alphabet, double low, double high, double *out)
{
    char copy[MAX_NUMBER_CHARS + 1];
    if (text.size == 0 || text.size > MAX_NUMBER_CHARS) return false;
    *(char *)mempcpy(copy, text.data, text.size) = '\0';
    if (strspn(copy, alphabet) != text.size) return false; /* strtod also takes hex and "nan" */
    char *end = NULL;
    *out = strtod(copy, &end);
    return *end == '\0' && *out >= low && *out <= high;
}

static bool parse_integer(span text, double low, double high, int *out)
{
    double value = 0;
    if (!parse_number(text, "+-0123456789", low, high, &value)) return false;
    *out = (int)value;
    return true;
}

/* Exactly `count` integers, with any one of `separators` between them. */
static bool parse_integers(span text, const char *separators, int count, double low, double high,
                           int *out)
{
    const char *separator = separators;
    while (separator[1] && !memchr(text.data, *separator, text.size))
        separator++;
    for (int i = 0; i < count - 1; i++)
        if (!parse_integer(text_take(&text, *separator), low, high, &out[i])) return false;
    return parse_integer(text_trimmed(text), low, high, &out[count - 1]);
}

int find_choice(const char *const *choices, span text)
{
    for (int i = 0; choices[i]; i++)
        if (text_is_like(text, choices[i])) return i;
    return -1;
}

static bool read_integer(const rule *self, span text, void *field)
{
    return parse_integer(text, self->low, self->high, field);
}

static bool read_double(const rule *self, span text, void *field)
{
    return parse_number(text, "+-0123456789.eE", self->low, self->high, field);
}

static bool read_float(const rule *self, span text, void *field)
{
    double value = 0;
    if (!read_double(self, text, &value)) return false;
    *(float *)field = (float)value;
    return true;
}

/* The field is an enum in the order of the choices. */
static bool read_choice(const rule *self, span text, void *field)
{
    const int index = find_choice(self->choices, text);
    memcpy(field, &index, sizeof index);
    return index >= 0;
}

/* The field is a bool, and the choices alternate between false and true. */
static bool read_switch(const rule *self, span text, void *field)
{
    const int index = find_choice(self->choices, text);
    *(bool *)field = index % 2 != 0;
    return index >= 0;
}

/* The field is an int, and the choices are its values. */
static bool read_listed_integer(const rule *self, span text, void *field)
{
    return find_choice(self->choices, text) >= 0 && parse_integer(text, 0, INT32_MAX, field);
}

static bool read_name(const rule *self, span text, void *field)
{
    (void)self;
    if (text.size == 0 || text.size > MAX_NAME_BYTES || memchr(text.data, 0, text.size))
        return false;
    *(char *)mempcpy(field, text.data, text.size) = '\0';
    return true;
}

static bool read_view(const rule *self, span text, void *field)
{
    const int index = find_choice(self->choices, text);
    *(rig_side *)field = index == 0 ? RIG_LEFT : RIG_RIGHT;
    return index >= 0;
}

static bool read_grid(const rule *self, span text, void *field)
{
    int sides[2] = {0, 0};
    if (!text_is_like(text, "none") && !parse_integers(text, "xX", 2, self->low, self->high, sides))
        return false;
    options *settings = field;
    settings->grid_columns = sides[0];
    settings->grid_rows = sides[1];
    return true;
}

static bool read_roi(const rule *self, span text, void *field)
{
    if (text_is_like(text, "none")) return true;
    int box[4];
    if (!parse_integers(text, ",", 4, self->low, self->high, box) || box[2] < 1 || box[3] < 1)
        return false;
    options *settings = field;
    settings->has_roi = true;
    settings->roi = (rect){box[0], box[1], box[0] + box[2], box[1] + box[3]};
    return true;
}

#define AT(member) offsetof(parameters, member)
#define CHOICES(...)                                                                               \
    .choices = (const char *const[])                                                               \
    {                                                                                              \
        __VA_ARGS__, NULL                                                                          \
    }
#define BOOLEAN .expected = "true or false", CHOICES("false", "true", "0", "1")
#define RANGE(from, to) .low = (from), .high = (to)
#define UP_TO(to) .expected = "a number above 0 and at most " #to, RANGE(0x1p-1074, to)
#define NAME .expected = "a name of 1 to 255 characters"

/* `detector` comes first, since the other defaults follow from it. */
static const rule rules[] = {
    {"detector", DETECTING, read_choice, AT(settings.detector), .choices = detector_names},
    {"descriptor", DETECTING, read_choice, AT(settings.descriptor), .choices = descriptor_names},
    {"descriptor_bytes", IMAGING, read_listed_integer, AT(settings.descriptor_bytes),
     CHOICES("16", "32", "64")},
    {"max_corners", DETECTING, read_integer, AT(settings.max_corners), RANGE(1, MAX_CORNERS)},
    {"quality", DETECTING, read_double, AT(settings.quality), UP_TO(1)},
    {"min_distance", DETECTING, read_double, AT(settings.min_distance), RANGE(0, 1000)},
    {"block_size", DETECTING, read_integer, AT(settings.block_size), RANGE(2, MAX_BLOCK_SIZE)},
    {"harris_k", DETECTING, read_float, AT(settings.harris_k), RANGE(0, 0.25)},
    {"fast_threshold", DETECTING, read_integer, AT(settings.fast_threshold), RANGE(0, 254)},
    {"levels", DETECTING, read_integer, AT(settings.levels), RANGE(1, MAX_LEVELS)},
    {"scale_factor", DETECTING, read_float, AT(settings.scale_factor), RANGE(1.05, 2)},
    {"subpixel", DETECTING, read_switch, AT(settings.subpixel), BOOLEAN},
    {"grid", DETECTING, read_grid, AT(settings), RANGE(1, MAX_GRID_SIDE),
     .expected = "columns and rows, such as 8x6, each from 1 to 64"},
    {"roi", DETECTING, read_roi, AT(settings), RANGE(-MAX_ROI_COORDINATE, MAX_ROI_COORDINATE),
     .expected = "x,y,width,height in whole pixels, with a width and height of at least 1"},
    {"orientation", IMAGING, read_switch, AT(ignore_exif), CHOICES("exif", "stored")},
    {"filter", IMAGING, read_choice, AT(settings.filter), CHOICES("none", "red", "green", "blue")},
    {"upsample", DETECTING, read_listed_integer, AT(settings.upsample), CHOICES("1", "2")},
    {"interpolation", DETECTING, read_switch, AT(settings.nearest), CHOICES("linear", "nearest")},
    {"camera", ALL, read_name, AT(camera), NAME},
    {"camera_id", ALL & ~STEREO, read_name, AT(camera_id), NAME},
    {"view", IMAGING & ~STEREO, read_view, AT(view), CHOICES("left", "right")},
    {"undistort", IMAGING, read_switch, AT(undistort_points), CHOICES("image", "points")},
    {"format", DETECTING & ~IMAGE, read_choice, AT(format), CHOICES("json", "npz")},
    {"format", IMAGE, read_choice, AT(picture_format), CHOICES("jpeg", "png", "pnm")},
    {"color", IMAGE, read_switch, AT(color), BOOLEAN},
    {"draw", IMAGE, read_switch, AT(draw), BOOLEAN},
    {"stride", DENSE, read_integer, AT(settings.dense_stride), RANGE(1, 64)},
    {"ratio", PAIRS, read_double, AT(settings.ratio), UP_TO(1)},
    {"cross_check", PAIRS, read_switch, AT(settings.cross_check), BOOLEAN},
    {"model", MATCH, read_choice, AT(model), .choices = model_names},
    {"inlier_px", MATCH, read_double, AT(inlier_px), UP_TO(1000)},
    {"band_px", STEREO, read_double, AT(band_px), RANGE(0, 1000)},
    {"timeout_ms", ALL, read_integer, AT(timeout_ms), RANGE(1, 600000)},
};

_Static_assert(ARRAY_LEN(rules) <= 64, "a 64-bit word has a bit for each rule");
_Static_assert(sizeof(detector_kind) == sizeof(int), "read_choice() stores enums as ints");

static bool applies(const rule *self, api_route route)
{
    return self->routes >> route & 1;
}

static void append_detail(problem *why, const char *separator, const char *text)
{
    const size_t used = strlen(why->detail);
    (void)snprintf(why->detail + used, sizeof why->detail - used, "%s%s", separator, text);
}

static status refuse_name(span name, api_route route, problem *why)
{
    problem_set(why, STATUS_BAD_REQUEST, "%s has no parameter '%.*s'; it takes",
                api_route_path(route), QUOTED(name));
    const char *separator = " ";
    for (size_t i = 0; i < ARRAY_LEN(rules); i++) {
        if (!applies(&rules[i], route)) continue;
        append_detail(why, separator, rules[i].name);
        separator = ", ";
    }
    return why->code;
}

static status refuse_value(const rule *self, span text, problem *why)
{
    problem_set(why, STATUS_BAD_REQUEST, "%s is '%.*s', but must be", self->name, QUOTED(text));
    if (self->expected) {
        append_detail(why, " ", self->expected);
    } else if (self->choices) {
        append_detail(why, " ", self->choices[0]);
        for (const char *const *choice = self->choices + 1; *choice; choice++)
            append_detail(why, choice[1] ? ", " : " or ", *choice);
    } else {
        char range[64];
        (void)snprintf(range, sizeof range, "from %g to %g", self->low, self->high);
        append_detail(why, self->read == read_integer ? " a whole number " : " a number ", range);
    }
    return why->code;
}

/* Files each value under its rule. */
static status sort_query(const api_request *source, span *values, uint64_t *given, problem *why)
{
    const api_route route = source->route;
    for (int sent = 0; sent < source->parameter_count; sent++) {
        const api_parameter *pair = &source->parameters[sent];
        if (pair->name.size == 0 && pair->value.size == 0) continue; /* a stray '&' */
        size_t i = 0;
        while (i < ARRAY_LEN(rules) &&
               !(applies(&rules[i], route) && text_is(pair->name, rules[i].name)))
            i++;
        if (i == ARRAY_LEN(rules)) return refuse_name(pair->name, route, why);
        if (*given >> i & 1)
            return problem_set(why, STATUS_BAD_REQUEST, "%s is given twice; give it once",
                               rules[i].name);
        *given |= 1ULL << i;
        values[i] = pair->value.size ? text_trimmed(pair->value) : span_of("");
    }
    return STATUS_OK;
}

static bool takes_a_pair(api_route route)
{
    return PAIRS >> route & 1;
}

static options default_options(api_route route, detector_kind detector)
{
    options settings = options_for(detector);
    if (takes_a_pair(route)) settings.max_corners = 2000;
    return settings;
}

static status check_together(const parameters *values, api_route route, problem *why)
{
    const options *settings = &values->settings;
    const char *conflict = NULL;
    if (settings->detector == DETECTOR_ORB && settings->descriptor == DESCRIPTOR_BRIEF)
        conflict = "descriptor=brief has one scale, and detector=orb has many; use descriptor=orb, "
                   "or another detector";
    else if (takes_a_pair(route) && settings->descriptor == DESCRIPTOR_NONE)
        conflict =
            "descriptor=none leaves nothing to match; use descriptor=orb or descriptor=brief";
    else if (values->camera_id[0] && values->view != RIG_NEITHER)
        conflict = "camera_id and view each pick a camera; give one of them";
    else if (values->undistort_points && route == ROUTE_STEREO)
        conflict = "undistort=points leaves the images unrectified, but /v1/stereo matches along "
                   "their rows; leave undistort out";
    return conflict ? problem_set(why, STATUS_BAD_REQUEST, "%s", conflict) : STATUS_OK;
}

status parameters_read(parameters *out, const api_request *source, problem *why)
{
    const api_route route = source->route;
    *out = (parameters){
        .settings =
            default_options(route, takes_a_pair(route) ? DETECTOR_ORB : DETECTOR_SHI_TOMASI),
        .timeout_ms = 30000,
        .picture_format = IMAGE_PNG,
        .inlier_px = 3,
        .band_px = 3,
    };
    span values[ARRAY_LEN(rules)];
    uint64_t given = 0;
    if (sort_query(source, values, &given, why)) return why->code;
    for (uint64_t left = given; left; left &= left - 1) {
        const int i = __builtin_ctzll(left);
        if (!rules[i].read(&rules[i], values[i], (char *)out + rules[i].offset))
            return refuse_value(&rules[i], values[i], why);
        if (i == 0) out->settings = default_options(route, out->settings.detector);
    }
    if (out->settings.descriptor == DESCRIPTOR_NONE) out->settings.descriptor_bytes = 0;
    if (out->settings.descriptor == DESCRIPTOR_ORB) out->settings.descriptor_bytes = ORB_BYTES;
    return check_together(out, route, why);
}
