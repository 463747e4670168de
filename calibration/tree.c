#include "calibration/tree.h"

#include "calibration/readers.h"
#include "core/cancel.h"
#include "core/text.h"

#include <ctype.h>
#include <stdlib.h>

enum {
    MAX_VALUES = 200000,
    BYTES_FOR_A_VALUE = 8, /* a file past the default size may have more */
    BLOCK_BYTES = 16 << 10
};

typedef struct tree_block {
    struct tree_block *next;
    size_t used, size;
    uint8_t bytes[];
} tree_block;

void tree_start(tree *self, const char *file, size_t file_bytes, problem *why)
{
    *self = (tree){.file = file,
                   .why = why,
                   .values_left = max_size(MAX_VALUES, file_bytes / BYTES_FOR_A_VALUE),
                   .documents.kind = NODE_LIST};
    self->open[0].node = &self->documents;
}

void tree_free(tree *self)
{
    while (self->blocks) {
        tree_block *block = self->blocks;
        self->blocks = block->next;
        free(block);
    }
}

void *tree_allocate(tree *self, size_t bytes)
{
    if (self->why->code) return NULL;
    bytes = round_up(bytes, sizeof(void *));
    if (!self->blocks || self->blocks->size - self->blocks->used < bytes) {
        if (check_cancelled(self->why)) return NULL;
        const size_t size = max_size(bytes, BLOCK_BYTES);
        tree_block *block = malloc(sizeof *block + size);
        if (!block) {
            calibration_lacks_memory(self->why);
            return NULL;
        }
        *block = (tree_block){self->blocks, 0, size};
        self->blocks = block;
    }
    self->blocks->used += bytes;
    return self->blocks->bytes + self->blocks->used - bytes;
}

const char *tree_copy(tree *self, span text)
{
    if (!text.size) return "";
    char *copy = tree_allocate(self, text.size + 1);
    if (copy) *(char *)mempcpy(copy, text.data, text.size) = '\0';
    return copy;
}

void tree_refuse_excess(tree *self, const char *what)
{
    if (self->why->code) return;
    problem_set(self->why, STATUS_BAD_REQUEST, "%s", self->file);
    if (self->line) problem_append(self->why, ", line %d", self->line);
    problem_append(self->why, ": too many %s for a calibration", what);
}

folded_name fold_name(span name)
{
    folded_name folded;
    size_t length = 0;
    for (size_t i = 0; i < min_size(name.size, FOLDED_SIZE - 1); i++) {
        const uint8_t letter = name.data[i];
        if (letter != '_' && letter != '-' && letter != '.' && letter != ' ')
            folded.text[length++] = (char)tolower(letter);
    }
    folded.text[length] = '\0';
    return folded;
}

tree_node *tree_add(tree *self, node_kind kind, const char *key, const char *text)
{
    const bool opens = kind == NODE_LIST || kind == NODE_MAPPING;
    const size_t cost = 1 + opens + (*key != '\0');
    if (self->values_left < cost) tree_refuse_excess(self, "values");
    if (opens && self->depth == MAX_TREE_DEPTH) tree_refuse_excess(self, "levels of nesting");
    tree_node *node = tree_allocate(self, sizeof *node);
    if (!node) return NULL;
    self->values_left -= cost;
    const folded_name folded = fold_name(span_of(key));
    *node = (tree_node){.kind = kind,
                        .line = self->line,
                        .key = tree_copy(self, span_of(key)),
                        .folded_key = tree_copy(self, span_of(folded.text)),
                        .text = tree_copy(self, span_of(text))};
    if (self->why->code) return NULL;

    tree_node **last = &self->open[self->depth].last_child;
    if (*last)
        (*last)->next = node;
    else
        self->open[self->depth].node->first_child = node;
    *last = node;
    if (opens) {
        self->open[++self->depth].node = node;
        self->open[self->depth].last_child = NULL;
    }
    return node;
}

tree_node *tree_close(tree *self)
{
    return self->why->code ? NULL : self->open[self->depth--].node;
}
