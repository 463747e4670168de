#include "core/option_table.h"

#include "core/disparity.h"
#include "core/flow.h"
#include "core/text.h"
#include "core/threads.h"

#include <pthread.h>
#include <stdlib.h>

enum {
    FEATURES = 1 << CALL_FEATURES,
    BATCH = 1 << CALL_BATCH,
    IMAGE = 1 << CALL_IMAGE,
    DENSE = 1 << CALL_DENSE,
    MATCH = 1 << CALL_MATCH,
    STEREO = 1 << CALL_STEREO,
    CAMERA = 1 << CALL_CAMERA,
    PAIRS = 1 << CALL_PAIRS,
    TRACK = 1 << CALL_TRACK,
    DISPARITY = 1 << CALL_DISPARITY,
    SINGLES = FEATURES | BATCH | IMAGE,
    FITTING = MATCH | PAIRS,
    MATCHING = FITTING | STEREO,
    DESCRIBING = SINGLES | MATCHING,
    DETECTING = DESCRIBING | TRACK,
    IMAGING = DETECTING | DENSE | DISPARITY,
    ALL = IMAGING | CAMERA
};

enum {
    MAX_ROI_COORDINATE = 1000000000,
    MOST_QUOTED_NAME_BYTES = 32, /* the list of all names must fit after it */
    MAX_NUMBER_CHARS = 63
};

const char *const MODEL_NAMES[] = {"none", "homography", "fundamental", "essential", NULL};

#define AT(member) offsetof(options, member)
#define CHOICES(...) .choices = ((const char *const[]){__VA_ARGS__, NULL})
#define BOOLEAN .expected = "true or false", CHOICES("false", "true", "0", "1")
#define RANGE(from, to) .low = (from), .high = (to)
#define UP_TO(to) .expected = "a number above 0 and at most " #to, RANGE(ABOVE_ZERO, to)
#define NAME .expected = "a name of 1 to 255 characters"

