/* Untrusted YAML, through libyaml, with the numbers and matrices that calibration tools write. */
#pragma once

#include "core/matrix.h"
#include "core/status.h"

#include <yaml.h>

/* A mapping in a document. Only the first failure is kept in `why`, and calls after it find
 * nothing, so a reader may ask for all its keys and look at why->code once. */
typedef struct yaml_mapping {
    yaml_document_t *document;
    const yaml_node_t *node;
    const char *file;
    const char *key; /* that it stands under, or NULL at the top */
    problem *why;
} yaml_mapping;

typedef void yaml_visitor(void *context, const yaml_mapping *top);

/* Calls `visit` with each document that is not empty. It may change `text`. */
status yaml_visit_documents(char *text, const char *file, yaml_visitor *visit, void *context,
                            problem *why);

/* Records STATUS_BAD_REQUEST, with the place in front, unless something has failed already. */
__attribute__((format(printf, 2, 3))) void yaml_fail(const yaml_mapping *mapping,
                                                     const char *format, ...);

int yaml_key_count(const yaml_mapping *mapping);

/* Empty for a key that is not text. */
const char *yaml_key_at(const yaml_mapping *mapping, int index);

/* Keys are compared without regard to letter case. A key with no value counts as absent. */
bool yaml_has(const yaml_mapping *mapping, const char *key);

/* `keys` ends with NULL. */
bool yaml_has_any(const yaml_mapping *mapping, const char *const *keys);
#define HAS_ANY(mapping, ...) yaml_has_any(mapping, (const char *const[]){__VA_ARGS__, NULL})

/* NULL if the key is absent. */
const char *yaml_text(const yaml_mapping *mapping, const char *key);

/* The rest fail if the key is absent. */
yaml_mapping yaml_child(const yaml_mapping *mapping, const char *key);

/* Reads finite numbers in row order: one alone, a list, a list of rows, or `rows`, `cols` and
 * `data`. Semicolons may end rows, and blanks may stand for all commas. Returns how many there are,
 * or 0 on failure. Stores the first `capacity`. */
int yaml_numbers(const yaml_mapping *mapping, const char *key, double *numbers, int capacity);
