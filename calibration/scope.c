#include "calibration/scope.h"

#include "calibration/readers.h"
#include "core/cancel.h"
#include "core/text.h"

#include <stdarg.h>
#include <stdio.h>

enum {
    MAX_KEYS = 1024, /* of a mapping that is searched, which an alias can make happen many times */
    MAX_MATRIX_KEYS = 16,
    SYMBOL_LENGTH = 2
};

void scope_fail_at(const scope *from, const tree_node *place, const char *format, ...)
{
    if (from->why->code) return;
    char cause[sizeof from->why->detail];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    problem_set(from->why, STATUS_BAD_REQUEST, "%s", from->file);
    if (from->outer && from->mapping && from->mapping != from->outer->mapping &&
        *from->mapping->key)
        problem_append(from->why, ", in %.40s", from->mapping->key);
    if (place && place->line) problem_append(from->why, ", line %d", place->line);
    problem_append(from->why, ": %s", cause);
}

static const tree_node *first_key(const scope *from)
{
    const bool has_keys = !from->why->code && from->mapping && node_is_mapping(from->mapping);
    return has_keys ? from->mapping->first_child : NULL;
}

static scope checked(scope made)
{
    if (!made.why->code) (void)check_cancelled(made.why);
    int count = 0;
    for (const tree_node *key = first_key(&made); key && !made.why->code; key = key->next) {
        if (strcmp(key->key, "<<") == 0)
            scope_fail(&made, "merge keys (<<) are not read; write the keys out");
        if (++count > MAX_KEYS)
            scope_fail(&made, "too many keys for a calibration: more than %d", MAX_KEYS);
    }
    return made;
}

scope scope_of_document(const tree_node *top, const char *file, problem *why)
{
    return checked((scope){top, "", "", NULL, file, why});
}

scope scope_within(const scope *outer, const tree_node *value)
{
    return checked((scope){value, "", "", outer, outer->file, outer->why});
}

scope scope_affixed(const scope *outer, const char *prefix, const char *suffix)
{
    return (scope){outer->mapping, prefix, suffix, outer, outer->file, outer->why};
}

scope scope_reporting_to(const scope *from, problem *why)
{
    scope same = *from;
    same.why = why;
    return same;
}

bool node_is_null(const tree_node *value)
{
    const char *text = value->text;
    return value->kind == NODE_TEXT &&
           (!*text || strcmp(text, "~") == 0 || strcasecmp(text, "null") == 0);
}

bool node_is_mapping(const tree_node *value)
{
    return value->kind == NODE_MAPPING;
}

bool node_is_group(const tree_node *value)
{
    const tree_node *key = value->first_child;
    for (int i = 0; key && i < MAX_MATRIX_KEYS; i++, key = key->next)
        if (strcmp(key->folded_key, "data") == 0) return false;
    return node_is_mapping(value);
}

bool node_is_word(const tree_node *value)
{
    return value->kind == NODE_TEXT && !strchr("+-.0123456789", value->text[0]);
}

bool node_is_array(const tree_node *value)
{
    double number = 0;
    return value->kind != NODE_TEXT ||
           (!node_is_word(value) && !calibration_number(value->text, &number));
}

bool node_is_number_list(const tree_node *value)
{
    return node_is_array(value) && !node_is_group(value);
}

/* A name as the scope's keys spell it. */
typedef struct spelling {
    char text[FOLDED_SIZE];
} spelling;

static spelling spell(const scope *from, span name)
{
    spelling whole;
    char *end = mempcpy(stpcpy(whole.text, from->prefix), name.data, name.size);
    stpcpy(end, from->suffix);
    return whole;
}

/* Of two keys that fold alike, the closer spelling wins. Case counts only in symbols: T and t. */
static int closeness(const char *key, const char *name)
{
    if (strcasecmp(key, name) != 0) return 1;
    return strlen(name) <= SYMBOL_LENGTH && strcmp(key, name) == 0 ? 3 : 2;
}

static const tree_node *find_one(const scope *from, const char *name, node_test *accepts)
{
    const folded_name folded = fold_name(span_of(name));
    const tree_node *best = NULL;
    bool is_tied = false;
    for (const tree_node *key = first_key(from); key; key = key->next) {
        if (key->folded_key[0] != folded.text[0] || strcmp(key->folded_key, folded.text) != 0 ||
            node_is_null(key) || (accepts && !accepts(key)))
            continue;
        const int lead = best ? closeness(key->key, name) - closeness(best->key, name) : 1;
        if (lead == 0) is_tied |= key->kind != NODE_TEXT || strcmp(key->text, best->text) != 0;
        if (lead <= 0) continue;
        best = key;
        is_tied = false;
    }
    if (is_tied) scope_fail(from, "%.40s is given twice; keep one", best->key);
    return is_tied ? NULL : best;
}

/* Most affixes that are tried are on no key, and then no name needs a search. */
static bool is_inhabited(const scope *from)
{
    const folded_name prefix = fold_name(span_of(from->prefix));
    const folded_name suffix = fold_name(span_of(from->suffix));
    for (const tree_node *key = first_key(from); key; key = key->next) {
        const span name = span_of(key->folded_key);
        if (text_starts_with(name, prefix.text) &&
            text_is(span_after(name, name.size - strlen(suffix.text)), suffix.text))
            return true;
    }
    return false;
}

const tree_node *scope_find_if(const scope *from, const char *names, node_test *accepts)
{
    if (!is_inhabited(from)) return NULL;
    const tree_node *found = NULL;
    for (span rest = span_of(names); rest.size && !found;) {
        const spelling name = spell(from, text_take(&rest, ' '));
        found = find_one(from, name.text, accepts);
    }
    return found;
}

const tree_node *scope_find(const scope *from, const char *names)
{
    return scope_find_if(from, names, NULL);
}

const tree_node *scope_require(const scope *from, const char *names)
{
    const tree_node *found = scope_find(from, names);
    span rest = span_of(names);
    const spelling preferred = spell(from, text_take(&rest, ' '));
    if (!found) scope_fail(from, "%s is missing", preferred.text);
    return found;
}

const char *scope_text(const scope *from, const char *names)
{
    const tree_node *found = scope_find(from, names);
    return found && found->kind == NODE_TEXT ? found->text : NULL;
}

const tree_node *scope_find_stem(const scope *from, const char *stems)
{
    scope unsuffixed = *from;
    unsuffixed.suffix = "";
    for (span rest = span_of(stems); rest.size;) {
        const spelling stem = spell(&unsuffixed, text_take(&rest, ' '));
        const folded_name folded = fold_name(span_of(stem.text));
        for (const tree_node *key = first_key(from); key; key = key->next)
            if (text_starts_with(span_of(key->folded_key), folded.text) && !node_is_null(key) &&
                !node_is_word(key))
                return key;
    }
    return NULL;
}

static bool matches_any(const char *word, const char *names, bool as_part)
{
    const folded_name folded = fold_name((span){(const uint8_t *)word, strnlen(word, FOLDED_SIZE)});
    for (span rest = span_of(names); rest.size;) {
        const folded_name name = fold_name(text_take(&rest, ' '));
        if (as_part ? strstr(folded.text, name.text) != NULL : strcmp(folded.text, name.text) == 0)
            return true;
    }
    return false;
}

bool name_is_among(const char *word, const char *names)
{
    return matches_any(word, names, false);
}

bool name_contains(const char *word, const char *parts)
{
    return matches_any(word, parts, true);
}