/* `detector` comes first, since the other defaults follow from it. */
const option_rule OPTION_RULES[] = {
    {"detector", SINGLES | TRACK, OPTION_CHOICE, AT(detector), "shi-tomasi",
     .choice_at = detector_name},
    {"detector", MATCHING, OPTION_CHOICE, AT(detector), "orb", .choice_at = detector_name},
    {"descriptor", DESCRIBING, OPTION_CHOICE, AT(descriptor), "brief",
     .choice_at = descriptor_name},
    {"descriptor_bytes", DESCRIBING | DENSE, OPTION_LISTED_INTEGER, AT(descriptor_bytes), "32",
     CHOICES("16", "32", "64")},
    {"max_corners", SINGLES | TRACK, OPTION_INTEGER, AT(max_corners), "1000",
     RANGE(1, MAX_CORNERS)},
    {"max_corners", MATCHING, OPTION_INTEGER, AT(max_corners), "2000", RANGE(1, MAX_CORNERS)},
    {"quality", DETECTING, OPTION_DOUBLE, AT(quality), "0.01", UP_TO(1)},
    {"min_distance", DETECTING, OPTION_DOUBLE, AT(min_distance), "10", RANGE(0, 1000)},
    {"block_size", DETECTING, OPTION_INTEGER, AT(block_size), "3", RANGE(2, MAX_BLOCK_SIZE)},
    {"harris_k", DETECTING, OPTION_FLOAT, AT(harris_k), "0.04", RANGE(0, 0.25)},
    {"fast_threshold", DETECTING, OPTION_INTEGER, AT(fast_threshold), "20", RANGE(0, 254)},
    {"levels", DESCRIBING, OPTION_INTEGER, AT(levels), "8", RANGE(1, MAX_LEVELS)},
    {"scale_factor", DESCRIBING, OPTION_FLOAT, AT(scale_factor), "1.2", RANGE(1.05, 2)},
    {"first_octave", DESCRIBING, OPTION_CHOICE, AT(first_octave), "auto", .low = FIRST_OCTAVE_AUTO,
     CHOICES("auto", "-1", "0", "1", "2", "3", "4")},
    {"pooling", DESCRIBING, OPTION_BOOLEAN, AT(pooling), "true", BOOLEAN},
    {"subpixel", DETECTING, OPTION_BOOLEAN, AT(subpixel), "false", BOOLEAN},
    {"grid", DETECTING, OPTION_GRID, 0, "none", RANGE(1, MAX_GRID_SIDE),
     .expected = "columns and rows, such as 8x6, each from 1 to 64"},
    {"roi", DETECTING, OPTION_ROI, 0, "none", RANGE(-MAX_ROI_COORDINATE, MAX_ROI_COORDINATE),
     .expected = "x,y,width,height in whole pixels, with a width and height of at least 1"},
    {"orientation", IMAGING, OPTION_SWITCH, AT(ignore_exif), "exif", CHOICES("exif", "stored")},
    {"range", IMAGING, OPTION_RANGE, AT(range), "none", RANGE(0, UINT16_MAX),
     .expected =
         "auto, or LOW,HIGH such as 0,4095: whole numbers from 0 to 65535, the lower first"},
    {"filter", IMAGING, OPTION_CHOICE, AT(filter), "none", CHOICES("none", "red", "green", "blue")},
    {"equalize", IMAGING, OPTION_CHOICE, AT(equalize.kind), "none",
     CHOICES("none", "global", "clahe")},
    {"clip_limit", IMAGING, OPTION_DOUBLE, AT(equalize.clip_limit), "3", RANGE(0, 1000)},
    {"tiles", IMAGING, OPTION_TILES, AT(equalize), "8x8", RANGE(1, MAX_GRID_SIDE),
     .expected = "columns and rows, such as 8x8, each from 1 to 64"},
    {"upsample", DESCRIBING, OPTION_LISTED_INTEGER, AT(upsample), "1", CHOICES("1", "2")},
    {"interpolation", DESCRIBING, OPTION_SWITCH, AT(nearest), "linear",
     CHOICES("linear", "nearest")},
    {"camera", ALL, OPTION_NAME, AT(camera), NULL, NAME},
    {"camera_id", ALL, OPTION_NAME, AT(camera_id), NULL, NAME},
    {"view", IMAGING & ~(STEREO | DISPARITY), OPTION_CHOICE, AT(view), NULL, .low = RIG_LEFT,
     CHOICES("left", "right")},
    {"undistort", IMAGING & ~DISPARITY, OPTION_SWITCH, AT(undistort_points), "image",
     CHOICES("image", "points")},
    {"format", DETECTING & ~IMAGE, OPTION_CHOICE, AT(format), "json", CHOICES("json", "npz")},
    {"format", IMAGE, OPTION_CHOICE, AT(picture_format), "png", CHOICES("jpeg", "png", "pnm")},
    {"color", IMAGE, OPTION_BOOLEAN, AT(color), "false", BOOLEAN},
    {"draw", IMAGE, OPTION_BOOLEAN, AT(draw), "false", BOOLEAN},
    {"stride", DENSE, OPTION_INTEGER, AT(dense_stride), "1", RANGE(1, 64)},
    {"ratio", MATCHING, OPTION_DOUBLE, AT(ratio), "0.8", UP_TO(1)},
    {"cross_check", MATCHING, OPTION_BOOLEAN, AT(cross_check), "true", BOOLEAN},
    {"model", FITTING, OPTION_CHOICE, AT(model), "none", .choices = MODEL_NAMES},
    {"inlier_px", FITTING, OPTION_DOUBLE, AT(inlier_px), "3", UP_TO(1000)},
    {"guided", FITTING, OPTION_BOOLEAN, AT(guided), "false", BOOLEAN},
    {"neighbors", PAIRS, OPTION_INTEGER, AT(neighbors), NULL, RANGE(1, 1000)},
    {"match_neighbors", PAIRS, OPTION_BOOLEAN, AT(match_neighbors), "true", BOOLEAN},
    {"window", TRACK, OPTION_INTEGER, AT(window), "11", RANGE(MIN_FLOW_WINDOW, MAX_FLOW_WINDOW)},
    {"levels", TRACK, OPTION_INTEGER, AT(flow_levels), "5", RANGE(1, MAX_FLOW_LEVELS)},
    {"back_px", TRACK, OPTION_DOUBLE, AT(back_px), "1", RANGE(0, 1000)},
    {"refill", TRACK, OPTION_BOOLEAN, AT(refill), "false", BOOLEAN},
    {"thin", TRACK, OPTION_BOOLEAN, AT(thin), "false", BOOLEAN},
    {"band_px", STEREO | TRACK, OPTION_DOUBLE, AT(band_px), "3", RANGE(0, 1000)},
    {"min_disparity", STEREO | DISPARITY, OPTION_DOUBLE, AT(min_disparity), NULL,
     RANGE(-65535, 65535)},
    {"max_disparity", STEREO, OPTION_DOUBLE, AT(max_disparity), NULL, RANGE(-65535, 65535)},
    {"disparities", DISPARITY, OPTION_INTEGER, AT(disparities), "128", RANGE(1, MAX_DISPARITIES)},
    {"fill", DISPARITY, OPTION_BOOLEAN, AT(fill), "false", BOOLEAN},
    {"output", DISPARITY, OPTION_SWITCH, AT(gives_depth), "disparity",
     CHOICES("disparity", "depth")},
    {"format", DISPARITY, OPTION_CHOICE, AT(disparity_format), "npy", CHOICES("npy", "png", "ply")},
    {"scale", DISPARITY, OPTION_DOUBLE, AT(png_scale), NULL, UP_TO(1000000)},
    {"timeout_ms", ALL, OPTION_INTEGER, AT(timeout_ms), "30000", RANGE(1, 600000)},
    {0},
};

