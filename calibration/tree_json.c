/* Strict JSON, through jansson. libyaml reads the rest of it, but not its escaped emoji. */
#include "calibration/tree.h"

#include <jansson.h>
#include <stdio.h>

static void add_value(tree *out, const char *key, json_t *value)
{
    if (json_is_object(value) || json_is_array(value)) {
        if (!tree_add(out, json_is_object(value) ? NODE_MAPPING : NODE_LIST, key, "")) return;
        for (void *at = json_object_iter(value); at; at = json_object_iter_next(value, at))
            add_value(out, json_object_iter_key(at), json_object_iter_value(at));
        for (size_t i = 0; i < json_array_size(value); i++)
            add_value(out, "", json_array_get(value, i));
        tree_close(out);
        return;
    }
    char text[32] = "";
    if (json_is_integer(value))
        (void)snprintf(text, sizeof text, "%" JSON_INTEGER_FORMAT, json_integer_value(value));
    else if (json_is_real(value))
        (void)snprintf(text, sizeof text, "%.17g", json_real_value(value));
    else if (json_is_boolean(value))
        (void)snprintf(text, sizeof text, "%s", json_is_true(value) ? "true" : "false");
    tree_add(out, NODE_TEXT, key, json_is_string(value) ? json_string_value(value) : text);
}

/* jansson has no limits of its own, so it gets only a text that is well within the tree's. */
static bool is_small(const char *text, size_t most_values)
{
    size_t marks = 0;
    for (; *text; text++)
        marks += *text == ',' || *text == ':' || *text == '[' || *text == '{';
    return marks < most_values / 4;
}

bool tree_read_json(tree *self, const char *text)
{
    if (text[strspn(text, " \t\n")] != '{' || !is_small(text, self->values_left)) return false;
    json_t *root = json_loads(text, JSON_REJECT_DUPLICATES, NULL);
    if (!root) return false;
    add_value(self, "", root);
    json_decref(root);
    return true;
}
