#include "camera/lookup_map.h"

#include "core/text.h"

#include <stdlib.h>

enum {
    MAX_HEADER = 1024, /* numpy's for a plain array of three axes is 118 bytes */
    MAX_SIDE = 1 << 24
};

bool is_lookup_map(span content)
{
    return text_starts_with(content, "\x93NUMPY");
}

/* Copies the header, a Python dictionary, without spaces and quotes. Returns where the numbers
 * begin, or 0. After the magic come a version and the header's little-endian length. */
static size_t read_header(span content, char header[MAX_HEADER])
{
    if (content.size < 12) return 0;
    const uint8_t *bytes = content.data;
    const size_t start = bytes[6] == 1 ? 10 : 12;
    size_t length = 0;
    for (size_t i = start; i > 8; i--)
        length = length << 8 | bytes[i - 1];
    if (length >= MAX_HEADER || start + length > content.size) return 0;

    size_t used = 0;
    for (size_t i = start; i < start + length; i++) {
        if (!strchr(" '\"\n", bytes[i])) header[used++] = (char)bytes[i];
    }
    header[used] = '\0';
    return start + length;
}

/* Reads a length, and moves past the comma after it. 0 if there is none. */
static int read_side(const char **text)
{
    char *end = NULL;
    const long side = strtol(*text, &end, 10);
    if (*end != ',' || side < 1 || side > MAX_SIDE) return 0;
    *text = end + 1;
    return (int)side;
}

static bool read_shape(const char *header, lookup_map *map)
{
    const char *text = strstr(header, "shape:(");
    if (!text) return false;
    text += strlen("shape:(");
    map->height = read_side(&text);
    map->width = read_side(&text);
    return map->height && map->width && strncmp(text, "2)", 2) == 0;
}

static void set_steps(lookup_map *map, bool columns_first)
{
    const size_t size = map->number_size;
    map->row_step = columns_first ? size : size * 2 * (size_t)map->width;
    map->column_step = columns_first ? size * (size_t)map->height : size * 2;
    map->axis_step = columns_first ? map->column_step * (size_t)map->width : size;
}

status lookup_chain_add(lookup_chain *chain, const char *file, span content, problem *why)
{
    if (chain->count == MAX_LOOKUP_MAPS) {
        return problem_set(why, STATUS_TOO_LARGE, "%s: at most %d lookup maps can be composed",
                           file, MAX_LOOKUP_MAPS);
    }
    char header[MAX_HEADER];
    const size_t start = read_header(content, header);
    if (!start) {
        return problem_set(why, STATUS_BAD_REQUEST,
                           "%s: the .npy header is damaged or cut off; save it with numpy.save",
                           file);
    }
    lookup_map map = {.numbers = content.data + start};
    if (strstr(header, "descr:<f4")) map.number_size = sizeof(float);
    if (strstr(header, "descr:<f8")) map.number_size = sizeof(double);
    if (!map.number_size || !read_shape(header, &map)) {
        return problem_set(
            why, STATUS_BAD_REQUEST,
            "%s: a lookup map must be little-endian float32 or float64, of shape "
            "(height, width, 2), as numpy.dstack([map_x, map_y]) is; this one is %.120s",
            file, header);
    }
    const size_t needed = (size_t)map.width * (size_t)map.height * 2 * map.number_size;
    if (content.size - start < needed) {
        return problem_set(
            why, STATUS_BAD_REQUEST,
            "%s is cut off: a %dx%d lookup map needs %zu bytes of numbers, and it has %zu", file,
            map.width, map.height, needed, content.size - start);
    }
    set_steps(&map, strstr(header, "fortran_order:True") != NULL);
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