_Static_assert(sizeof(detector_kind) == sizeof(int), "choices are stored as ints");

const option_rule *option_find(span name, call_kind kind)
{
    for (const option_rule *rule = OPTION_RULES; rule->name; rule++)
        if (option_applies(rule, kind) && text_is(name, rule->name)) return rule;
    return NULL;
}

const char *option_choice(const option_rule *rule, int index)
{
    if (rule->choice_at) return rule->choice_at(index);
    return rule->choices ? rule->choices[index] : NULL;
}

static int find_choice(const option_rule *rule, span text)
{
    for (int i = 0; option_choice(rule, i); i++)
        if (text_is_like(text, option_choice(rule, i))) return i;
    return -1;
}

int find_name(const char *(*name_at)(int index), span text)
{
    return find_choice(&(option_rule){.choice_at = name_at}, text);
}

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
static bool parse_integers(const option_rule *rule, span text, const char *separators, int count,
                           int *out)
{
    const char *separator = separators;
    while (separator[1] && !memchr(text.data, *separator, text.size))
        separator++;
    for (int i = 0; i < count - 1; i++)
        if (!parse_integer(text_take(&text, *separator), rule->low, rule->high, &out[i]))
            return false;
    return parse_integer(text_trimmed(text), rule->low, rule->high, &out[count - 1]);
}

static bool read_real(const option_rule *rule, span text, void *field)
{
    double value = 0;
    if (!parse_number(text, "+-0123456789.eE", rule->low, rule->high, &value)) return false;
    if (rule->type == OPTION_FLOAT)
        *(float *)field = (float)value;
    else
        *(double *)field = value;
    return true;
}

static bool read_choice(const option_rule *rule, span text, void *field)
{
    const int index = find_choice(rule, text);
    if (index < 0) return false;
    if (rule->type == OPTION_LISTED_INTEGER) return parse_integer(text, 0, INT32_MAX, field);
    if (rule->type == OPTION_CHOICE)
        memcpy(field, &(int){index + (int)rule->low}, sizeof(int));
    else
        *(bool *)field = index % 2 != 0;
    return true;
}

static bool read_name(span text, char *field)
{
    if (text.size == 0 || text.size > MAX_NAME_BYTES || memchr(text.data, 0, text.size))
        return false;
    *(char *)mempcpy(field, text.data, text.size) = '\0';
    return true;
}

static bool read_grid(const option_rule *rule, span text, options *out)
{
    int sides[2] = {0, 0};
    if (!text_is_like(text, "none") && !parse_integers(rule, text, "xX", 2, sides)) return false;
    out->grid_columns = sides[0];
    out->grid_rows = sides[1];
    return true;
}

