#include "calibration/fields.h"

#include "calibration/readers.h"

#include <stdlib.h>

enum {
    MAX_NUMBERS = 256, /* lists count too, so that aliases cannot make a value long to read */
    MAX_LIST_DEPTH = 3
};

typedef struct number_list {
    const scope *from;
    const char *key;
    double *numbers;
    int capacity, count, visits;
} number_list;

/* Past what parts a number from the next, or NULL. Blanks do so only in a value that stands alone,
 * since between commas they betray decimal commas. OpenCV lets a comment touch a number. */
static const char *skip_separator(const char *text, bool is_alone)
{
    static const char blanks[] = " \t\n";
    if (*text == '#' && is_alone && !strchr(text, '\n')) return "";
    const char *mark = text + strspn(text, blanks);
    const size_t after = *mark ? strspn(mark + 1, blanks) : 0;
    if (*mark == ';' || (*mark == ',' && is_alone && after)) return mark + 1 + after;
    return !*mark || (is_alone && mark != text) ? mark : NULL;
}

static void add_text(number_list *list, const tree_node *node, bool is_alone)
{
    for (const char *text = node->text; list->count <= MAX_NUMBERS;) {
        char *end = NULL;
        const double number = strtod(text, &end);
        const char *next = end != text && isfinite(number) ? skip_separator(end, is_alone) : NULL;
        if (!next) {
            scope_fail_at(list->from, node,
                          "%.40s must hold finite numbers, with decimal points, and either commas "
                          "or spaces between; found '%.40s'",
                          list->key, text);
            return;
        }
        if (list->count < list->capacity) list->numbers[list->count] = number;
        list->count++;
        if (!*next) return;
        text = next;
    }
}

static void add_node(number_list *list, const tree_node *node, bool is_alone, int depth)
{
    if (node->kind == NODE_TEXT) {
        add_text(list, node, is_alone);
    } else if (node->kind == NODE_LIST && depth < MAX_LIST_DEPTH) {
        const tree_node *first = node->first_child;
        for (const tree_node *item = first; item && !list->from->why->code; item = item->next)
            add_node(list, item, !first->next, depth + 1);
    } else {
        scope_fail_at(list->from, node, "%.40s must hold numbers; found %.200s", list->key,
                      node->kind == NODE_UNREADABLE ? node->text : "a nested value");
    }
    if (++list->visits > MAX_NUMBERS || list->count > MAX_NUMBERS)
        scope_fail_at(list->from, node, "%.40s has too many values", list->key);
}

static void check_dimensions(const scope *matrix, int count)
{
    const char *rows = scope_text(matrix, "rows");
    const char *columns = scope_text(matrix, "cols");
    double height = 0;
    double width = 0;
    if (!rows || !columns) return;
    if (!calibration_number(rows, &height) || !calibration_number(columns, &width) ||
        height * width != count)
        scope_fail(matrix, "data has %d numbers, but rows is %.20s and cols is %.20s", count, rows,
                   columns);
}

int field_list(const scope *from, const tree_node *value, double *numbers, int capacity)
{
    if (!value) return 0;
    const scope matrix = scope_within(from, value);
    const bool is_wrapped = value->kind == NODE_MAPPING;
    const tree_node *data = is_wrapped ? scope_require(&matrix, "data") : value;
    number_list list = {.from = from, .key = value->key, .capacity = capacity};
    list.numbers = numbers;
    if (data) add_node(&list, data, true, 0);
    if (is_wrapped) check_dimensions(&matrix, list.count);
    return from->why->code ? 0 : list.count;
}

void field_numbers(const scope *from, const tree_node *value, double *numbers, int count,
                   const char *meaning)
{
    const int found = field_list(from, value, numbers, count);
    if (value && found != count)
        scope_fail(from, "%.40s must have %d number%s (%s); it has %d", value->key, count,
                   count == 1 ? "" : "s", meaning, found);
}

double field_number(const scope *from, const tree_node *value, double otherwise)
{
    field_numbers(from, value, &otherwise, 1, "with a decimal point");
    return otherwise;
}

/* The left three columns of three rows of `stride` numbers. */
static mat3 left_square(const double *numbers, size_t stride)
{
    mat3 square;
    for (size_t row = 0; row < 3; row++)
        memcpy(square.at[row], numbers + row * stride, sizeof square.at[row]);
    return square;
}

static pinhole to_sensor(const scope *from, const tree_node *value, mat3 m)
{
    const double stray =
        fabs(m.at[1][0]) + fabs(m.at[2][0]) + fabs(m.at[2][1]) + fabs(m.at[2][2] - 1);
    if (value && (stray > 1e-6 || m.at[0][0] <= 0 || m.at[1][1] <= 0)) {
        scope_fail(from,
                   "the rows of %.40s must begin fx 0 cx, 0 fy cy and 0 0 1, with the focal "
                   "lengths above 0; is it transposed, or the camera not calibrated?",
                   value->key);
    }
    return (pinhole){m.at[0][0], m.at[1][1], m.at[0][2], m.at[1][2], m.at[0][1]};
}

pinhole field_sensor(const scope *from, const tree_node *value)
{
    double numbers[9] = {0};
    field_numbers(from, value, numbers, 9, "a 3x3 matrix");
    return to_sensor(from, value, left_square(numbers, 3));
}

output_camera field_projection(const scope *from, const tree_node *value)
{
    double numbers[12] = {0};
    const bool is_square = field_list(from, value, numbers, 12) == 9;
    if (!is_square) field_numbers(from, value, numbers, 12, "a 3x4 matrix");
    return (output_camera){
        mat3_identity(), to_sensor(from, value, left_square(numbers, is_square ? 3 : 4)),
        is_square ? (vec3){0, 0, 0} : (vec3){numbers[3], numbers[7], numbers[11]}};
}

mat3 field_rotation(const scope *from, const tree_node *value)
{
    if (!value) return mat3_identity();
    double numbers[9] = {0};
    const bool is_vector = field_list(from, value, numbers, 9) == 3;
    if (!is_vector) field_numbers(from, value, numbers, 9, "a 3x3 matrix");
    const mat3 rotation = is_vector
                              ? rotation_from_vector((vec3){numbers[0], numbers[1], numbers[2]})
                              : left_square(numbers, 3);
    if (!rotation_is_valid(rotation))
        scope_fail(from, "%.40s is not a rotation matrix", value->key);
    return rotation;
}

pose field_motion(const scope *from, const char *rotation_names, const char *shift_names)
{
    const mat3 rotation = field_rotation(from, scope_require(from, rotation_names));
    double shift[3] = {0};
    field_numbers(from, scope_require(from, shift_names), shift, 3, "x, y, z");
    return (pose){rotation, {shift[0], shift[1], shift[2]}};
}

pose field_pose(const scope *from, const tree_node *value)
{
    double m[16] = {[15] = 1};
    if (field_list(from, value, m, 16) != 12) field_numbers(from, value, m, 16, "a 4x4 matrix");
    const pose motion = {left_square(m, 4), {m[3], m[7], m[11]}};
    const double stray = fabs(m[12]) + fabs(m[13]) + fabs(m[14]) + fabs(m[15] - 1);
    if (value && (!rotation_is_valid(motion.rotation) || stray > 1e-6))
        scope_fail(from, "%.40s must be a rotation beside a translation, above a row of 0 0 0 1",
                   value->key);
    return motion;
}
