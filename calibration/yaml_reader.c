#include "calibration/yaml_reader.h"

#include "calibration/readers.h"
#include "core/cancel.h"
#include "core/text.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

/* libyaml's time is quadratic in depth and in anchors, and a value costs it up to 300 bytes. */
enum {
    MAX_DEPTH = 32,
    MAX_REFERENCES = 64,
    MAX_DOCUMENTS = 64,
    MAX_KEYS = 1024, /* of a mapping that is searched, which an alias can make happen many times */
    MAX_NUMBERS_IN_A_VALUE = 64,
    MAX_EVENTS = 200000,
    BYTES_FOR_AN_EVENT = 8 /* a file past the default size may have more */
};

/* YAML also breaks lines at NEL, LS and PS, and passes over a byte-order mark. */
static bool starts_line(const char *text, const char *at)
{
    static const char *const breaks[] = {"\n", "\xC2\x85", "\xE2\x80\xA8", "\xE2\x80\xA9"};
    const span before = {(const uint8_t *)text, (size_t)(at - text)};
    for (size_t i = 0; i < ARRAY_LEN(breaks); i++)
        if (text_is(span_after(before, before.size - strlen(breaks[i])), breaks[i])) return true;
    return !text_without_utf8_mark(before).size;
}

/* libyaml rejects OpenCV's "%YAML:1.0". No directive matters here, so all become comments. */
static void comment_out_directives(char *text)
{
    for (char *mark = strchr(text, '%'); mark; mark = strchr(mark + 1, '%'))
        if (starts_line(text, mark)) *mark = '#';
}

static status out_of_memory(const char *file, problem *why)
{
    return problem_set(why, STATUS_OVERLOADED, "there is no memory to read %s; try again", file);
}

static const char *line_at(const char *text, size_t index)
{
    for (; index > 0 && strchr(text, '\n'); index--)
        text = strchr(text, '\n') + 1;
    return text;
}

static status parser_failure(const yaml_parser_t *parser, const char *text, const char *file,
                             problem *why)
{
    if (check_cancelled(why)) return why->code;
    if (parser->error == YAML_MEMORY_ERROR || !parser->problem) return out_of_memory(file, why);
    if (parser->error == YAML_READER_ERROR) {
        return problem_set(why, STATUS_BAD_REQUEST, "%s: %s at byte %zu; save it as UTF-8 text",
                           file, parser->problem, parser->problem_offset);
    }
    const char *line = line_at(text, parser->problem_mark.line);
    const bool tabbed = line[strspn(line, " ")] == '\t';
    return problem_set(why, STATUS_BAD_REQUEST, "%s is not valid YAML: line %zu, '%.*s': %s", file,
                       parser->problem_mark.line + 1, (int)min_size(strcspn(line, "\n"), 60), line,
                       tabbed ? "indent with spaces, not tabs" : parser->problem);
}

/* libyaml asks for 16 KiB at a time, and stops if it gets an error instead. */
static int take_input(void *context, unsigned char *out, size_t capacity, size_t *size)
{
    span *unread = context;
    *size = min_size(capacity, unread->size);
    memcpy(out, unread->data, *size);
    *unread = span_after(*unread, *size);
    return !cancelled();
}

static bool start_parser(yaml_parser_t *parser, span *unread)
{
    if (!yaml_parser_initialize(parser)) return false;
    yaml_parser_set_encoding(parser, YAML_UTF8_ENCODING);
    yaml_parser_set_input(parser, take_input, unread);
    return true;
}

typedef struct tally {
    int depth, references, documents;
    size_t events_left;
} tally;

/* Returns what there is too much of, or NULL. */
static const char *tally_event(tally *seen, const yaml_event_t *event)
{
    switch (event->type) {
    case YAML_DOCUMENT_START_EVENT:
        seen->documents++;
        break;
    case YAML_ALIAS_EVENT:
        seen->references++;
        break;
    case YAML_SCALAR_EVENT:
        seen->references += event->data.scalar.anchor != NULL;
        break;
    case YAML_SEQUENCE_START_EVENT:
        seen->references += event->data.sequence_start.anchor != NULL;
        seen->depth++;
        break;
    case YAML_MAPPING_START_EVENT:
        seen->references += event->data.mapping_start.anchor != NULL;
        seen->depth++;
        break;
    case YAML_SEQUENCE_END_EVENT:
    case YAML_MAPPING_END_EVENT:
        seen->depth--;
        break;
    default:
        break;
    }
    if (seen->depth > MAX_DEPTH) return "levels of nesting";
    if (seen->references > MAX_REFERENCES) return "anchors and aliases";
    if (seen->documents > MAX_DOCUMENTS) return "documents";
    return --seen->events_left == 0 ? "values" : NULL;
}

