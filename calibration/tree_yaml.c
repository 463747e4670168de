/* YAML, through libyaml's events. */
#include "calibration/tree.h"

#include "calibration/readers.h"
#include "core/cancel.h"
#include "core/text.h"

#include <yaml.h>

enum {
    MAX_REFERENCES = 64,
    MAX_DOCUMENTS = 64,
    MAX_DIRECTIVES = 64 /* libyaml's time is quadratic in them */
};

typedef struct yaml_reader {
    tree *out;
    int documents, references, anchor_count;
    struct {
        const char *name;
        tree_node value;
    } anchors[MAX_REFERENCES];
    struct {
        const char *anchor;
        const char *key; /* in a mapping, once it is read and until its value is */
        bool is_pickled;
    } open[MAX_TREE_DEPTH + 1];
} yaml_reader;

static bool count_reference(yaml_reader *reader)
{
    if (++reader->references > MAX_REFERENCES)
        tree_refuse_excess(reader->out, "anchors and aliases");
    return !reader->out->why->code;
}

/* An anchor counts only once its value is whole, so the tree has no cycles. */
static void define_anchor(yaml_reader *reader, const char *name, const tree_node *value)
{
    if (!name || !value || !count_reference(reader)) return;
    reader->anchors[reader->anchor_count].name = tree_copy(reader->out, span_of(name));
    reader->anchors[reader->anchor_count++].value = *value;
}

static bool awaits_key(const yaml_reader *reader)
{
    const int depth = reader->out->depth;
    return reader->out->open[depth].node->kind == NODE_MAPPING && !reader->open[depth].key;
}

/* A list or a mapping that stands as a key becomes a nameless value, and so does its own value. */
static tree_node *add_value(yaml_reader *reader, node_kind kind, const char *text)
{
    const char **pending = &reader->open[reader->out->depth].key;
    const char *key = *pending ? *pending : "";
    *pending = awaits_key(reader) ? "" : NULL;
    return tree_add(reader->out, kind, key, text);
}

static bool has_tag(const yaml_char_t *tag, const char *part)
{
    return tag && strstr((const char *)tag, part);
}

static void add_scalar(yaml_reader *reader, const yaml_event_t *event)
{
    const char *text = (const char *)event->data.scalar.value;
    const char *anchor = (const char *)event->data.scalar.anchor;
    if (awaits_key(reader)) {
        const tree_node key = {.kind = NODE_TEXT, .text = tree_copy(reader->out, span_of(text))};
        reader->open[reader->out->depth].key = key.text;
        define_anchor(reader, anchor, &key);
    } else if (has_tag(event->data.scalar.tag, ":binary")) {
        define_anchor(reader, anchor, add_value(reader, NODE_UNREADABLE, "base64 data"));
    } else {
        define_anchor(reader, anchor, add_value(reader, NODE_TEXT, text));
    }
}

/* An alias shares its anchor's text and children, so it expands to nothing. */
static void add_alias(yaml_reader *reader, const char *name)
{
    if (!count_reference(reader)) return;
    int index = reader->anchor_count - 1;
    while (index >= 0 && strcmp(reader->anchors[index].name, name) != 0)
        index--;
    if (index < 0) {
        problem_set(reader->out->why, STATUS_BAD_REQUEST,
                    "%s, line %d: undefined alias *%.40s; its anchor's value must end before it",
                    reader->out->file, reader->out->line, name);
        return;
    }
    const tree_node *value = &reader->anchors[index].value;
    tree_node *copy = add_value(reader, NODE_TEXT, "");
    if (!copy) return;
    copy->kind = value->kind;
    copy->text = value->text;
    copy->first_child = value->first_child;
}

static void open_value(yaml_reader *reader, node_kind kind, const yaml_char_t *anchor,
                       const yaml_char_t *tag)
{
    if (!add_value(reader, kind, "")) return;
    const int depth = reader->out->depth;
    reader->open[depth].anchor =
        anchor ? tree_copy(reader->out, span_of((const char *)anchor)) : NULL;
    reader->open[depth].key = NULL;
    reader->open[depth].is_pickled = has_tag(tag, "python/object/apply:numpy");
}

