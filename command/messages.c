#include "command/messages.h"

#include "command/terminal.h"
#include "core/text.h"

#include <pthread.h>
#include <stdlib.h>

enum {
    MOST_WARNING_TYPES = 16,
    MOST_SHOWN_OF_A_TYPE = 3
};

static pthread_mutex_t tallying = PTHREAD_MUTEX_INITIALIZER;
static struct warning_tally {
    char type[32];
    message first;
    int count;
} tallies[MOST_WARNING_TYPES];

/* At each word, the first that fits is taken. */
static const char *const PHRASES[][2] = {
    {"send it as 'camera' parts, or name it with camera=NAME", "give --camera FILE"},
    {"send a 'camera' part, or name one with camera=NAME", "give --camera FILE"},
    {"send the calibration as a camera part", "give --camera FILE"},
    {"as 'camera' parts or camera=NAME", "with --camera"},
    {"one 'camera' part", "one --camera"},
    {"a 'camera' part", "--camera"},
    {"a 'camera'", "--camera"},
    {"'camera' parts", "calibrations"},
    {"a 'pairs' part", "--pairs"},
    {"'left_map' and 'right_map'", "--left-map and --right-map"},
    {"left_map and right_map", "--left-map and --right-map"},
    {"'left' and 'right'", "two files"},
    {"a 'right' frame", "a right frame"},
    {"'guesses' say where 'points'", "--guesses say where --points"},
    {"as 'points'", "as --points"},
    {"other requests fill the server's memory budget; retry shortly",
     "there is too little memory for this; raise --host-memory"},
    {"more than an idle server can lend it; send less at once, or raise", "so raise"},
    {"this request", "this"},
    {"the request has", "there are"},
    {"the request", "it"},
    {"for requests", "for the work"},
    {"the server cannot", "cannot"},
    {"the server fetches", "cornerd fetches"},
    {"a whole reply", "a whole result"},
    {"whole reply", "whole result"},
    {"in the order sent", "in their order"},
    {"/v1/features", "cornerd detect"},
    {"/v1/", "cornerd "},
    {"send ", "give "},
};

/* A remedy that mentions one of these is of no use here. */
static const char *const SERVER_TERMS[] = {"curl", "HTTP", "--data-binary", "/v1/info",
                                           "has restarted"};

static size_t useful_length(const char *detail)
{
    const char *remedies = strstr(detail, "; ");
    const char *end = detail + strlen(detail);
    for (size_t i = 0; remedies && i < ARRAY_LEN(SERVER_TERMS); i++) {
        const char *term = strstr(remedies, SERVER_TERMS[i]);
        if (!term || term >= end) continue;
        for (end = term; strncmp(end, "; ", 2) != 0;)
            end--;
    }
    return (size_t)(end - detail);
}

static const input_file *find_role(const input_file *files, int count, span role)
{
    for (int i = 0; i < count; i++)
        if (text_is(role, files[i].role)) return &files[i];
    return NULL;
}

/* If `*text` begins as in "part 'mask'", this takes that from it and returns the file. */
static const input_file *take_part(const arguments *given, const work_item *item, span *text)
{
    if (!text_starts_with(*text, "part '")) return NULL;
    span rest = span_after(*text, strlen("part '"));
    const span role = text_take(&rest, '\'');
    const input_file *file = item ? find_role(item->files, item->file_count, role) : NULL;
    if (!file) file = find_role(given->attached, given->attached_count, role);
    if (file) *text = rest;
    return file;
}

/* Likewise for "camera part 1" and for the "image 0" of "image 0 has". */
static const input_file *take_numbered(const arguments *given, const work_item *item, span *text)
{
    const bool is_camera = text_starts_with(*text, "camera part ");
    if (!is_camera && !(item && text_starts_with(*text, "image "))) return NULL;
    const char *digits = (const char *)text->data + strlen(is_camera ? "camera part " : "image ");
    char *end = NULL;
    long position = strtol(digits, &end, 10) - is_camera;
    if (end == digits || (!is_camera && strncmp(end, " has ", strlen(" has ")) != 0)) return NULL;
    const input_file *files = is_camera ? given->attached : item->files;
    for (int i = 0; i < (is_camera ? given->attached_count : item->image_count); i++) {
        if ((is_camera && strcmp(files[i].role, "camera") != 0) || position--) continue;
        *text = span_after(*text, (size_t)(end - (const char *)text->data));
        return &files[i];
    }
    return NULL;
}