/* A pass that builds nothing, so that a hostile file is refused before it is loaded. */
static status check_limits(const char *text, const char *file, problem *why)
{
    yaml_parser_t parser;
    span unread = span_of(text);
    if (!start_parser(&parser, &unread)) return out_of_memory(file, why);
    tally seen = {.events_left = max_size(MAX_EVENTS, strlen(text) / BYTES_FOR_AN_EVENT)};
    bool ended = false;
    while (!ended && !why->code) {
        yaml_event_t event;
        if (!yaml_parser_parse(&parser, &event)) {
            parser_failure(&parser, text, file, why);
            break;
        }
        const char *excess = tally_event(&seen, &event);
        if (excess) {
            problem_set(why, STATUS_BAD_REQUEST, "%s, line %zu: too many %s for a calibration",
                        file, event.start_mark.line + 1, excess);
        }
        ended = event.type == YAML_STREAM_END_EVENT;
        yaml_event_delete(&event);
    }
    yaml_parser_delete(&parser);
    return why->code;
}

static const char *text_of(const yaml_node_t *node)
{
    return node->type == YAML_SCALAR_NODE ? (const char *)node->data.scalar.value : NULL;
}

static bool is_null(const yaml_node_t *node)
{
    const char *text = text_of(node);
    return text && (!*text || strcmp(text, "~") == 0 || strcasecmp(text, "null") == 0);
}

status yaml_visit_documents(char *text, const char *file, yaml_visitor *visit, void *context,
                            problem *why)
{
    why->code = STATUS_OK;
    comment_out_directives(text);
    if (check_limits(text, file, why)) return why->code;
    yaml_parser_t parser;
    span unread = span_of(text);
    if (!start_parser(&parser, &unread)) return out_of_memory(file, why);
    bool ended = false;
    while (!ended && !why->code) {
        yaml_document_t document;
        if (!yaml_parser_load(&parser, &document)) {
            parser_failure(&parser, text, file, why);
            break;
        }
        const yaml_mapping top = {&document, yaml_document_get_root_node(&document), file, NULL,
                                  why};
        ended = !top.node;
        if (top.node && !is_null(top.node)) visit(context, &top);
        yaml_document_delete(&document);
    }
    yaml_parser_delete(&parser);
    return why->code;
}

void yaml_fail(const yaml_mapping *mapping, const char *format, ...)
{
    if (mapping->why->code) return;
    char cause[sizeof mapping->why->detail];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    problem_set(mapping->why, STATUS_BAD_REQUEST, "%s%s%.40s: %s", mapping->file,
                mapping->key ? ", in " : "", mapping->key ? mapping->key : "", cause);
}

int yaml_key_count(const yaml_mapping *mapping)
{
    if (mapping->why->code || !mapping->node || mapping->node->type != YAML_MAPPING_NODE) return 0;
    const ptrdiff_t count =
        mapping->node->data.mapping.pairs.top - mapping->node->data.mapping.pairs.start;
    if (count <= MAX_KEYS) return (int)count;
    yaml_fail(mapping, "too many keys for a calibration: more than %d", MAX_KEYS);
    return 0;
}

const char *yaml_key_at(const yaml_mapping *mapping, int index)
{
    const int key = mapping->node->data.mapping.pairs.start[index].key;
    const char *text = text_of(yaml_document_get_node(mapping->document, key));
    return text ? text : "";
}

/* Aliases can make a document far longer to read than its text. */
static void fail_if_cancelled(const yaml_mapping *mapping)
{
    if (!mapping->why->code) (void)check_cancelled(mapping->why);
}

static const yaml_node_t *find(const yaml_mapping *mapping, const char *key)
{
    fail_if_cancelled(mapping);
    const yaml_node_t *found = NULL;
    for (int i = 0; i < yaml_key_count(mapping); i++) {
        const char *name = yaml_key_at(mapping, i);
        if (strcmp(name, "<<") == 0)
            yaml_fail(mapping, "merge keys (<<) are not read; write the keys out");
        if (strcasecmp(name, key) != 0) continue;
        if (found) yaml_fail(mapping, "%.40s is given twice; keep one", key);
        found = yaml_document_get_node(mapping->document,
                                       mapping->node->data.mapping.pairs.start[i].value);
    }
    return found && !mapping->why->code && !is_null(found) ? found : NULL;
}