static bool read_tiles(const option_rule *rule, span text, equalization *out)
{
    int sides[2];
    if (!parse_integers(rule, text, "xX", 2, sides)) return false;
    out->tile_columns = sides[0];
    out->tile_rows = sides[1];
    return true;
}

static bool read_range(const option_rule *rule, span text, sample_range *out)
{
    *out = (sample_range){.kind = text_is_like(text, "auto") ? RANGE_AUTO : RANGE_NONE};
    if (out->kind == RANGE_AUTO || text_is_like(text, "none")) return true;
    int ends[2];
    if (!parse_integers(rule, text, ",", 2, ends) || ends[0] >= ends[1]) return false;
    *out = (sample_range){RANGE_GIVEN, {ends[0], ends[1]}};
    return true;
}

static bool read_roi(const option_rule *rule, span text, options *out)
{
    if (text_is_like(text, "none")) return true;
    int box[4];
    if (!parse_integers(rule, text, ",", 4, box) || box[2] < 1 || box[3] < 1) return false;
    out->has_roi = true;
    out->roi = (rect){box[0], box[1], box[0] + box[2], box[1] + box[3]};
    return true;
}

static bool read_value(const option_rule *rule, span text, options *out)
{
    void *field = (char *)out + rule->offset;
    switch (rule->type) {
    case OPTION_INTEGER:
        return parse_integer(text, rule->low, rule->high, field);
    case OPTION_DOUBLE:
    case OPTION_FLOAT:
        return read_real(rule, text, field);
    case OPTION_BOOLEAN:
    case OPTION_CHOICE:
    case OPTION_SWITCH:
    case OPTION_LISTED_INTEGER:
        return read_choice(rule, text, field);
    case OPTION_NAME:
        return read_name(text, field);
    case OPTION_GRID:
        return read_grid(rule, text, out);
    case OPTION_TILES:
        return read_tiles(rule, text, field);
    case OPTION_RANGE:
        return read_range(rule, text, field);
    case OPTION_ROI:
        return read_roi(rule, text, out);
    }
    return false;
}

/* Parsed once. The last of each row has the call's own detector. */
static options defaults[CALL_KIND_COUNT][DETECTOR_COUNT + 1];

static void read_defaults_of(call_kind kind)
{
    options base = {0};
    /* An option that this call does not take has the default of the first call that does. */
    for (int i = (int)ARRAY_LEN(OPTION_RULES) - 1; i >= 0; i--)
        if (OPTION_RULES[i].initial)
            read_value(&OPTION_RULES[i], span_of(OPTION_RULES[i].initial), &base);
    for (const option_rule *rule = OPTION_RULES; rule->name; rule++)
        if (rule->initial && option_applies(rule, kind))
            read_value(rule, span_of(rule->initial), &base);
    for (detector_kind detector = 0; detector < DETECTOR_COUNT; detector++) {
        options *own = &defaults[kind][detector];
        *own = base;
        own->detector = detector;
        for (int i = 0; i < MAX_DETECTOR_OPTIONS && detector_of(own)->defaults[i].name; i++)
            read_value(option_find(span_of(detector_of(own)->defaults[i].name), CALL_FEATURES),
                       span_of(detector_of(own)->defaults[i].value), own);
    }
    defaults[kind][DETECTOR_COUNT] = defaults[kind][base.detector];
}

static void read_defaults(void)
{
    const locale_t before = use_c_locale();
    for (call_kind kind = 0; kind < CALL_KIND_COUNT; kind++)
        read_defaults_of(kind);
    uselocale(before);
}

static const options *defaults_for(call_kind kind, detector_kind detector)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, read_defaults);
    return &defaults[kind][detector];
}

static void settle_descriptor_bytes(options *settings)
{
    if (!descriptor_of(settings)->has_any_length)
        settings->descriptor_bytes = descriptor_of(settings)->bytes;
}

options options_for(detector_kind detector)
{
    options settings = *defaults_for(CALL_FEATURES, detector);
    settle_descriptor_bytes(&settings);
    return settings;
}

