/* A lens's numbers: as a matrix and a list, as Kalibr's two lists, or each under its own name. */
#include "calibration/camera_keys.h"

#include "calibration/readers.h"
#include "core/text.h"

enum {
    OPENCV_TERMS = 14 /* ours, then four of a thin prism and two of a tilted sensor */
};

static const char MATRIX_NAMES[] =
    "camera_matrix intrinsics K M mtx cam_matrix camera_mtx cam_mtx intrinsic_matrix "
    "intrinsics_matrix intrinsic_mtx camera_intrinsics intrinsic cam_K K_matrix CM matrix cam_mat "
    "camera_mat";
static const char INTRINSICS_LIST_NAMES[] = "intrinsics";
static const char TERMS_NAMES[] =
    "distortion_coefficients distortion_coeffs D dist dist_coeffs dist_coeff dist_coefs dist_coef "
    "dist_coefficients distortion_coefficient distortion_coeff distortion_coefs distortion "
    "distortion_parameters distortion_params distortion_vector distortion_matrix dist_matrix "
    "camera_distortion camera_dist cam_dist dist_params dist_mtx lens_distortion coeffs "
    "coefficients";
static const char NAMED_TERMS[] = "k1 k2 k3 k4 p1 p2";
static const char FX_NAMES[] = "fx fu mu gamma1 focal_length_x";

/* OpenCV's order. */
static const char *const RADIAL_TERM_NAMES[MAX_LENS_TERMS] = {"k1", "k2", "p1", "p2",
                                                              "k3", "k4", "k5", "k6"};
static const char *const FISHEYE_TERM_NAMES[] = {"k1", "k2", "k3", "k4", "k5"};
static const char *const OTHER_TERM_NAMES[] = {"k0", "k7", "k8",    "p3",    "p4",    "s1", "s2",
                                               "s3", "s4", "tau_x", "tau_y", "omega", "b1", "b2"};

/* A file with no known terms and one of these keys has terms in a form that is not read. */
static const char DISTORTION_STEMS[] =
    "distor dist_c dist_p dist_k dist_v dists radial tangential lens_d lens_c lens_p camera_dist "
    "coef d0 d1 kc poly rad_d tan_d kappa";

typedef enum sensor_form {
    SENSOR_MATRIX,
    SENSOR_LIST,
    SENSOR_NAMED
} sensor_form;

typedef struct term_list {
    const tree_node *value; /* or NULL */
    double terms[OPENCV_TERMS];
    int count;
    int used; /* tools pad the list with zeros, up to the length of a richer model's */
} term_list;

static bool is_single(const tree_node *value)
{
    return !node_is_array(value);
}

bool has_sensor_key(const scope *from)
{
    return scope_find_if(from, MATRIX_NAMES, node_is_number_list) || scope_find(from, FX_NAMES);
}

static term_list read_term_list(const camera_keys *keys)
{
    term_list list = {.value = camera_key(keys, TERMS_NAMES, node_is_number_list)};
    list.count = field_list(keys->scopes, list.value, list.terms, OPENCV_TERMS);
    list.used = min_int(list.count, OPENCV_TERMS);
    while (list.used > 0 && list.terms[list.used - 1] == 0)
        list.used--;
    return list;
}

static double required_number(const camera_keys *keys, const char *names)
{
    const tree_node *value = camera_key(keys, names, NULL);
    return field_number(keys->scopes, value ? value : scope_require(keys->scopes, names), 0);
}

static double optional_number(const camera_keys *keys, const char *names)
{
    return field_number(keys->scopes, camera_key(keys, names, NULL), 0);
}

static pinhole read_named_sensor(const camera_keys *keys)
{
    pinhole sensor = {.fx = required_number(keys, FX_NAMES)};
    sensor.fy = required_number(keys, "fy fv mv gamma2 focal_length_y");
    sensor.cx = required_number(keys, "cx cu u0 ppx principal_point_x");
    sensor.cy = required_number(keys, "cy cv v0 ppy principal_point_y");
    sensor.skew = optional_number(keys, "skew");
    /* PTAM, SVO and DSO give all four as shares of the image's sides. */
    if (sensor.cx > 0 && sensor.cx < 1 && sensor.cy > 0 && sensor.cy < 1)
        scope_fail(keys->scopes,
                   "cx and cy are below 1, as if normalised; give fx, fy, cx and cy in pixels");
    return sensor;
}

/* Kalibr puts the shape of a wide lens first. */
static void read_intrinsics_list(const scope *from, const tree_node *value, lens_model *lens)
{
    static const struct {
        int shape_count;
        const char *meaning;
    } layouts[] = {[LENS_RADIAL_TANGENTIAL] = {0, "fx, fy, cx, cy"},
                   [LENS_FISHEYE] = {0, "fx, fy, cx, cy"},
                   [LENS_OMNI] = {1, "xi, fx, fy, cx, cy"},
                   [LENS_EXTENDED_UNIFIED] = {2, "alpha, beta, fx, fy, cx, cy"},
                   [LENS_DOUBLE_SPHERE] = {2, "xi, alpha, fx, fy, cx, cy"}};
    double numbers[6] = {0};
    const int shape_count = layouts[lens->kind].shape_count;
    field_numbers(from, value, numbers, shape_count + 4, layouts[lens->kind].meaning);
    const double *rest = numbers + shape_count;
    lens->sensor = (pinhole){rest[0], rest[1], rest[2], rest[3], 0};
    if (lens->kind == LENS_EXTENDED_UNIFIED) {
        lens->alpha = numbers[0];
        lens->beta = numbers[1];
    } else if (shape_count) {
        lens->xi = numbers[0];
        lens->alpha = shape_count == 2 ? numbers[1] : 0;
    }
}