static void close_value(yaml_reader *reader)
{
    const int depth = reader->out->depth;
    tree_node *node = tree_close(reader->out);
    if (reader->open[depth].is_pickled) {
        node->kind = NODE_UNREADABLE;
        node->text = "a pickled numpy object, which needs tolist() before it is dumped";
    }
    define_anchor(reader, reader->open[depth].anchor, node);
}

static void take_event(yaml_reader *reader, const yaml_event_t *event)
{
    reader->out->line = (int)event->start_mark.line + 1;
    switch (event->type) {
    case YAML_DOCUMENT_START_EVENT:
        if (++reader->documents > MAX_DOCUMENTS) tree_refuse_excess(reader->out, "documents");
        break;
    case YAML_SCALAR_EVENT:
        add_scalar(reader, event);
        break;
    case YAML_ALIAS_EVENT:
        add_alias(reader, (const char *)event->data.alias.anchor);
        break;
    case YAML_SEQUENCE_START_EVENT:
        open_value(reader, NODE_LIST, event->data.sequence_start.anchor,
                   event->data.sequence_start.tag);
        break;
    case YAML_MAPPING_START_EVENT:
        open_value(reader, NODE_MAPPING, event->data.mapping_start.anchor,
                   event->data.mapping_start.tag);
        break;
    case YAML_SEQUENCE_END_EVENT:
    case YAML_MAPPING_END_EVENT:
        close_value(reader);
        break;
    default:
        break;
    }
}

static const char *line_at(const char *text, size_t index)
{
    for (; index > 0 && strchr(text, '\n'); index--)
        text = strchr(text, '\n') + 1;
    return text;
}

static status refuse_syntax(const yaml_parser_t *parser, const char *text, const tree *out)
{
    if (check_cancelled(out->why)) return out->why->code;
    if (parser->error == YAML_MEMORY_ERROR || !parser->problem)
        return calibration_lacks_memory(out->why);
    if (parser->error == YAML_READER_ERROR) {
        int number = 1;
        for (size_t i = 0; i < parser->problem_offset && text[i]; i++)
            number += text[i] == '\n';
        return problem_set(out->why, STATUS_BAD_REQUEST, "%s, line %d: %s; save it as UTF-8 text",
                           out->file, number, parser->problem);
    }
    const char *line = line_at(text, parser->problem_mark.line);
    const bool is_json = text[strspn(text, " \t\n")] == '{';
    const bool is_tabbed = !is_json && line[strspn(line, " ")] == '\t';
    return problem_set(out->why, STATUS_BAD_REQUEST, "%s is not valid %s: line %zu, '%.*s': %s",
                       out->file, is_json ? "JSON" : "YAML", parser->problem_mark.line + 1,
                       (int)min_size(strcspn(line, "\n"), 60), line,
                       is_tabbed ? "indent with spaces, not tabs" : parser->problem);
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

void tree_read_yaml(tree *self, const char *text)
{
    int directives = 0;
    for (const char *at = text; *at; at++)
        directives += *at == '%' && strncmp(at, "%TAG", 4) == 0;
    if (directives > MAX_DIRECTIVES) tree_refuse_excess(self, "directives");

    yaml_parser_t parser;
    if (!yaml_parser_initialize(&parser)) {
        calibration_lacks_memory(self->why);
        return;
    }
    span unread = span_of(text);
    yaml_parser_set_encoding(&parser, YAML_UTF8_ENCODING);
    yaml_parser_set_input(&parser, take_input, &unread);
    yaml_reader reader = {.out = self};
    for (bool has_ended = false; !has_ended && !self->why->code;) {
        yaml_event_t event;
        if (!yaml_parser_parse(&parser, &event)) {
            refuse_syntax(&parser, text, self);
            break;
        }
        take_event(&reader, &event);
        has_ended = event.type == YAML_STREAM_END_EVENT;
        yaml_event_delete(&event);
    }
    yaml_parser_delete(&parser);
}
