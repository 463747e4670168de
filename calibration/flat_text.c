/* Files of names and values in lines, which differ from YAML only in their punctuation. */
#include "calibration/readers.h"
#include "core/text.h"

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
    while (isalnum((uint8_t)*value) || *value == '_' || *value == '.')
        value++;
    out->name = (span){(const uint8_t *)name, (size_t)(value - name)};
    const size_t gap = strspn(value, BLANKS);
    const char mark = value[gap];
    const bool is_marked = mark == '=' || (mark == ':' && isblank((uint8_t)value[gap + 1]));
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

/* The name in a line that is `[name]`, or nothing. */
static span section_name(const char *line)
{
    line += strspn(line, BLANKS);
    const size_t length = strcspn(line, "]\n");
    if (*line != '[' || line[length] != ']') return (span){0};
    const char *rest = line + length + 1;
    if (!strchr("#\n", rest[strspn(rest, BLANKS)])) return (span){0};
    return text_trimmed((span){(const uint8_t *)line + 1, length - 1});
}

const char *calibration_find_ost(const char *text, const char *first_line)
{
    const span name = section_name(first_line);
    if (name.size && isalpha(name.data[0]) && !holds(name, ',')) return text;
    const char *printed = strstr(text, "D = ");
    const char *sections = printed ? strstr(printed, "\n[image]\n") : NULL;
    return sections ? sections + 1 : NULL;
}

/* Each camera begins with [image], and its own section names it. */
static char *write_section(char *end, span name)
{
    if (text_is_like(name, "image")) return stpcpy(end, "---");
    if (text_is_like(name, "externals")) return end;
    end = stpcpy(end, OST_SECTION_KEY ": '");
    for (size_t i = 0; i < name.size; i++) {
        if (name.data[i] == '\'') *end++ = '\'';
        *end++ = (char)name.data[i];
    }
    return stpcpy(end, "'");
}

/* A name stands alone, above its numbers. A line that someone added may hold both. */
static char *write_ost_line(char *end, const char *start)
{
    const span section = section_name(start);
    if (section.size) return write_section(end, section);
    const span line = text_trimmed((span){(const uint8_t *)start, strcspn(start, "#\n")});
    /* The calibrator ends with ('Wrote calibration data to', ...). */
    if (!line.size || line.data[0] == '(') return end;
    if (!isalpha(line.data[0])) return mempcpy(stpcpy(end, " "), line.data, line.size);
    span value = line;
    const span name = text_take(&value, holds(line, '=') ? '=' : ':');
    return mempcpy(stpcpy(mempcpy(end, name.data, name.size), ": "), value.data, value.size);
}

char *calibration_ost_as_yaml(const char *text)
{
    /* The line that grows most is a section with a name of one letter. */
    char *yaml = malloc(sizeof OST_SECTION_KEY * (strlen(text) + 1));
    if (!yaml) return NULL;
    char *end = yaml;
    for (; text; text = next_line(text))
        end = stpcpy(write_ost_line(end, text), "\n");
    return yaml;
}
