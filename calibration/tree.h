/* The one tree into which YAML, JSON, XML and .npz files are read, within limits. */
#pragma once

#include "core/image.h"
#include "core/status.h"

enum {
    MAX_TREE_DEPTH = 32,
    FOLDED_SIZE = 64 /* longer than any name that is looked for */
};

typedef enum node_kind {
    NODE_TEXT, /* numbers too */
    NODE_LIST,
    NODE_MAPPING,
    NODE_UNREADABLE /* a fault only if the value is needed; `text` says what it is */
} node_kind;

typedef struct tree_node {
    node_kind kind;
    int line;                     /* from 1, or 0 where the syntax does not tell */
    const char *key, *folded_key; /* empty outside a mapping */
    const char *text;             /* empty for a list or a mapping */
    const struct tree_node *first_child, *next;
} tree_node;

/* After the first failure, which is kept in `why`, nothing more is added. */
typedef struct tree {
    const char *file;
    problem *why;
    int line; /* of what is added next */
    int depth;
    size_t values_left;
    tree_node documents;
    struct {
        tree_node *node, *last_child;
    } open[MAX_TREE_DEPTH + 1];
    struct tree_block *blocks;
} tree;

void tree_start(tree *self, const char *file, size_t file_bytes, problem *why);
void tree_free(tree *self);

/* Adds to the innermost open node, and copies the strings. A list or a mapping stays open until
 * tree_close(). NULL on failure. */
tree_node *tree_add(tree *self, node_kind kind, const char *key, const char *text);

/* Returns the node that it closes. */
tree_node *tree_close(tree *self);

/* These last as long as the tree. NULL on failure. */
void *tree_allocate(tree *self, size_t bytes);
const char *tree_copy(tree *self, span text);

/* Refuses the file for having too many of `what`. */
void tree_refuse_excess(tree *self, const char *what);

/* A name in lower case and without what parts its words, so that camera_matrix, cameraMatrix and
 * "Camera Matrix" are one. */
typedef struct folded_name {
    char text[FOLDED_SIZE];
} folded_name;

folded_name fold_name(span name);

/* Each fills the tree, or self->why. */
void tree_read_yaml(tree *self, const char *text);
void tree_read_npz(tree *self, span content);

/* With `is_decoded`, the text is UTF-8 whatever it declares. */
void tree_read_xml(tree *self, const char *text, bool is_decoded);

/* False, with nothing added, unless the text is strict JSON. */
bool tree_read_json(tree *self, const char *text);
