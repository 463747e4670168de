/* Opening and closing an engine in the user's process. */
#include "core/text.h"
#include "core/threads.h"
#include "engine/info.h"
#include "library/library.h"

#include <stdlib.h>
#include <unistd.h>

enum {
    /* Enough calls to keep each thread busy. More would only hold memory, and leave the cache. */
    CALLS_FOR_EACH_WORKER = 4,
    BATCHES_FOR_EACH_LANE = 2
};

const char *cornerd_version(void)
{
    return CORNERD_VERSION;
}

static status read_settings(const cornerd_options *given, engine_settings *out, problem *why)
{
    *out = engine_default_settings();
    if (given && given->attached_count)
        return problem_set(why, STATUS_BAD_REQUEST,
                           "an engine takes no '%s' part; attach it to the options of a call",
                           given->attached[0].name);
    for (int i = 0; given && i < given->value_count; i++) {
        const option_text *one = &given->values[i];
        const flag *entry = engine_find_flag((const char *)one->name.data);
        if (!entry)
            return problem_set(why, STATUS_BAD_REQUEST,
                               "an engine has no option '%.*s'; it takes the server's flags that "
                               "are not about HTTP, spelled as in host_memory",
                               QUOTED(one->name));
        if (flag_assign(entry, out, flag_on_command_line(entry).text, (const char *)one->value.data,
                        why))
            return why->code;
    }
    return STATUS_OK;
}

static int widest_window(const struct engine *core)
{
    const engine_settings *settings = &core->settings;
    const int lanes = core->device ? core->device->lane_count : 0;
    return min_int(settings->max_requests, CALLS_FOR_EACH_WORKER * settings->threads +
                                               BATCHES_FOR_EACH_LANE * lanes * settings->max_batch);
}

status library_engine_create(const engine_settings *settings, cornerd_engine **out, problem *why)
{
    cornerd_engine *self = *out = malloc(sizeof *self);
    if (!self) return refuse_for_memory(why);
    *self = (cornerd_engine){.process = getpid(), .lock = PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP};
    TAILQ_INIT(&self->backlog);
    if (engine_open(&self->core, settings, gpu_open, why)) return why->code;
    self->core.settings.cameras = NULL; /* the user's text, of which the cache has a copy */
    self->window = self->widest_window = widest_window(&self->core);
    return STATUS_OK;
}

static status open_engine(const cornerd_options *given, cornerd_engine **out, problem *why)
{
    if (!out) return refuse_argument("`out`", why);
    *out = NULL;
    engine_settings settings;
    cornerd_engine *self = NULL;
    if (read_settings(given, &settings, why) || library_engine_create(&settings, &self, why) ||
        (self && self->core.device && engine_warm_up(&self->core, why))) {
        if (self) cornerd_engine_close(self);
        return why->code;
    }
    *out = self;
    return STATUS_OK;
}

cornerd_status cornerd_engine_open(const cornerd_options *settings, cornerd_engine **out,
                                   cornerd_error *error)
{
    problem why;
    const locale_t before = use_c_locale();
    const sigset_t signals = block_signals(); /* CUDA's driver starts threads of its own */
    why.code = open_engine(settings, out, &why);
    pthread_sigmask(SIG_SETMASK, &signals, NULL);
    uselocale(before);
    return report_problem(&why, 0, error);
}

status check_engine(const cornerd_engine *engine, problem *why)
{
    if (!engine) return refuse_argument("`engine`", why);
    if (engine->process == getpid()) return STATUS_OK;
    return problem_set(why, STATUS_UNAVAILABLE,
                       "this engine's threads stayed behind when the process forked; open an "
                       "engine in the child, or start the child by spawn");
}

void cornerd_engine_close(cornerd_engine *engine)
{
    problem why;
    /* An engine whose GPU has failed stays in memory, since its threads may still use it. */
    if (check_engine(engine, &why) || !engine_close(&engine->core)) return;
    pthread_mutex_destroy(&engine->lock);
    free(engine);
}

const char *cornerd_engine_backend(const cornerd_engine *engine)
{
    return engine ? engine_backend_name(&engine->core) : NULL;
}

char *cornerd_engine_info(cornerd_engine *engine)
{
    if (!engine) return NULL;
    const locale_t before = use_c_locale();
    char *text = info_to_text(engine_info(&engine->core));
    uselocale(before);
    return text;
}
