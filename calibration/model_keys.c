/* The ways in which files name a lens model. */
#include "calibration/camera_keys.h"

#include "calibration/readers.h"
#include "core/text.h"

typedef enum meaning {
    MEANS_NOTHING,
    MEANS_PINHOLE, /* Kalibr says this of fisheyes too */
    MEANS_UNDISTORTED,
    MEANS_RADIAL_TANGENTIAL,
    MEANS_FISHEYE,
    MEANS_OMNI,
    MEANS_EXTENDED_UNIFIED,
    MEANS_DOUBLE_SPHERE,
    MEANS_UNSUPPORTED,
    MEANING_COUNT
} meaning;

static const struct {
    meaning means;
    const char *words;
    const char *parts; /* of longer phrases, tried in this order once no word fits */
} MODEL_WORDS[] = {
    {MEANS_UNSUPPORTED,
     "fov atan pinhole_fov ocam ocamcalib division simple_division radial_division ftheta "
     "equisolid stereographic orthographic cylindrical spherical cahv cahvor cahvore "
     "catadioptric panoramic cubemap ortho",
     "thin_prism fisheye62 inverse_brown modified_brown equirect scaramuzza equisolid "
     "stereographic"},
    {MEANS_PINHOLE, "pinhole perspective rectilinear standard normal opencv",
     "non_fisheye not_fisheye"},
    {MEANS_UNDISTORTED, "none rectified undistorted pinhole_none distortion_none", ""},
    {MEANS_RADIAL_TANGENTIAL,
     "radtan radial_tangential plumb_bob rational_polynomial rational brown brown_conrady radtan5 "
     "radtan8 pinhole_radtan pinhole_radtan8 pinhole_full full_opencv",
     ""},
    {MEANS_OMNI, "omni mei cmei unified omni_radtan omni_none", "omnidir"},
    {MEANS_EXTENDED_UNIFIED, "eucm ucm eucm_none", "extended_unified"},
    {MEANS_DOUBLE_SPHERE, "ds ds_none", "double_sphere"},
    {MEANS_FISHEYE,
     "fisheye equidistant equi pinhole_equi kb kb4 kb8 kannala_brandt kannala_brandt8 "
     "opencv_fisheye",
     "fisheye equidistant kannala"},
    {MEANS_RADIAL_TANGENTIAL, "", "plumb_bob radtan radial_tangential brown_conrady rational_poly"},
};

static const char MODEL_NAMES[] =
    "distortion_model camera_model model model_type lens_model cam_model dist_model "
    "distortion_type dist_type projection_model projection_type calibration_model calib_model";

/* RealSense's. With terms of 0, which most of its cameras have, they are a pinhole. */
static const char BROWN_VARIANTS[] = "inverse_brown modified_brown";

/* Unlike the other keys, these never name a product. */
static const char GEOMETRY_NAMES[] =
    "dist_model distortion_type dist_type projection_model projection_type";

/* These may describe the hardware instead, so they count only where the others are silent. */
static const char LOOSE_NAMES[] = "camera_type type lens_type lens calibration_type calib_type "
                                  "projection distortion model_name method mode";

static const char FLAG_NAMES[] =
    "fisheye_model fisheye is_fisheye use_fisheye use_fisheye_model fisheye_enabled fisheye_flag "
    "fisheye_mode fisheye_lens fisheye_camera bFishEye Calibrate_UseFisheyeModel";

typedef struct statements {
    const scope *from;
    const model_context *context;
    const tree_node *saying[MEANING_COUNT]; /* the first key with each meaning */
} statements;

static meaning whole_meaning(const char *word)
{
    for (size_t i = 0; i < ARRAY_LEN(MODEL_WORDS); i++)
        if (name_is_among(word, MODEL_WORDS[i].words)) return MODEL_WORDS[i].means;
    return MEANS_NOTHING;
}

static meaning meaning_of(const char *word)
{
    meaning means = whole_meaning(word);
    for (size_t i = 0; i < ARRAY_LEN(MODEL_WORDS) && !means; i++)
        if (name_contains(word, MODEL_WORDS[i].parts)) means = MODEL_WORDS[i].means;
    return means;
}

static void refuse_word(const scope *from, const tree_node *value)
{
    if (value->kind != NODE_TEXT) scope_fail(from, "%.40s must be one word", value->key);
    scope_fail(from,
               "unknown %.40s '%.40s'; use pinhole, radtan, plumb_bob, rational_polynomial, "
               "equidistant, fisheye, omni, eucm, ds or none, or a lookup map for any other model",
               value->key, value->text);
}

/* An unknown word may name a product instead, and those mostly have a digit or a space. Beside a
 * matrix and four terms it is passed over, since the reply then warns that the lens is assumed. */
static bool could_be_model(const model_context *context, const tree_node *value)
{
    return node_is_word(value) && !strpbrk(value->text, " 0123456789") &&
           (context->is_open ||
            (context->lists_four_terms && name_is_among(value->key, GEOMETRY_NAMES)));
}

/* Whether the numbers leave it to a key to say what the model is. */
static bool is_undetermined(const model_context *context)
{
    return context->is_open || context->lists_four_terms;
}

