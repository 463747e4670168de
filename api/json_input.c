#include "api/json_input.h"

#include "core/text.h"

#include <stdlib.h>

enum {
    SNIFFED_BYTES = 256,
    MOST_VALUES_A_POINT = 16, /* a corner of a features reply has 10 */
    MOST_OTHER_VALUES = 1024,
    /* Bounds on all that jansson ever allocates, counting what it outgrows. It does not survive
     * every failed allocation, so these are generous. */
    BASE_COST = 4096,
    TEXT_COST = 7,
    VALUE_COST = 96,
    ARRAY_COST = 128,
    OBJECT_COST = 256 /* and for each of its keys */
};

/* While a thread parses, its tree grows in a loan, and is dropped with it. */
static _Thread_local struct {
    uint8_t *at, *end;
} arena;

static void *allocate(size_t bytes)
{
    if (!arena.end) return malloc(bytes);
    const size_t rounded = round_up(bytes, sizeof(double));
    if (rounded > (size_t)(arena.end - arena.at)) return NULL;
    arena.at += rounded;
    return arena.at - rounded;
}

static void deallocate(void *block)
{
    if (!arena.end) free(block);
}

void json_input_install(void)
{
    json_object_seed(0);
    json_set_alloc_funcs(allocate, deallocate);
}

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

static status bound_tree(const request *self, json_shape shape, json_text *text, problem *why)
{
    const census found = take_census(text->bytes, (int)shape);
    const size_t values = found.commas + found.lists + found.objects;
    text->tree_bytes = BASE_COST + TEXT_COST * text->bytes.size + VALUE_COST * values +
                       ARRAY_COST * found.lists + OBJECT_COST * (found.objects + found.keys);
    const size_t most = self->service->limits.max_points;
    if (found.longest_list <= most && values <= MOST_VALUES_A_POINT * most + MOST_OTHER_VALUES)
        return STATUS_OK;
    return problem_set(why, STATUS_TOO_LARGE,
                       "it holds more than %zu points; send fewer, or raise --max-points", most);
}

static status convert_utf16(job *work, span *text, problem *why)
{
    const size_t room = text->size / 2 * 3;
    char *converted = job_alloc(work, room, why);
    if (!converted) return why->code;
    *text = (span){(const uint8_t *)converted, text_from_utf16(*text, converted, room)};
    if (text->size != SIZE_MAX) return STATUS_OK;
    return problem_set(why, STATUS_BAD_REQUEST, "its UTF-16 text cannot be read; save it as UTF-8");
}

status json_input_check(request *self, span content, json_shape shape, json_text *out, problem *why)
{
    const size_t most = self->service->limits.max_json_bytes;
    if (content.size > most)
        return problem_set(
            why, STATUS_TOO_LARGE,
            "it has %zu bytes, and JSON may have %zu; send less, or raise --max-json-bytes",
            content.size, most);
    if (text_is_utf16(content) && convert_utf16(self->work, &content, why)) return why->code;
    out->bytes = text_without_utf8_mark(content);
    return bound_tree(self, shape, out, why);
}

static status refuse_syntax(span text, const json_error_t *error, problem *why)
{
    return problem_set(why, STATUS_BAD_REQUEST, "it is not JSON: %s, at line %d, column %d%s",
                       error->text, error->line, error->column,
                       looks_like_json(text) ? "" : "; curl sends a file only after an @");
}

status json_input_read(request *self, json_text text, json_consumer *consume, void *out,
                       problem *why)
{
    loan tree;
    if (loan_take(self->work, text.tree_bytes, &tree, why)) return why->code;
    arena.at = tree.memory;
    arena.end = arena.at + tree.bytes;
    json_error_t error;
    const json_t *root =
        json_loadb((const char *)text.bytes.data, text.bytes.size, JSON_REJECT_DUPLICATES, &error);
    arena.end = NULL;
    const status result =
        root ? consume(self, root, out, why) : refuse_syntax(text.bytes, &error, why);
    loan_return(self->work, tree);
    return result;
}
