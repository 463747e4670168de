#include "server/log.h"

#include "formats/document.h"

#include <stdio.h>
#include <time.h>

enum {
    LINE_BYTES = 16 << 10,
    MAX_TEXT_BYTES = 512
};

const char *const log_level_names[] = {"error", "warn", "info", "debug", NULL};

static log_level threshold = LEVEL_INFO;

void log_set_level(log_level most_detailed)
{
    threshold = most_detailed;
}

bool log_enabled(log_level level)
{
    return level <= threshold;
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

static void write_field(document *line, const log_field *field)
{
    if (field->text) {
        char cut[MAX_TEXT_BYTES];
        (void)snprintf(cut, sizeof cut, "%s", field->text);
        document_text(line, field->name, cut);
    } else if (fabs(field->number) <= INT32_MAX && field->number == floor(field->number)) {
        document_integer(line, field->name, (int32_t)field->number);
    } else {
        document_decimal(line, field->name, (float)field->number);
    }
}

static size_t compose(char *buffer, log_level level, const char *message, const log_field *fields)
{
    document line;
    document_begin(&line, FORMAT_JSON, buffer);
    write_time(&line);
    document_text(&line, "level", log_level_names[level]);
    document_text(&line, "message", message);
    for (; fields && fields->name; fields++)
        write_field(&line, fields);
    return document_end(&line);
}

void log_write(log_level level, const char *message, const log_field *fields)
{
    if (!log_enabled(level)) return;
    char line[LINE_BYTES];
    const bool fits = compose(NULL, level, message, fields) < sizeof line;
    size_t size = compose(line, level, message, fits ? fields : NULL);
    if (line[size - 1] != '\n') line[size++] = '\n';
    (void)fwrite(line, 1, size, stderr);
}