static bool is_decided(const statements *said)
{
    for (int means = MEANS_UNDISTORTED; means < MEANING_COUNT; means++)
        if (said->saying[means]) return true;
    return false;
}

static void note(statements *said, meaning means, const tree_node *value)
{
    if (!said->saying[means]) said->saying[means] = value;
}

/* Whether a word that may be about the hardware yields to the numbers, or to another key. */
static bool is_overruled(const statements *said, const tree_node *value, meaning means,
                         bool is_loose)
{
    const model_context *context = said->context;
    if (means == MEANS_UNDISTORTED) return context->has_terms;
    if (means == MEANS_UNSUPPORTED) return is_loose && !is_undetermined(context);
    if (!is_loose && whole_meaning(value->text)) return false;
    /* A fisheye lens may well be calibrated as a pinhole with many terms. */
    return context->needs_five_terms || (means == MEANS_FISHEYE && is_decided(said));
}

static void note_word(statements *said, const tree_node *value, bool is_loose)
{
    const model_context *context = said->context;
    const bool is_strict = name_is_among(value->key, context->strict_names);
    meaning means = value->kind == NODE_TEXT ? meaning_of(value->text) : MEANS_NOTHING;
    if (!context->has_distortion && name_contains(value->text, BROWN_VARIANTS))
        means = MEANS_RADIAL_TANGENTIAL;
    if (!is_strict && is_overruled(said, value, means, is_loose)) return;
    if (means == MEANS_UNSUPPORTED || (is_strict && !means)) refuse_word(said->from, value);
    if (means || (!is_loose && could_be_model(context, value))) note(said, means, value);
}

static void note_flag(statements *said, const tree_node *value)
{
    double number = 0;
    if (calibration_number(value->text, &number))
        note(said, number != 0 ? MEANS_FISHEYE : MEANS_PINHOLE, value);
    else if (name_is_among(value->text, "true yes on"))
        note(said, MEANS_FISHEYE, value);
    else if (name_is_among(value->text, "false no off none"))
        note(said, MEANS_PINHOLE, value);
    else if (meaning_of(value->text))
        note_word(said, value, false);
    else if (is_undetermined(said->context) && !is_decided(said))
        scope_fail(said->from, "%.40s must be true or false", value->key);
}

/* Takes the next of several names that is a key of the scope. */
static const tree_node *next_key(const scope *from, span *names)
{
    const tree_node *found = NULL;
    while (names->size && !found) {
        const span name = text_take(names, ' ');
        char text[FOLDED_SIZE] = "";
        memcpy(text, name.data, name.size);
        found = scope_find(from, text);
    }
    return found;
}

static void note_scopes(statements *said, const scope *scopes, int count)
{
    for (const scope *from = scopes; from < scopes + count; from++) {
        const tree_node *value = NULL;
        for (span names = span_of(MODEL_NAMES); (value = next_key(from, &names));)
            note_word(said, value, false);
        /* In VINS's files, `fisheye` turns a mask on. */
        if (scope_find(from, "projection_parameters")) continue;
        for (span names = span_of(FLAG_NAMES); (value = next_key(from, &names));)
            note_flag(said, value);
    }
    for (const scope *from = scopes; from < scopes + count && !is_decided(said); from++) {
        const tree_node *value = NULL;
        for (span names = span_of(LOOSE_NAMES); (value = next_key(from, &names));)
            note_word(said, value, true);
    }
}

stated_model read_model(const camera_keys *keys, const model_context *context)
{
    static const lens_kind kinds[MEANING_COUNT] = {[MEANS_RADIAL_TANGENTIAL] =
                                                       LENS_RADIAL_TANGENTIAL,
                                                   [MEANS_FISHEYE] = LENS_FISHEYE,
                                                   [MEANS_OMNI] = LENS_OMNI,
                                                   [MEANS_EXTENDED_UNIFIED] = LENS_EXTENDED_UNIFIED,
                                                   [MEANS_DOUBLE_SPHERE] = LENS_DOUBLE_SPHERE};
    statements said = {keys->scopes, context, {0}};
    note_scopes(&said, keys->scopes, keys->own_count);
    if (!is_decided(&said))
        note_scopes(&said, keys->scopes + keys->own_count, keys->count - keys->own_count);

    stated_model model = {.kind = LENS_RADIAL_TANGENTIAL,
                          .is_named = is_decided(&said) || said.saying[MEANS_PINHOLE],
                          .is_undistorted = said.saying[MEANS_UNDISTORTED]};
    if (!model.is_named && said.saying[MEANS_NOTHING])
        refuse_word(keys->scopes, said.saying[MEANS_NOTHING]);
    for (int means = MEANS_RADIAL_TANGENTIAL; means < MEANS_UNSUPPORTED; means++) {
        const tree_node *value = said.saying[means];
        if (!value) continue;
        /* The unified models come with radial-tangential terms, if only zeros. */
        if (model.key && (model.kind != LENS_RADIAL_TANGENTIAL || means == MEANS_FISHEYE))
            scope_fail(keys->scopes, "%.40s '%.40s' contradicts %.40s '%.40s'; keep one",
                       value->key, value->text, model.key->key, model.key->text);
        model.kind = kinds[means];
        model.key = value;
    }
    return model;
}
