#include "command/arguments.h"

#include "command/arena.h"
#include "command/folders.h"
#include "core/text.h"

#include <stdlib.h>

void arguments_add_parameter(arguments *self, const char *name, const char *value)
{
    self->parameters = arena_grow(self->parameters, self->parameter_count, sizeof(option_text));
    self->parameters[self->parameter_count++] = (option_text){span_of(name), span_of(value)};
}

const char *arguments_parameter(const arguments *self, const char *name)
{
    for (int i = 0; i < self->parameter_count; i++)
        if (text_is(self->parameters[i].name, name))
            return (const char *)self->parameters[i].value.data;
    return NULL;
}

input_file *arguments_attachment(const arguments *self, const char *role)
{
    for (int i = 0; i < self->attached_count; i++)
        if (!strcmp(self->attached[i].role, role)) return &self->attached[i];
    return NULL;
}

static status refuse_repeat(span name, problem *why)
{
    return problem_set(why, STATUS_BAD_REQUEST, "%.*s is given twice; give it once", QUOTED(name));
}

static status attach(arguments *self, const attachment_kind *kind, span spelled, const char *path,
                     problem *why)
{
    if (!kind->repeats && arguments_attachment(self, kind->name))
        return refuse_repeat(spelled, why);
    if (!*path) return problem_set(why, STATUS_BAD_REQUEST, "%.*s names no file", QUOTED(spelled));
    input_file added = {.role = kind->name, .path = path};
    if (path[0] == '[' && !path_exists(path)) { /* a short list, typed in place of its file */
        added.content = span_of(path);
        added.path = arena_printf("%.*s", QUOTED(spelled));
    }
    self->attached = arena_grow(self->attached, self->attached_count, sizeof added);
    self->attached[self->attached_count++] = added;
    return STATUS_OK;
}

static span name_in(const char *word)
{
    return (span){(const uint8_t *)word, strcspn(word, "=")};
}

static bool is_output_flag(span name)
{
    return text_is(name, "-o") || text_is(name, "--output") || text_is(name, "--draw");
}

static const attachment_kind *attachment_of_flag(span name)
{
    return text_starts_with(name, "--") ? attachment_named(NULL, span_after(name, 2)) : NULL;
}

static bool reads_as_parameter(const arguments *self, const char *word)
{
    return self->command && strchr(word, '=') && option_find(name_in(word), self->command->kind);
}

static status refuse_parameter_as_flag(const arguments *self, span spelled, problem *why)
{
    if (!self->command || !text_starts_with(spelled, "--")) return STATUS_OK;
    char *name = arena_printf("%.*s", QUOTED(span_after(spelled, 2)));
    for (char *dash = name; (dash = strchr(dash, '-'));)
        *dash = '_';
    if (engine_find_flag(name) || !option_find(span_of(name), self->command->kind))
        return STATUS_OK;
    return problem_set(why, STATUS_BAD_REQUEST, "%.*s is a parameter and not a flag; give %s=VALUE",
                       QUOTED(spelled), name);
}

/* Reads "--name=value" or "--name value", and leaves `*index` on its last word. */
static status read_flag(arguments *self, char **words, int count, int *index, problem *why)
{
    const char *word = words[*index];
    const span name = name_in(word);
    if (!word[name.size] && ++*index == count)
        return problem_set(why, STATUS_BAD_REQUEST, "%s needs a value", word);
    const char *value = word[name.size] ? word + name.size + 1 : words[*index];
    if (!is_output_flag(name)) return attach(self, attachment_of_flag(name), name, value, why);
    const char **path = text_is(name, "--draw") ? &self->drawing : &self->output;
    if (*path) return refuse_repeat(name, why);
    if (!*value || !strncmp(value, "--", 2) || reads_as_parameter(self, value))
        return problem_set(why, STATUS_BAD_REQUEST, "%.*s needs a file or a folder", QUOTED(name));
    *path = value;
    return STATUS_OK;
}

status arguments_take_flags(arguments *out, char **words, int *count, problem *why)
{
    /* NOLINTNEXTLINE(concurrency-mt-unsafe): no thread yet */
    const char *variable = getenv("CORNERD_HOST_MEMORY");
    out->sets_host_memory = variable && *variable;
    int left = 0;
    bool flags_ended = false;
    for (int i = 0; i < *count; i++) {
        const span name = name_in(words[i]);
        const bool is_quiet = !strcmp(words[i], "-q") || !strcmp(words[i], "--quiet");
        flags_ended |= !strcmp(words[i], "--");
        out->sets_host_memory |= !flags_ended && text_is(name, "--host-memory");
        if (flags_ended || !(is_quiet || is_output_flag(name) || attachment_of_flag(name))) {
            if (!flags_ended && refuse_parameter_as_flag(out, name, why)) return why->code;
            words[left++] = words[i];
            continue;
        }
        if (!out->first_flag) out->first_flag = arena_printf("%.*s", QUOTED(name));
        out->is_quiet |= is_quiet;
        if (!is_quiet && read_flag(out, words, *count, &i, why)) return why->code;
    }
    *count = left;
    return STATUS_OK;
}

static status check_flags(const arguments *self, problem *why)
{
    const subcommand *command = self->command;
    const char *foreign = self->drawing && !command->drawn ? "draw" : NULL;
    for (int i = 0; i < self->attached_count; i++)
        if (!attachment_named(command, span_of(self->attached[i].role)))
            foreign = self->attached[i].role;
    if (!foreign) return STATUS_OK;
    problem_set(why, STATUS_BAD_REQUEST, "%s has no flag %s", command->name,
                flag_on_command_line(&(flag){.name = foreign}).text);
    if (!strcmp(foreign, "draw")) return problem_append(why, "; cornerd match draws one pair");
    if (!strcmp(foreign, "mask") && command->kind != CALL_DISPARITY)
        return problem_append(why, "; store features with cornerd detect --mask, and match those");
    return why->code;
}

/* A file may have an equals sign in its name. */
static bool is_parameter(const arguments *self, const char *word)
{
    const span name = name_in(word);
    if (!word[name.size] || memchr(word, '/', name.size)) return false;
    return !path_exists(word) || (self->operand_count && option_find(name, self->command->kind));
}

/* With --cameras, camera=NAME is one of those, unless only a file elsewhere has that name. */
static bool names_kept_camera(const arguments *self, span name, const char *value)
{
    const char *folder = self->engine.cameras;
    return text_is(name, "camera") && folder &&
           (path_exists(path_join(folder, value)) || !path_exists(value));
}

static status read_parameter(arguments *self, const char *word, problem *why)
{
    const span name = name_in(word);
    const char *value = word + name.size + 1;
    const attachment_kind *kind = attachment_named(self->command, name);
    if (kind && !names_kept_camera(self, name, value)) return attach(self, kind, name, value, why);
    arguments_add_parameter(self, arena_printf("%.*s", (int)name.size, word), value);
    return STATUS_OK;
}

status arguments_read_words(arguments *self, char **words, int count, problem *why)
{
    if (check_flags(self, why)) return why->code;
    self->operands = arena_array((size_t)count, sizeof(char *));
    for (int i = 0; i < count; i++) {
        if (!is_parameter(self, words[i]))
            self->operands[self->operand_count++] = words[i];
        else if (read_parameter(self, words[i], why))
            return why->code;
    }
    return STATUS_OK;
}
