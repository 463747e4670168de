#include "server/log_line.h"

#include "formats/document.h"
#include "formats/terminal_text.h"

#include <stdio.h>
#include <time.h>

enum {
    MAX_TEXT_BYTES = 512,
    LABEL_BYTES = 64,
    FIELD_BYTES = LABEL_BYTES + ESCAPE_BYTES * MAX_TEXT_BYTES /* as text */
};

static bool is_integer(double number)
{
    return fabs(number) <= INT32_MAX && number == floor(number);
}

static void write_time(document *line)
{
    struct timespec now;
    struct tm parts;
    char text[48];
    clock_gettime(CLOCK_REALTIME, &now);
    const size_t size = strftime(text, sizeof text, "%FT%T", gmtime_r(&now.tv_sec, &parts));
    (void)snprintf(text + size, sizeof text - size, ".%03dZ", (int)(now.tv_nsec / 1000000));
    document_text(line, "time", text);
}

static void write_member(document *line, const log_field *field)
{
    if (field->text) {
        char cut[MAX_TEXT_BYTES];
        (void)snprintf(cut, sizeof cut, "%s", field->text);
        document_text(line, field->name, cut);
    } else if (is_integer(field->number)) {
        document_integer(line, field->name, (int32_t)field->number);
    } else {
        document_decimal(line, field->name, (float)field->number);
    }
}

static size_t write_object(char *out, log_level level, const char *message, const log_field *fields)
{
    document line;
    document_begin(&line, FORMAT_JSON, out);
    write_time(&line);
    document_text(&line, "level", log_level_names[level]);
    document_text(&line, "message", message);
    for (; fields && fields->name; fields++)
        write_member(&line, fields);
    return document_end(&line);
}

size_t log_line_json(char *out, log_level level, const char *message, const log_field *fields)
{
    const bool fits = write_object(NULL, level, message, fields) < LOG_LINE_BYTES;
    size_t size = write_object(out, level, message, fits ? fields : NULL);
    if (out[size - 1] != '\n') out[size++] = '\n';
    return size;
}

/* Quotes keep a client's text from passing for further fields. */
static char *write_value(char *out, const char *text)
{
    char cut[2 * MAX_TEXT_BYTES];
    char *end = cut;
    for (size_t i = 0; text[i] && i < MAX_TEXT_BYTES - 1; i++) {
        if (text[i] == '"' || text[i] == '\\') *end++ = '\\';
        *end++ = text[i];
    }
    *end = '\0';
    const char *quote = *cut && !strpbrk(cut, " \"") ? "" : "\"";
    return stpcpy(escape_for_terminal(cut, stpcpy(out, quote)), quote);
}

static char *write_pair(char *out, const log_field *field)
{
    out += snprintf(out, LABEL_BYTES, " %s=", field->name);
    if (field->text) return write_value(out, field->text);
    return out +
           snprintf(out, MAX_TEXT_BYTES, "%.*f", is_integer(field->number) ? 0 : 2, field->number);
}

size_t log_line_text(char *out, log_level level, const char *message, const log_field *fields)
{
    struct tm parts;
    const time_t now = time(NULL);
    char *end = out + strftime(out, LABEL_BYTES, "%T", localtime_r(&now, &parts));
    end += snprintf(end, LABEL_BYTES, " %-5s ", log_level_names[level]);
    end = escape_for_terminal(message, end);
    for (; fields && fields->name && end - out < LOG_LINE_BYTES - FIELD_BYTES; fields++)
        end = write_pair(end, fields);
    *end++ = '\n';
    return (size_t)(end - out);
}