static void read_named_shape(const camera_keys *keys, const stated_model *model, lens_model *lens)
{
    if (lens->kind == LENS_EXTENDED_UNIFIED) {
        lens->alpha = required_number(keys, "alpha");
        /* The unified model is the extended one with a beta of 1. */
        lens->beta = name_is_among(model->key->text, "ucm") ? 1 : required_number(keys, "beta");
    } else if (lens->kind == LENS_DOUBLE_SPHERE || lens->kind == LENS_OMNI) {
        lens->xi = required_number(keys, "xi");
        if (lens->kind == LENS_DOUBLE_SPHERE) lens->alpha = required_number(keys, "alpha");
    }
}

/* OpenCV's omnidir module names no model, and writes only xi. */
static void read_unannounced_xi(const camera_keys *keys, const stated_model *model,
                                lens_model *lens)
{
    /* Scripts that write several models leave it empty for the others. */
    const tree_node *value = camera_key(keys, "xi", NULL);
    if (!value || name_is_among(value->text, "none") || !field_list(keys->scopes, value, NULL, 0))
        return;
    const double xi = field_number(keys->scopes, value, 0);
    if (xi == 0 || xi == lens->xi) return;
    if (lens->kind != LENS_RADIAL_TANGENTIAL && model->key)
        scope_fail(keys->scopes, "xi is %g, which contradicts %.40s '%.40s'; keep one", xi,
                   model->key->key, model->key->text);
    lens->kind = LENS_OMNI;
    lens->xi = xi;
}

static void take_term_list(const scope *from, const term_list *list, lens_model *lens)
{
    const char *key = list->value->key;
    const int count = list->count;
    const int capacity = lens_term_count(lens->kind);
    if (!capacity && list->used) {
        scope_fail(from, "%.40s must be empty for the eucm and ds models", key);
    } else if (capacity == FISHEYE_TERMS) {
        if (count < capacity || count > OPENCV_TERMS || list->used > capacity)
            scope_fail(from, "%.40s must have 4 numbers for %s; it has %d", key,
                       lens->kind == LENS_OMNI ? "a lens with xi (k1 k2 p1 p2)"
                                               : "a fisheye (k1 k2 k3 k4)",
                       count);
    } else if (count != 0 && count != 4 && count != 5 && count != 8 && count != 12 && count != 14) {
        scope_fail(from, "%.40s must have 4, 5 or 8 numbers (k1 k2 p1 p2 k3 k4 k5 k6); it has %d",
                   key, count);
    } else if (list->used > MAX_LENS_TERMS) {
        scope_fail(from,
                   "%.40s has thin-prism or tilt terms, which are not supported; send a lookup map "
                   "from cv2.initUndistortRectifyMap instead",
                   key);
    }
    memcpy(lens->terms, list->terms, sizeof lens->terms);
}

static void refuse_other_terms(const camera_keys *keys, const char *const *names, size_t count,
                               const char *const *taken, int taken_count)
{
    for (size_t i = 0; i < count; i++) {
        bool is_taken = false;
        for (int j = 0; j < taken_count; j++)
            is_taken |= strcmp(names[i], taken[j]) == 0;
        const tree_node *value = is_taken ? NULL : camera_key(keys, names[i], NULL);
        if (value && field_number(keys->scopes, value, 0) != 0)
            scope_fail(keys->scopes, "%.40s is not 0, but this lens model has no such term",
                       value->key);
    }
}

static void read_named_terms(const camera_keys *keys, const stated_model *model, lens_model *lens)
{
    const char *const *names = RADIAL_TERM_NAMES;
    /* VINS counts a fisheye's terms from k2. */
    if (lens->kind == LENS_FISHEYE)
        names =
            FISHEYE_TERM_NAMES + (!camera_key(keys, "k1", NULL) && camera_key(keys, "k5", NULL));
    const int count = lens_term_count(lens->kind);
    for (int i = 0; i < count; i++)
        lens->terms[i] = optional_number(keys, names[i]);
    refuse_other_terms(keys, RADIAL_TERM_NAMES, ARRAY_LEN(RADIAL_TERM_NAMES), names, count);
    refuse_other_terms(keys, OTHER_TERM_NAMES, ARRAY_LEN(OTHER_TERM_NAMES), names, count);
    if (!model->key && lens->terms[5] != 0 && !camera_key(keys, "k5", NULL))
        scope_fail(keys->scopes, "k4 without k5 may be a fisheye's term or a rational model's; add "
                                 "distortion_model: fisheye or rational_polynomial");
}

