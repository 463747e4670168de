#include "engine/flags.h"

#include "core/text.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>

static const char *skip_spaces(const char *text)
{
    return text + strspn(text, " \t\r\n");
}

static bool is_word(const char *text, const char *word)
{
    return text_is_like(text_trimmed(span_of(text)), word);
}

/* Returns what follows a plain decimal number, or NULL if there is none. */
static const char *read_number(const char *text, double *value)
{
    text = skip_spaces(text);
    const size_t size = strspn(text, "0123456789.");
    char *end = NULL;
    *value = strtod(text, &end);
    return size && end == text + size ? skip_spaces(end) : NULL;
}

static bool read_whole_number(const char *text, double *value)
{
    const char *unit = read_number(text, value);
    return unit && !*unit && *value == floor(*value);
}

/* "512", "64k", "1.5GiB", "512Mi": every prefix is a power of 1024, as in Docker. */
static bool read_size(const char *text, double *bytes)
{
    static const char prefixes[] = "kmgt";
    const char *unit = read_number(text, bytes);
    if (!unit) return false;
    const char *prefix = *unit ? strchr(prefixes, tolower((unsigned char)*unit)) : NULL;
    if (prefix) {
        *bytes = floor(ldexp(*bytes, 10 * (int)(prefix - prefixes + 1)));
        unit += tolower((unsigned char)unit[1]) == 'i' ? 2 : 1;
    }
    return (is_word(unit, "") || is_word(unit, "b")) && *bytes == floor(*bytes);
}

/* "5", "0.5s", "250ms", "2m". */
static bool read_duration(const char *text, double *seconds)
{
    const char *unit = read_number(text, seconds);
    if (!unit) return false;
    if (is_word(unit, "ms"))
        *seconds /= 1000;
    else if (is_word(unit, "m"))
        *seconds *= 60;
    else
        return is_word(unit, "") || is_word(unit, "s");
    return true;
}

static bool may_be_auto(const flag *entry)
{
    return entry->kind != FLAG_CHOICE && entry->initial && !strcmp(entry->initial, "auto");
}

static bool read_value(const flag *entry, const char *text, double *value)
{
    *value = 0;
    if (may_be_auto(entry) && is_word(text, "auto")) return true;
    if (entry->kind == FLAG_CHOICE) {
        for (int i = 0; entry->choices[i]; i++) {
            *value = i;
            if (is_word(text, entry->choices[i])) return true;
        }
        return false;
    }
    const bool read = entry->kind == FLAG_SIZE       ? read_size(text, value)
                      : entry->kind == FLAG_DURATION ? read_duration(text, value)
                                                     : read_whole_number(text, value);
    return read && *value >= entry->low && *value <= entry->high;
}

static status refuse(const flag *entry, const char *origin, const char *text, problem *why)
{
    if (entry->kind == FLAG_CHOICE)
        return problem_set(why, STATUS_BAD_REQUEST, "%s is '%s', but must be %s", origin, text,
                           entry->help);
    const char *kind = entry->kind == FLAG_SIZE ? "a size, such as 512MiB or a number of bytes,"
                       : entry->kind == FLAG_DURATION ? "a number of seconds"
                                                      : "a whole number";
    return problem_set(why, STATUS_BAD_REQUEST, "%s is '%s', but must be %s from %.15g to %.15g",
                       origin, text, kind, entry->low, entry->high);
}

status flag_assign(const flag *entry, void *settings, const char *origin, const char *text,
                   problem *why)
{
    void *field = (char *)settings + entry->offset;
    double value = 0;
    if (entry->kind == FLAG_TEXT) {
        /* An empty --api-key-file "$UNSET" must not quietly open the server. */
        if (text && !*text) return problem_set(why, STATUS_BAD_REQUEST, "%s is empty", origin);
        *(const char **)field = text;
    } else if (!read_value(entry, text, &value)) {
        return refuse(entry, origin, text, why);
    } else if (entry->kind == FLAG_DURATION) {
        *(nanoseconds *)field = llround(value * (double)SECOND);
    } else if (entry->kind == FLAG_SIZE || entry->kind == FLAG_COUNT) {
        *(size_t *)field = (size_t)value;
    } else {
        *(int *)field = (int)value;
    }
    return STATUS_OK;
}

flag_spelling flag_on_command_line(const flag *entry)
{
    flag_spelling out;
    (void)snprintf(out.text, sizeof out.text, "--%s", entry->name);
    for (char *letter = out.text; *letter; letter++)
        if (*letter == '_') *letter = '-';
    return out;
}

double flag_value(const flag *entry, const void *settings)
{
    const void *field = (const char *)settings + entry->offset;
    if (entry->kind == FLAG_DURATION) return (double)*(const nanoseconds *)field / (double)SECOND;
    return entry->kind == FLAG_INTEGER ? *(const int *)field : (double)*(const size_t *)field;
}
