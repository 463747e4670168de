#include "api/form.h"

#include "core/text.h"

const span *form_find(const form *parts, const char *name)
{
    for (int i = 0; i < parts->count; i++)
        if (text_is(parts->parts[i].name, name)) return &parts->parts[i].content;
    return NULL;
}

int form_count(const form *parts, const char *name)
{
    int count = 0;
    for (int i = 0; i < parts->count; i++)
        count += text_is(parts->parts[i].name, name);
    return count;
}

static status check_part(const form *earlier, const form_rules *rules, span name, problem *why)
{
    for (int i = 0; i < MAX_PART_KINDS && rules->kinds[i].name; i++) {
        const part_rule *rule = &rules->kinds[i];
        if (!text_is(name, rule->name)) continue;
        if (rule->repeats || !form_find(earlier, rule->name)) return STATUS_OK;
        return problem_set(why, STATUS_BAD_REQUEST, "part '%s' is given twice; send %s", rule->name,
                           rules->usage);
    }
    return problem_set(
        why, STATUS_BAD_REQUEST,
        "there is no part '%.*s' on this route; send %s; settings go in the query string",
        QUOTED(name), rules->usage);
}

status form_read(form *out, const form_rules *rules, multipart_reader reader, span body,
                 problem *why)
{
    if (multipart_open(&reader, body, why)) return why->code;
    while (!reader.finished) {
        out->overflowed = out->count == out->capacity;
        if (out->overflowed) return STATUS_OK;
        form_part *part = &out->parts[out->count];
        if (multipart_next(&reader, part, why) || check_part(out, rules, part->name, why))
            return why->code;
        out->count++;
    }
    for (int i = 0; i < MAX_PART_KINDS; i++)
        if (rules->kinds[i].required && !form_find(out, rules->kinds[i].name))
            return problem_set(why, STATUS_BAD_REQUEST, "part '%s' is missing; send %s",
                               rules->kinds[i].name, rules->usage);
    return STATUS_OK;
}
