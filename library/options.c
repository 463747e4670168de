/* Options as the user sets them. They stay text until it is known what they are for. */
#include "core/text.h"
#include "core/threads.h"
#include "library/library.h"

#include <stdlib.h>

const cornerd_options NO_OPTIONS = {0};

cornerd_options *cornerd_options_create(void)
{
    return calloc(1, sizeof(cornerd_options));
}

void cornerd_options_destroy(cornerd_options *settings)
{
    if (!settings) return;
    for (int i = 0; i < settings->value_count; i++)
        free((void *)settings->values[i].name.data);
    free(settings->values);
    free(settings->attached);
    free(settings);
}

static status check_value(const char *name, const char *value, problem *why)
{
    const flag *entry = engine_find_flag(name);
    if (!entry) return option_check((option_text){span_of(name), span_of(value)}, why);
    return flag_assign(entry, &(engine_settings){0}, flag_on_command_line(entry).text, value, why);
}

static void forget(cornerd_options *settings, const char *name)
{
    for (option_text *one = settings->values; one < settings->values + settings->value_count;
         one++) {
        if (!text_is(one->name, name)) continue;
        free((void *)one->name.data);
        memmove(one, one + 1,
                (size_t)(settings->values + --settings->value_count - one) * sizeof *one);
        return;
    }
}

static status set(cornerd_options *settings, const char *name, const char *value, problem *why)
{
    if (!settings || !name)
        return refuse_argument(settings ? "the option's name" : "`settings`", why);
    if (!value) {
        forget(settings, name);
        return STATUS_OK;
    }
    if (check_value(name, value, why)) return why->code;
    option_text *values =
        realloc(settings->values, (size_t)(settings->value_count + 1) * sizeof *values);
    if (values) settings->values = values;
    char *both = values ? malloc(strlen(name) + strlen(value) + 2) : NULL;
    if (!both) return refuse_for_memory(why);
    char *copied_value = stpcpy(both, name) + 1;
    stpcpy(copied_value, value);
    forget(settings, name);
    settings->values[settings->value_count++] = (option_text){span_of(both), span_of(copied_value)};
    return STATUS_OK;
}

cornerd_status cornerd_options_set(cornerd_options *settings, const char *name, const char *value,
                                   cornerd_error *error)
{
    problem why;
    const locale_t before = use_c_locale();
    why.code = set(settings, name, value, &why);
    uselocale(before);
    return report_problem(&why, 0, error);
}

static status attach(cornerd_options *settings, const char *name, cornerd_input input, problem *why)
{
    static const char *const names[] = {"mask",  "points", "guesses",  "right",
                                        "pairs", "camera", "left_map", "right_map"};
    if (!settings || !name)
        return refuse_argument(settings ? "the input's name" : "`settings`", why);
    size_t known = 0;
    while (known < ARRAY_LEN(names) && strcmp(name, names[known]) != 0)
        known++;
    if (known == ARRAY_LEN(names))
        return problem_set(why, STATUS_BAD_REQUEST,
                           "there is no part '%.*s' to attach; there are mask, points, guesses, "
                           "right, pairs, camera, "
                           "left_map and right_map",
                           QUOTED(span_of(name)));
    named_input *attached =
        realloc(settings->attached, (size_t)(settings->attached_count + 1) * sizeof *attached);
    if (!attached) return refuse_for_memory(why);
    attached[settings->attached_count++] = (named_input){names[known], input};
    settings->attached = attached;
    return STATUS_OK;
}

cornerd_status cornerd_options_attach(cornerd_options *settings, const char *name,
                                      cornerd_input input, cornerd_error *error)
{
    problem why;
    why.code = attach(settings, name, input, &why);
    return report_problem(&why, 0, error);
}

bool options_have(const cornerd_options *given, const char *name)
{
    for (int i = 0; i < given->value_count; i++)
        if (text_is(given->values[i].name, name)) return true;
    return false;
}

status read_call_options(options *out, call_kind kind, const cornerd_options *given, problem *why)
{
    if (options_read(out, kind, call_path(kind), given->values, given->value_count, why))
        return why->code;
    if (!options_have(given, "timeout_ms")) out->timeout_ms = 0;
    return STATUS_OK;
}

void cornerd_options_keep_on_device(cornerd_options *settings, bool keep)
{
    if (settings) settings->keeps_on_device = keep;
}