static const char *take_phrase(span *text)
{
    for (size_t i = 0; i < ARRAY_LEN(PHRASES); i++) {
        if (!text_starts_with(*text, PHRASES[i][0])) continue;
        *text = span_after(*text, strlen(PHRASES[i][0]));
        return PHRASES[i][1];
    }
    return NULL;
}

static void append(message *out, span text)
{
    const size_t used = strlen(out->text);
    (void)snprintf(out->text + used, sizeof out->text - used, "%.*s", (int)text.size,
                   (const char *)text.data);
}

static void append_reworded(const arguments *given, const work_item *item, const char *detail,
                            message *out)
{
    for (span rest = {(const uint8_t *)detail, useful_length(detail)}; rest.size;) {
        const input_file *file = take_part(given, item, &rest);
        if (!file) file = take_numbered(given, item, &rest);
        const char *other = file ? input_label(file) : take_phrase(&rest);
        if (other) {
            append(out, span_of(other));
            continue;
        }
        const uint8_t *space = memchr(rest.data, ' ', rest.size);
        const span word = {rest.data, space ? (size_t)(space - rest.data) + 1 : rest.size};
        append(out, word);
        rest = span_after(rest, word.size);
    }
}

static const input_file *blamed_file(const arguments *given, const work_item *item,
                                     const char *detail)
{
    span text = span_of(detail);
    return take_part(given, item, &text);
}

/* Says whose message it is, unless the detail does. */
static void begin_message(const arguments *given, const work_item *item, const char *detail,
                          message *out)
{
    out->text[0] = '\0';
    if (!item || item->image_count > 2 || blamed_file(given, item, detail)) return;
    for (int i = 0; i < item->image_count; i++) {
        append(out, span_of(input_label(&item->files[i])));
        append(out, span_of(i + 1 < item->image_count ? " and " : ": "));
    }
}

bool fails_every_item(const arguments *given, const work_item *item, const problem *why)
{
    const input_file *blamed = blamed_file(given, item, why->detail);
    if (blamed) return !find_role(item->files, item->file_count, span_of(blamed->role));
    return why->code == STATUS_BAD_REQUEST || why->code == STATUS_NOT_FOUND ||
           why->code == STATUS_UNAVAILABLE;
}

void word_problem(const arguments *given, const work_item *item, const problem *why, message *out)
{
    out->text[0] = '\0';
    if (why->code == STATUS_UNREADABLE) { /* which names its path */
        append(out, span_of(why->detail));
        return;
    }
    if (item && !fails_every_item(given, item, why)) begin_message(given, item, why->detail, out);
    append_reworded(given, item, why->detail, out);
}

void show_problem(const arguments *given, const work_item *item, const problem *why)
{
    message worded;
    word_problem(given, item, why, &worded);
    terminal_say("%s", worded.text);
}

/* Returns whether to show it. A repeat, as of a mask that all items share, does not count. */
static bool count_warning(const char *type, const message *worded)
{
    pthread_mutex_lock(&tallying);
    struct warning_tally *own = tallies;
    while (own < &tallies[MOST_WARNING_TYPES - 1] && own->count && strcmp(own->type, type) != 0)
        own++;
    const bool is_repeat = own->count && !strcmp(own->first.text, worded->text);
    if (!own->count) {
        (void)snprintf(own->type, sizeof own->type, "%s", type);
        own->first = *worded;
    }
    const bool is_shown = !is_repeat && ++own->count <= MOST_SHOWN_OF_A_TYPE;
    pthread_mutex_unlock(&tallying);
    return is_shown;
}

void show_warnings(const arguments *given, const work_item *item, const warning *list)
{
    for (; list; list = list->next) {
        message worded;
        begin_message(given, item, list->detail, &worded);
        append_reworded(given, item, list->detail, &worded);
        if (count_warning(list->type, &worded))
            terminal_say("warning: %s: %s", list->type, worded.text);
    }
}

void show_hidden_warnings(const char *unit)
{
    for (const struct warning_tally *one = tallies; one < tallies + MOST_WARNING_TYPES; one++)
        if (one->count > MOST_SHOWN_OF_A_TYPE)
            terminal_say("warning: %s: likewise for %d more of the %s", one->type,
                         one->count - MOST_SHOWN_OF_A_TYPE, unit);
}
