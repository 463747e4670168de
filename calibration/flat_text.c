/* Files with one value on each line, which differ from YAML only in what follows the name. */
#include "calibration/readers.h"

#include <ctype.h>
#include <stdlib.h>

static const char BLANKS[] = " \t";

typedef struct flat_line {
    span name, value; /* both empty for a comment or a blank line */
} flat_line;

static bool holds(span text, char letter)
{
    return memchr(text.data, letter, text.size) != NULL;
}

/* False unless the line is `name=value`, `name: value` or `name value`, and its value ends on it.
 */
static bool split_line(const char *line, flat_line *out)
{
    const char *name = line + strspn(line, BLANKS);
    *out = (flat_line){0};
    if (strchr("#\n", *name)) return true;
    const char *value = name;
    while (isalnum((uint8_t)*value) || *value == '_')
        value++;
    out->name = (span){(const uint8_t *)name, (size_t)(value - name)};
    const size_t gap = strspn(value, BLANKS);
    const char mark = value[gap];
    const bool is_marked = mark == '=' || mark == ':';
    value += gap + is_marked;
    value += strspn(value, BLANKS);
    out->value = (span){(const uint8_t *)value, strcspn(value, "\n")};

    if (!isalpha((uint8_t)*name)) return false;
    if (!is_marked)
        return gap && out->value.size && strchr("+-.0123456789", *value) && !holds(out->value, ':');
    if (*value == '[') return holds(out->value, ']');
    /* In YAML, a value that is absent or begins with one of these goes on below. */
    return mark == '=' || !strchr("\n#!&{|>\"'", *value);
}

static const char *next_line(const char *line)
{
    const char *end = strchr(line, '\n');
    return end ? end + 1 : NULL;
}

bool calibration_is_flat(const char *text)
{
    flat_line parts;
    while (text && split_line(text, &parts))
        text = next_line(text);
    return !text;
}

char *calibration_flat_as_yaml(const char *text)
{
    /* A line gains at most a space and its end, and only if it has two letters. */
    char *yaml = malloc(2 * strlen(text) + 2);
    if (!yaml) return NULL;
    char *end = yaml;
    for (flat_line parts; text && split_line(text, &parts); text = next_line(text)) {
        if (parts.name.size) {
            end = stpcpy(mempcpy(end, parts.name.data, parts.name.size), ": ");
            end = mempcpy(end, parts.value.data, parts.value.size);
        }
        *end++ = '\n';
    }
    *end = '\0';
    return yaml;
}