/* fx, fy, cx and cy alone are an ideal camera, unless a key hints at more. */
static void check_termless(const camera_keys *keys, const lens_model *lens)
{
    const scope *from = keys->scopes;
    const tree_node *hint = NULL;
    for (int i = 0; i < keys->own_count && !hint; i++)
        hint = scope_find_stem(&keys->scopes[i], DISTORTION_STEMS);
    if (!hint && lens_term_count(lens->kind)) hint = camera_key(keys, "alpha", NULL);
    if (!hint) hint = camera_key(keys, TERMS_NAMES, NULL);
    double number = 0;
    if (hint && !(calibration_number(hint->text, &number) && number == 0))
        scope_fail(from,
                   "%.40s is not understood; name the model in camera_model, and list any terms in "
                   "distortion_coefficients",
                   hint->key);
}

/* A value that is there in a wrong form is blamed, rather than called missing. */
static const tree_node *require_list(const scope *from, const char *names)
{
    const tree_node *value = scope_require(from, names);
    field_list(from, value, NULL, 0);
    return value;
}

static void read_terms(const camera_keys *keys, const stated_model *model, sensor_form form,
                       const term_list *list, camera *found)
{
    const scope *from = keys->scopes;
    lens_model *lens = &found->lens;
    if (model->is_undistorted && !(model->key && list->used)) return;
    if (list->value) {
        take_term_list(from, list, lens);
        const bool is_open = list->count == FISHEYE_TERMS && lens->kind == LENS_RADIAL_TANGENTIAL;
        /* Kalibr always says which kind of lens its four terms are for. */
        if (is_open && form == SENSOR_LIST && !model->key) scope_require(from, "distortion_model");
        found->is_lens_assumed = is_open && !model->is_named;
    } else if (camera_key(keys, NAMED_TERMS, is_single)) {
        read_named_terms(keys, model, lens);
    } else if (form == SENSOR_NAMED) {
        check_termless(keys, lens);
        read_named_terms(keys, model, lens);
    } else if (lens_term_count(lens->kind)) {
        const tree_node *value = require_list(from, TERMS_NAMES);
        if (value) scope_fail(from, "%.40s must be a list of numbers", value->key);
    }
}

static sensor_form form_of(const camera_keys *keys, const tree_node *matrix)
{
    if (!matrix) return camera_key(keys, FX_NAMES, NULL) ? SENSOR_NAMED : SENSOR_MATRIX;
    return name_contains(matrix->key, INTRINSICS_LIST_NAMES) &&
                   field_list(keys->scopes, matrix, NULL, 0) < 9
               ? SENSOR_LIST
               : SENSOR_MATRIX;
}

/* The keys in which the writers of each form always name a model. */
static const char *strict_names(const camera_keys *keys, sensor_form form)
{
    if (form == SENSOR_LIST) return "distortion_model camera_model";
    const scope *from = keys->scopes;
    const bool is_plain = form == SENSOR_MATRIX || (!*from->prefix && scope_find(from, FX_NAMES));
    return is_plain ? "distortion_model" : "distortion_model model_type camera_type";
}

/* fx, fy, cx and cy with no terms of their own are no ideal camera if terms stand around them, as
 * k1 may beside cam_fx. */
static camera_keys term_keys_of(const camera_keys *keys, sensor_form form)
{
    camera_keys searched = *keys;
    if (form == SENSOR_NAMED && !camera_key(keys, TERMS_NAMES, node_is_number_list) &&
        !camera_key(keys, NAMED_TERMS, is_single))
        searched.own_count = searched.count;
    return searched;
}

void read_lens(const camera_keys *keys, camera *found)
{
    const scope *from = keys->scopes;
    lens_model *lens = &found->lens;
    const tree_node *matrix = camera_key(keys, MATRIX_NAMES, node_is_number_list);
    const sensor_form form = form_of(keys, matrix);
    const camera_keys term_keys = term_keys_of(keys, form);
    const term_list list = read_term_list(&term_keys);
    const bool has_named_terms = !list.value && camera_key(&term_keys, NAMED_TERMS, is_single);
    const model_context context = {.strict_names = strict_names(keys, form),
                                   .is_open = form != SENSOR_MATRIX || !list.value,
                                   .has_terms = list.value || has_named_terms,
                                   .has_distortion = list.used || has_named_terms,
                                   .lists_four_terms = list.count == FISHEYE_TERMS,
                                   .needs_five_terms = list.used > FISHEYE_TERMS};
    const stated_model model = read_model(keys, &context);
    lens->kind = model.kind;
    if (form == SENSOR_LIST) {
        read_intrinsics_list(from, matrix, lens);
    } else {
        lens->sensor = form == SENSOR_NAMED
                           ? read_named_sensor(keys)
                           : field_sensor(from, matrix ? matrix : require_list(from, MATRIX_NAMES));
        read_named_shape(keys, &model, lens);
    }
    read_unannounced_xi(keys, &model, lens);
    read_terms(&term_keys, &model, form, &list, found);
}
