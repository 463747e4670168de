#include "server/yaml_to_json.h"

#include "engine/info.h"

#include <yaml.h>

/* As OpenAPI asks, a scalar without quotes is a number, a boolean or null where JSON says so. */
static json_t *convert_scalar(const yaml_node_t *node)
{
    const char *text = (const char *)node->data.scalar.value;
    const size_t length = node->data.scalar.length;
    json_t *typed = node->data.scalar.style == YAML_PLAIN_SCALAR_STYLE
                        ? json_loadb(text, length, JSON_DECODE_ANY, NULL)
                        : NULL;
    return typed ? typed : json_stringn(text, length);
}

static json_t *convert_node(yaml_document_t *document, const yaml_node_t *node)
{
    if (node->type == YAML_SCALAR_NODE) return convert_scalar(node);
    if (node->type == YAML_SEQUENCE_NODE) {
        json_t *list = json_array();
        for (const yaml_node_item_t *item = node->data.sequence.items.start;
             item < node->data.sequence.items.top; item++)
            info_append(&list, convert_node(document, yaml_document_get_node(document, *item)));
        return list;
    }
    json_t *object = json_object();
    for (const yaml_node_pair_t *pair = node->data.mapping.pairs.start;
         pair < node->data.mapping.pairs.top; pair++) {
        const yaml_node_t *key = yaml_document_get_node(document, pair->key);
        info_add(&object, key->type == YAML_SCALAR_NODE ? (char *)key->data.scalar.value : NULL,
                 convert_node(document, yaml_document_get_node(document, pair->value)));
    }
    return object;
}

json_t *yaml_to_json(span text)
{
    yaml_parser_t parser;
    if (!yaml_parser_initialize(&parser)) return NULL;
    yaml_parser_set_input_string(&parser, text.data, text.size);
    yaml_document_t document;
    json_t *tree = NULL;
    if (yaml_parser_load(&parser, &document)) {
        const yaml_node_t *root = yaml_document_get_root_node(&document);
        if (root) tree = convert_node(&document, root);
        yaml_document_delete(&document);
    }
    yaml_parser_delete(&parser);
    return tree;
}