static status refuse_name(span name, call_kind kind, const char *subject, problem *why)
{
    name.size = min_size(name.size, MOST_QUOTED_NAME_BYTES);
    problem_set(why, STATUS_BAD_REQUEST, "%s has no parameter '%.*s'; it takes", subject,
                QUOTED(name));
    const char *separator = " ";
    for (const option_rule *rule = OPTION_RULES; rule->name; rule++) {
        if (!option_applies(rule, kind)) continue;
        problem_append(why, "%s%s", separator, rule->name);
        separator = ", ";
    }
    return why->code;
}

static status append_choices(problem *why, const option_rule *rule)
{
    problem_append(why, "%s", option_choice(rule, 0));
    for (int i = 1; option_choice(rule, i); i++)
        problem_append(why, "%s%s", option_choice(rule, i + 1) ? ", " : " or ",
                       option_choice(rule, i));
    return why->code;
}

status append_names(problem *why, const char *(*name_at)(int index))
{
    return append_choices(why, &(option_rule){.choice_at = name_at});
}

static status refuse_value(const option_rule *rule, span text, problem *why)
{
    problem_set(why, STATUS_BAD_REQUEST, "%s is '%.*s', but must be ", rule->name, QUOTED(text));
    if (rule->expected) return problem_append(why, "%s", rule->expected);
    if (!option_choice(rule, 0))
        return problem_append(why, "a %snumber from %g to %g",
                              rule->type == OPTION_INTEGER ? "whole " : "", rule->low, rule->high);
    return append_choices(why, rule);
}

static status check_together(const options *settings, call_kind kind, problem *why)
{
    const detector_traits *detector = detector_of(settings);
    const descriptor_traits *descriptor = descriptor_of(settings);
    if (kind == CALL_TRACK && (detector->has_pyramid || detector->measures_sizes))
        return problem_set(why, STATUS_BAD_REQUEST,
                           "detector=%s has many scales, and tracking follows corners of one; use "
                           "shi-tomasi, harris or fast, or send its corners as 'points'",
                           detector->name);
    if (detector->has_pyramid && descriptor->has_one_scale)
        return problem_set(why, STATUS_BAD_REQUEST,
                           "descriptor=%s has one scale, and detector=%s has many; use "
                           "descriptor=%s, or another detector",
                           descriptor->name, detector->name,
                           descriptor_of(defaults_for(kind, settings->detector))->name);
    if (descriptor->metric != METRIC_NONE && descriptor->needs_sizes != detector->measures_sizes)
        return problem_set(why, STATUS_BAD_REQUEST,
                           "descriptor=%s does not go with detector=%s; SIFT's detector and "
                           "descriptor need each other, so give detector=sift and leave "
                           "descriptor out",
                           descriptor->name, detector->name);
    const char *conflict = NULL;
    if (MATCHING >> kind & 1 && descriptor->metric == METRIC_NONE)
        conflict =
            "descriptor=none leaves nothing to match; use descriptor=orb or descriptor=brief";
    else if (settings->camera_id[0] && settings->view != RIG_NEITHER &&
             !strchr(settings->camera_id, ','))
        conflict = "camera_id and view each pick a camera; give one of them, or name the rig's two "
                   "cameras, as in camera_id=A,B";
    else if (settings->guided && settings->model == MODEL_NONE)
        conflict = "guided=true follows a model; give model=fundamental, essential or homography";
    else if (option_is_given(settings, kind, "min_disparity") &&
             option_is_given(settings, kind, "max_disparity") &&
             settings->min_disparity > settings->max_disparity)
        conflict = "min_disparity is above max_disparity, so nothing can match; exchange them";
    else if (settings->undistort_points && kind == CALL_STEREO)
        conflict = "undistort=points leaves the images unrectified, but /v1/stereo matches along "
                   "their rows; leave undistort out";
    return conflict ? problem_set(why, STATUS_BAD_REQUEST, "%s", conflict) : STATUS_OK;
}

static span trimmed_value(span value)
{
    return value.size ? text_trimmed(value) : span_of("");
}