static const yaml_node_t *require(const yaml_mapping *mapping, const char *key)
{
    const yaml_node_t *found = find(mapping, key);
    if (!found) yaml_fail(mapping, "%.40s is missing", key);
    return found;
}

bool yaml_has(const yaml_mapping *mapping, const char *key)
{
    return find(mapping, key) != NULL;
}

bool yaml_has_any(const yaml_mapping *mapping, const char *const *keys)
{
    while (*keys && !yaml_has(mapping, *keys))
        keys++;
    return *keys != NULL;
}

const char *yaml_text(const yaml_mapping *mapping, const char *key)
{
    const yaml_node_t *found = find(mapping, key);
    return found ? text_of(found) : NULL;
}

yaml_mapping yaml_child(const yaml_mapping *mapping, const char *key)
{
    return (yaml_mapping){mapping->document, require(mapping, key), mapping->file, key,
                          mapping->why};
}

typedef struct number_list {
    const yaml_mapping *mapping;
    const char *key;
    double *numbers;
    int capacity, count;
} number_list;

/* Past what parts a number from the next, or NULL. Blanks do so only in a value that stands alone,
 * since between commas they betray decimal commas. */
static const char *skip_separator(const char *text, bool is_alone)
{
    static const char blanks[] = " \t\n";
    const char *mark = text + strspn(text, blanks);
    const size_t after = *mark ? strspn(mark + 1, blanks) : 0;
    if (*mark == ';' || (*mark == ',' && is_alone && after)) return mark + 1 + after;
    return !*mark || (is_alone && mark != text) ? mark : NULL;
}

static void add_numbers(number_list *list, const yaml_node_t *node, bool is_alone)
{
    fail_if_cancelled(list->mapping);
    const char *text = text_of(node);
    for (int i = 0; text && i < MAX_NUMBERS_IN_A_VALUE; i++) {
        char *end = NULL;
        const double number = strtod(text, &end);
        const char *next = end != text && isfinite(number) ? skip_separator(end, is_alone) : NULL;
        if (!next) break;
        if (list->count < list->capacity) list->numbers[list->count] = number;
        list->count++;
        if (!*next) return;
        text = next;
    }
    yaml_fail(list->mapping,
              "line %zu: %s must hold finite numbers, with decimal points, and either commas or "
              "spaces between; found '%.40s'",
              node->start_mark.line + 1, list->key, text ? text : "a nested value");
}

typedef void item_reader(number_list *list, const yaml_node_t *node, bool is_alone);

/* Calls `add` with each item of a list, or with a lone value. */
static void add_items(number_list *list, const yaml_node_t *node, bool is_alone, item_reader *add)
{
    if (node->type != YAML_SEQUENCE_NODE) {
        add(list, node, is_alone);
        return;
    }
    const yaml_node_item_t *first = node->data.sequence.items.start;
    const yaml_node_item_t *end = node->data.sequence.items.top;
    for (const yaml_node_item_t *item = first; item < end && !list->mapping->why->code; item++)
        add(list, yaml_document_get_node(list->mapping->document, *item), end - first == 1);
}

static void add_row(number_list *list, const yaml_node_t *node, bool is_alone)
{
    add_items(list, node, is_alone, add_numbers);
}

static void check_dimensions(const yaml_mapping *matrix, int count)
{
    const char *rows = yaml_text(matrix, "rows");
    const char *columns = yaml_text(matrix, "cols");
    double height = 0;
    double width = 0;
    if (!rows || !columns) return;
    if (!calibration_number(rows, &height) || !calibration_number(columns, &width) ||
        height * width != count)
        yaml_fail(matrix, "data has %d numbers, but rows is %.20s and cols is %.20s", count, rows,
                  columns);
}

int yaml_numbers(const yaml_mapping *mapping, const char *key, double *numbers, int capacity)
{
    const yaml_mapping value = yaml_child(mapping, key);
    const bool wrapped = value.node && value.node->type == YAML_MAPPING_NODE;
    const yaml_node_t *data = wrapped ? require(&value, "data") : value.node;
    number_list list = {.mapping = mapping, .key = key, .capacity = capacity};
    list.numbers = numbers;
    if (data) add_items(&list, data, true, add_row);
    if (wrapped) check_dimensions(&value, list.count);
    return mapping->why->code ? 0 : list.count;
}
