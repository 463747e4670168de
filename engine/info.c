#include "engine/info.h"

#include <stdlib.h>

static void spoil_if(json_t **container, bool failed)
{
    if (!failed) return;
    json_decref(*container);
    *container = NULL;
}

void info_add(json_t **object, const char *name, json_t *value)
{
    spoil_if(object, json_object_set_new(*object, name, value));
}

void info_append(json_t **list, json_t *value)
{
    spoil_if(list, json_array_append_new(*list, value));
}

json_t *info_number(double value)
{
    return value == floor(value) ? json_integer((json_int_t)value) : json_real(value);
}

void info_add_limits(json_t **info, const flag *table, const void *settings)
{
    for (const flag *entry = table; entry->name; entry++)
        spoil_if(info, json_object_set_new(json_object_get(*info, "limits"), entry->name,
                                           info_number(flag_value(entry, settings))));
}

/* A name that is not UTF-8 cannot be listed in JSON. */
static void add_camera(void *list, const char *name)
{
    json_error_t error;
    json_t *text = json_pack_ex(&error, 0, "s", name);
    if (text || json_error_code(&error) != json_error_invalid_utf8) info_append(list, text);
}

json_t *engine_info(const struct engine *engine)
{
    json_t *cameras = json_array();
    json_t *decoded = json_object();
    camera_cache_list(engine->cameras, add_camera, (void *)&cameras);
    const scheduler_counters *counters = scheduler_count(engine->scheduler);
    for (int path = 0; path < DECODE_PATH_COUNT; path++)
        info_add(&decoded, decode_path_name(path), info_number((double)counters->images[path]));

    /* clang-format off */
    json_t *info = json_pack("{ss ss ss si si s{} so so sI}",
        "version", CORNERD_VERSION,
        "backend", engine_backend_name(engine),
        "device", engine_device_name(engine),
        "threads", engine->settings.threads,
        "lanes", engine->device ? engine->device->lane_count : 0,
        "limits",
        "cameras", cameras,
        "images_decoded", decoded,
        "cpu_fallbacks", (json_int_t)counters->cpu_fallbacks);
    /* clang-format on */
    info_add_limits(&info, ENGINE_LIMITS, &engine->settings);
    return info;
}

/* json_dumps() returns broken JSON if its buffer fails to grow while it writes a key. */
char *info_to_text(json_t *info)
{
    const size_t style = JSON_INDENT(2) | JSON_REAL_PRECISION(15);
    const size_t size = json_dumpb(info, NULL, 0, style);
    char *text = size ? calloc(size + 2, 1) : NULL;
    const bool is_whole = text && json_dumpb(info, text, size, style) == size;
    json_decref(info);
    if (!is_whole) {
        free(text);
        return NULL;
    }
    text[size] = '\n';
    return text;
}
