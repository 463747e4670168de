/* Looks keys up in a tree. `names` are always one or more with spaces between, the preferred one
 * first. They match as fold_name() has it, and a key with no value counts as absent. */
#pragma once

#include "calibration/tree.h"

/* The keys of a mapping, or those that have a prefix or a suffix, as LEFT.K and K1 do.
 * Only the first failure is kept in `why`, and calls after it find nothing, so a reader may ask for
 * all its keys and look at why->code once. */
typedef struct scope {
    const tree_node *mapping; /* anything else has no keys */
    const char *prefix, *suffix;
    const struct scope *outer; /* holds what several cameras share, or NULL */
    const char *file;
    problem *why;
} scope;

scope scope_of_document(const tree_node *top, const char *file, problem *why);

/* These have `outer` as theirs, and it must outlive them. */
scope scope_within(const scope *outer, const tree_node *value);
scope scope_affixed(const scope *outer, const char *prefix, const char *suffix);

/* The same keys, for a reading whose failure need not be the file's. */
scope scope_reporting_to(const scope *from, problem *why);

/* NULL if it is absent. A key that is there twice is a failure, unless its text is the same. */
const tree_node *scope_find(const scope *from, const char *names);

/* Passes over values that `accepts` does not. */
typedef bool node_test(const tree_node *value);
const tree_node *scope_find_if(const scope *from, const char *names, node_test *accepts);

/* Fails if it is absent. */
const tree_node *scope_require(const scope *from, const char *names);

/* NULL unless the value is text. */
const char *scope_text(const scope *from, const char *names);

/* The first key that begins with one of `stems`, and whose value is not a word. */
const tree_node *scope_find_stem(const scope *from, const char *stems);

/* These record STATUS_BAD_REQUEST, with the place in front, unless something has failed already. */
__attribute__((format(printf, 3, 4))) void scope_fail_at(const scope *from, const tree_node *place,
                                                         const char *format, ...);
#define scope_fail(from, ...) scope_fail_at(from, NULL, __VA_ARGS__)

bool name_is_among(const char *word, const char *names);
bool name_contains(const char *word, const char *parts);

bool node_is_null(const tree_node *value);
bool node_is_mapping(const tree_node *value);

/* A mapping other than a matrix, which has `data`. */
bool node_is_group(const tree_node *value);

/* Text that does not begin as a number does. */
bool node_is_word(const tree_node *value);

/* Neither a word nor a single number. It tells the matrix K1 from the term k1. */
bool node_is_array(const tree_node *value);

/* An array that is no group. */
bool node_is_number_list(const tree_node *value);
