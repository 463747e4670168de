#include "camera/lookup_map.h"

#include "codec/npy_array.h"

enum {
    MAX_SIDE = 1 << 24
};

bool is_lookup_map(span content)
{
    return is_npy(content);
}

static bool is_side(size_t length)
{
    return length >= 1 && length <= MAX_SIDE;
}

static bool has_map_layout(const npy_array *array)
{
    return array->kind == 'f' && !array->is_big_endian && array->dimensions == 3 &&
           is_side(array->shape[0]) && is_side(array->shape[1]) && array->shape[2] == 2;
}

status lookup_chain_add(lookup_chain *chain, const char *file, span content, problem *why)
{
    if (chain->count == MAX_LOOKUP_MAPS) {
        return problem_set(why, STATUS_TOO_LARGE, "%s: at most %d lookup maps can be composed",
                           file, MAX_LOOKUP_MAPS);
    }
    npy_array array;
    if (!npy_read_header(content, &array)) {
        return problem_set(why, STATUS_BAD_REQUEST,
                           "%s: the .npy header is damaged or cut off; save it with numpy.save",
                           file);
    }
    if (!has_map_layout(&array)) {
        return problem_set(
            why, STATUS_BAD_REQUEST,
            "%s: a lookup map must be little-endian float32 or float64, of shape "
            "(height, width, 2), as numpy.dstack([map_x, map_y]) is; this one is %.120s",
            file, array.header);
    }
    const lookup_map map = {.numbers = array.elements.data,
                            .number_size = array.element_bytes,
                            .row_step = array.steps[0],
                            .column_step = array.steps[1],
                            .axis_step = array.steps[2],
                            .width = (int)array.shape[1],
                            .height = (int)array.shape[0]};
    if (array.elements.size < array.needed_bytes) {
        return problem_set(
            why, STATUS_BAD_REQUEST,
            "%s is cut off: a %dx%d lookup map needs %zu bytes of numbers, and it has %zu", file,
            map.width, map.height, array.needed_bytes, array.elements.size);
    }
    chain->maps[chain->count++] = map;
    return STATUS_OK;
}

static double number_at(const uint8_t *bytes, size_t size)
{
    if (size == sizeof(float)) {
        float single;
        memcpy(&single, bytes, sizeof single);
        return single;
    }
    double number;
    memcpy(&number, bytes, sizeof number);
    return number;
}

static vec2 entry_at(const lookup_map *map, int column, int row)
{
    const uint8_t *x =
        map->numbers + (size_t)row * map->row_step + (size_t)column * map->column_step;
    return (vec2){number_at(x, map->number_size), number_at(x + map->axis_step, map->number_size)};
}

static vec2 blend(vec2 from, vec2 to, double share)
{
    return (vec2){from.x + share * (to.x - from.x), from.y + share * (to.y - from.y)};
}

/* Entries with no weight are not read: they may lie past the edge, or be NaN. */
static vec2 sample_row(const lookup_map *map, double x, int row)
{
    const int column = (int)x;
    const vec2 left = entry_at(map, column, row);
    return x == column ? left : blend(left, entry_at(map, column + 1, row), x - column);
}

static vec2 sample(const lookup_map *map, vec2 point)
{
    /* A map that should land exactly on the edge often misses it by a rounding error. */
    const double slack = 1.0 / 64;
    const double right = map->width - 1;
    const double bottom = map->height - 1;
    if (!(point.x > -slack && point.x < right + slack && point.y > -slack &&
          point.y < bottom + slack))
        return (vec2){NAN, NAN};
    const double x = point.x < 0 ? 0 : fmin(point.x, right);
    const double y = point.y < 0 ? 0 : fmin(point.y, bottom);
    const int row = (int)y;
    const vec2 above = sample_row(map, x, row);
    return y == row ? above : blend(above, sample_row(map, x, row + 1), y - row);
}

vec2 lookup_chain_source(const lookup_chain *chain, vec2 point)
{
    for (int i = chain->count - 1; i >= 0; i--)
        point = sample(&chain->maps[i], point);
    return point;
}
