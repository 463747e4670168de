#include "formats/json_input.h"

#include "core/cancel.h"
#include "core/text.h"

enum {
    SNIFFED_BYTES = 256,
    MOST_VALUES_A_POINT = 16, /* a corner of a features reply has 10 */
    MOST_OTHER_VALUES = 1024,
    /* Bounds on all that jansson ever allocates, counting what it outgrows. */
    BASE_COST = 4096,
    TEXT_COST = 7,
    VALUE_COST = 96,
    ARRAY_COST = 128,
    OBJECT_COST = 256 /* and for each of its keys */
};

bool looks_like_json(span content)
{
    content.size = min_size(content.size, SNIFFED_BYTES);
    const span start = text_trimmed(text_without_utf8_mark(content));
    return text_is_utf16(content) || text_starts_with(start, "{") || text_starts_with(start, "[");
}

typedef struct census {
    size_t lists, objects, keys, commas;
    size_t longest_list; /* among those at one depth */
} census;

/* Moves from a string's opening quote to its closing one, or to the end. */
static size_t skip_string(span text, size_t at)
{
    for (at++; at < text.size && text.data[at] != '"'; at++)
        at += text.data[at] == '\\';
    return at;
}

static census take_census(span text, int list_depth)
{
    census found = {0};
    ptrdiff_t depth = 0;
    size_t entries = 0; /* of the open list at that depth; 0 in an object */
    for (size_t at = 0; at < text.size; at++) {
        const uint8_t byte = text.data[at];
        if (byte == '"') {
            at = skip_string(text, at);
        } else if (byte == '[' || byte == '{') {
            *(byte == '[' ? &found.lists : &found.objects) += 1;
            if (++depth == list_depth) entries = byte == '[';
        } else if (byte == ']' || byte == '}') {
            depth--;
        } else if (byte == ',') {
            found.commas++;
            if (depth == list_depth && entries)
                found.longest_list = max_size(found.longest_list, ++entries);
        } else {
            found.keys += byte == ':';
        }
    }
    return found;
}

status refuse_many_points(named_limit points, problem *why)
{
    return problem_set(why, STATUS_TOO_LARGE,
                       "it holds more than %zu points; send fewer, or raise %s", points.most,
                       points.name);
}

static status bound_tree(named_limit points, json_shape shape, json_text *text, problem *why)
{
    const census found = take_census(text->bytes, (int)shape);
    const size_t values = found.commas + found.lists + found.objects;
    text->tree_bytes = BASE_COST + TEXT_COST * text->bytes.size + VALUE_COST * values +
                       ARRAY_COST * found.lists + OBJECT_COST * (found.objects + found.keys);
    if (found.longest_list <= points.most &&
        values <= MOST_VALUES_A_POINT * points.most + MOST_OTHER_VALUES)
        return STATUS_OK;
    return refuse_many_points(points, why);
}

static status convert_utf16(allocator memory, span *text, problem *why)
{
    const size_t room = text->size / 2 * 3;
    char *converted = allocate_from(memory, room, why);
    if (!converted) return why->code;
    *text = (span){(const uint8_t *)converted, text_from_utf16(*text, converted, room)};
    if (text->size != SIZE_MAX) return STATUS_OK;
    return problem_set(why, STATUS_BAD_REQUEST, "its UTF-16 text cannot be read; save it as UTF-8");
}

status json_input_check(span content, json_shape shape, const json_limits *limits, allocator memory,
                        json_text *out, problem *why)
{
    if (content.size > limits->bytes.most)
        return problem_set(why, STATUS_TOO_LARGE,
                           "it has %zu bytes, and JSON may have %zu; send less, or raise %s",
                           content.size, limits->bytes.most, limits->bytes.name);
    if (text_is_utf16(content) && convert_utf16(memory, &content, why)) return why->code;
    out->bytes = text_without_utf8_mark(content);
    return bound_tree(limits->points, shape, out, why);
}

/* A cancelled parse finds that its text has ended. */
static size_t feed_parser(void *buffer, size_t room, void *unread)
{
    span *rest = unread;
    const size_t size = cancelled() ? 0 : min_size(room, rest->size);
    if (size) memcpy(buffer, rest->data, size);
    *rest = span_after(*rest, size);
    return size;
}

json_t *json_input_parse(json_text text, problem *why)
{
    json_error_t error;
    span unread = text.bytes;
    json_t *root = json_load_callback(feed_parser, &unread, JSON_REJECT_DUPLICATES, &error);
    if (root || check_cancelled(why)) return root;
    if (!error.text[0]) /* jansson gives no words for a failed allocation */
        problem_set(why, STATUS_OVERLOADED, "there is no memory to read the JSON; try again");
    else
        problem_set(why, STATUS_BAD_REQUEST, "it is not JSON: %s, at line %d, column %d%s",
                    error.text, error.line, error.column,
                    looks_like_json(text.bytes) ? "" : "; curl sends a file only after an @");
    return NULL;
}