/* A descriptor that needs sizes brings the detector that measures them, which has its name. */
static detector_kind implied_detector(call_kind kind, const span *values)
{
    const option_rule *rule = option_find(span_of("descriptor"), kind);
    const span name = rule ? values[rule - OPTION_RULES] : (span){0};
    const int descriptor = name.data ? find_choice(rule, name) : -1;
    if (descriptor < 0 || !DESCRIPTORS[descriptor].needs_sizes) return DETECTOR_COUNT;
    return (detector_kind)find_name(detector_name, name);
}

_Static_assert(ARRAY_LEN(OPTION_RULES) <= MAX_OPTION_RULES, "options.given covers every rule");

status options_read(options *out, call_kind kind, const char *subject, const option_text *given,
                    int count, problem *why)
{
    span values[ARRAY_LEN(OPTION_RULES)] = {0};
    for (const option_text *one = given; one < given + count; one++) {
        if (one->name.size == 0 && one->value.size == 0) continue; /* a stray '&' */
        const option_rule *rule = option_find(one->name, kind);
        if (!rule) return refuse_name(one->name, kind, subject, why);
        if (values[rule - OPTION_RULES].data)
            return problem_set(why, STATUS_BAD_REQUEST, "%s is given twice; give it once",
                               rule->name);
        values[rule - OPTION_RULES] = trimmed_value(one->value);
    }
    *out = *defaults_for(kind, implied_detector(kind, values));
    for (const option_rule *rule = OPTION_RULES; rule->name; rule++) {
        const span value = values[rule - OPTION_RULES];
        if (!value.data) continue;
        if (!read_value(rule, value, out)) return refuse_value(rule, value, why);
        if (rule->choice_at == detector_name) *out = *defaults_for(kind, out->detector);
        out->given[rule - OPTION_RULES] = true;
    }
    settle_descriptor_bytes(out);
    return check_together(out, kind, why);
}

bool option_is_given(const options *settings, call_kind kind, const char *name)
{
    const option_rule *rule = option_find(span_of(name), kind);
    return rule && settings->given[rule - OPTION_RULES];
}

/* Applies or takes back the detector's own defaults, where no value was given. */
static void set_detector_defaults(options *settings, call_kind kind, bool apply)
{
    const detector_traits *detector = detector_of(settings);
    for (int i = 0; i < MAX_DETECTOR_OPTIONS && detector->defaults[i].name; i++) {
        const option_rule *rule = option_find(span_of(detector->defaults[i].name), kind);
        if (!settings->given[rule - OPTION_RULES])
            read_value(rule, span_of(apply ? detector->defaults[i].value : rule->initial),
                       settings);
    }
}

void options_follow(options *settings, call_kind kind, const feature_set *stored)
{
    if (option_is_given(settings, kind, "descriptor_bytes")) return;
    const int named = stored->detector ? find_name(detector_name, span_of(stored->detector)) : -1;
    int detector = DETECTOR_COUNT - 1;
    /* The stored detector if its descriptor is that one, or else the first whose is. */
    for (int i = detector; i >= 0; i--) {
        if (defaults_for(kind, (detector_kind)i)->descriptor != stored->descriptor) continue;
        detector = i;
        if (i == named) break;
    }
    if (!option_is_given(settings, kind, "detector") &&
        !option_is_given(settings, kind, "descriptor")) {
        set_detector_defaults(settings, kind, false);
        settings->detector = (detector_kind)detector;
        set_detector_defaults(settings, kind, true);
    }
    if (settings->descriptor == stored->descriptor)
        settings->descriptor_bytes = stored->descriptor_bytes;
    settle_descriptor_bytes(settings);
}

status option_check(option_text given, problem *why)
{
    const span value = trimmed_value(given.value);
    const option_rule *refusing = NULL;
    for (const option_rule *rule = OPTION_RULES; rule->name; rule++) {
        if (!text_is(given.name, rule->name)) continue;
        /* Where calls differ in what a name means, only the call can word the refusal. */
        if (refusing && refusing->offset != rule->offset) return STATUS_OK;
        if (read_value(rule, value, &(options){0})) return STATUS_OK;
        refusing = rule;
    }
    return refusing ? refuse_value(refusing, value, why) : STATUS_OK;
}
