/* The tables of options and detectors as JSON, for the playground and for other clients. */
#include "api/api.h"
#include "core/text.h"
#include "engine/info.h"

#include <stdlib.h>

static const char *type_name(option_type type)
{
    switch (type) {
    case OPTION_INTEGER:
        return "integer";
    case OPTION_DOUBLE:
    case OPTION_FLOAT:
        return "number";
    case OPTION_BOOLEAN:
        return "boolean";
    case OPTION_CHOICE:
    case OPTION_SWITCH:
    case OPTION_LISTED_INTEGER:
        return "choice";
    case OPTION_NAME:
    case OPTION_GRID:
    case OPTION_TILES:
    case OPTION_RANGE:
    case OPTION_ROI:
        break;
    }
    return "text";
}

static bool has_range(const option_rule *rule)
{
    return rule->type == OPTION_INTEGER || rule->type == OPTION_DOUBLE ||
           rule->type == OPTION_FLOAT;
}

static json_t *typed_value(const option_rule *rule, const char *text)
{
    if (rule->type == OPTION_BOOLEAN) return json_boolean(!strcmp(text, "true"));
    const bool is_number = has_range(rule) || rule->type == OPTION_LISTED_INTEGER;
    return is_number ? info_number(strtod(text, NULL)) : json_string(text);
}

static json_t *list_rule(const option_rule *rule)
{
    json_t *entry = json_pack("{ss}", "type", type_name(rule->type));
    if (has_range(rule)) {
        const bool above_zero = rule->low == ABOVE_ZERO;
        info_add(&entry, above_zero ? "exclusiveMinimum" : "minimum",
                 info_number(above_zero ? 0 : rule->low));
        info_add(&entry, "maximum", info_number(rule->high));
    }
    if (option_choice(rule, 0) && rule->type != OPTION_BOOLEAN) {
        json_t *choices = json_array();
        for (int i = 0; option_choice(rule, i); i++)
            info_append(&choices, typed_value(rule, option_choice(rule, i)));
        info_add(&entry, "choices", choices);
    }
    if (rule->initial) info_add(&entry, "default", typed_value(rule, rule->initial));
    return entry;
}

static json_t *list_route(call_kind kind)
{
    json_t *route = json_object();
    for (const option_rule *rule = OPTION_RULES; rule->name; rule++)
        if (option_applies(rule, kind)) info_add(&route, rule->name, list_rule(rule));
    return route;
}

static json_t *list_detector(const detector_traits *detector)
{
    json_t *defaults = json_object();
    json_t *uses = json_array();
    json_t *ignores = json_array();
    for (int i = 0; i < MAX_DETECTOR_OPTIONS; i++) {
        const char *name = detector->defaults[i].name;
        if (name)
            info_add(&defaults, name,
                     typed_value(option_find(span_of(name), CALL_FEATURES),
                                 detector->defaults[i].value));
        if (detector->uses[i]) info_append(&uses, json_string(detector->uses[i]));
        if (detector->ignores[i]) info_append(&ignores, json_string(detector->ignores[i]));
    }
    return json_pack("{so so so}", "defaults", defaults, "uses", uses, "ignores", ignores);
}

char *api_list_options(void)
{
    json_t *routes = json_object();
    json_t *detectors = json_object();
    for (call_kind kind = 0; kind < CALL_KIND_COUNT; kind++)
        info_add(&routes, strrchr(call_path(kind), '/') + 1, list_route(kind));
    for (int i = 0; i < DETECTOR_COUNT; i++)
        info_add(&detectors, DETECTORS[i].name, list_detector(&DETECTORS[i]));
    return info_to_text(json_pack("{so so}", "routes", routes, "detectors", detectors));
}
