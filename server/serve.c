/* A server's life, on the main thread: start, accept, watch for signals and faults, and drain. */
#include "server/commands.h"
#include "server/listener.h"
#include "server/log.h"
#include "server/loop.h"
#include "server/sockets.h"

#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <unistd.h>

#define WATCH_INTERVAL (100 * MILLISECOND)
#define DRAIN_CHECK_INTERVAL (5 * MILLISECOND)
/* Long enough for a probe or a scrape to see the fault. */
#define LEAST_DELAY_AFTER_FAULT SECOND
/* For the refusals that --drain-timeout causes to reach their clients. */
#define LAST_REPLIES_TIME (600 * MILLISECOND)

typedef struct lifecycle {
    service shared;
    listener entrance;
    int signals;
    nanoseconds closing_time;
    bool signalled, faulted;
} lifecycle;

/* Otherwise a socket would take the number of a closed standard error, and get the log. */
static void fill_standard_files(void)
{
    int fd = 0;
    while (fd >= 0 && fd <= STDERR_FILENO)
        fd = open("/dev/null", O_RDWR | O_CLOEXEC);
    if (fd >= 0) close(fd);
}

/* Threads inherit the mask, so the signals reach only the returned descriptor. */
static int catch_signals(void)
{
    sigset_t caught;
    sigemptyset(&caught);
    sigaddset(&caught, SIGTERM);
    sigaddset(&caught, SIGINT);
    sigaddset(&caught, SIGHUP);
    (void)signal(SIGPIPE, SIG_IGN);
    pthread_sigmask(SIG_BLOCK, &caught, NULL);
    return signalfd(-1, &caught, SFD_CLOEXEC | SFD_NONBLOCK);
}

static status start_loops(service *shared, problem *why)
{
    const int count = shared->settings.http_threads;
    shared->loops = (loop **)calloc((size_t)count, sizeof(loop *));
    shared->counts = calloc((size_t)count, sizeof(request_counts));
    if (!shared->loops || !shared->counts) return problem_set(why, STATUS_INTERNAL, "no memory");
    for (int i = 0; i < count; i++)
        if (loop_start(shared, &shared->counts[i], &shared->loops[i], why) != STATUS_OK)
            return why->code;
    return STATUS_OK;
}

static status load_tokens(service *shared, problem *why)
{
    const char *path = shared->settings.api_key_file;
    access_list *loaded = calloc(1, sizeof *loaded);
    if (!loaded) return problem_set(why, STATUS_INTERNAL, "no memory");
    if (path && access_load(loaded, path, why) != STATUS_OK) {
        free(loaded);
        return why->code;
    }
    loaded->replaced = atomic_load(&shared->access);
    atomic_store(&shared->access, loaded);
    return STATUS_OK;
}

static status start_engine(service *shared, backend_opener *open_device, problem *why)
{
    struct engine *engine = &shared->engine;
    budget_tune_heap();
    settings_complete(&shared->settings);
    if (engine_open(engine, &shared->settings.engine, open_device, why)) return why->code;
    settings_follow_engine(&shared->settings, engine);
    if (engine->why_no_gpu.code)
        LOG(LEVEL_INFO, "using the CPU back end", LOG_TEXT("reason", engine->why_no_gpu.detail));
    if (engine->why_not_pinned.code)
        LOG(LEVEL_WARN, "no memory is pinned, so copies to the GPU will be slower",
            LOG_TEXT("reason", engine->why_not_pinned.detail));
    return engine_warm_up(engine, why);
}

/* The port is claimed first, so that a clash shows at once, and opened only when all is warm. */
static status start(lifecycle *self, const settings *given, backend_opener *open_device,
                    problem *why)
{
    service *shared = &self->shared;
    shared->settings = *given;
    (void)raise_file_limit();
    self->signals = catch_signals();
    if (self->signals < 0) return problem_set(why, STATUS_INTERNAL, "cannot catch signals: %m");
    if (load_tokens(shared, why) || listener_bind(&self->entrance, why) ||
        start_engine(shared, open_device, why))
        return why->code;
    eviction_serve_budget(&shared->idle, shared->engine.memory);
    return start_loops(shared, why) ? why->code : listener_open(&self->entrance, why);
}

static void begin_draining(lifecycle *self, nanoseconds delay)
{
    atomic_store(&self->shared.draining, true);
    self->closing_time = clock_earlier(self->closing_time, clock_now() + delay);
}

/* A pipe cannot be read twice, and opening one could hold up this thread for ever. */
static void reload(service *shared)
{
    const char *path = shared->settings.api_key_file;
    struct stat file;
    problem why;
    if (!path || (!stat(path, &file) && !S_ISREG(file.st_mode)))
        log_write(LEVEL_INFO, "nothing to reload", NULL);
    else if (load_tokens(shared, &why) == STATUS_OK)
        LOG(LEVEL_INFO, "reloaded", LOG_NUMBER("tokens", atomic_load(&shared->access)->count));
    else
        LOG(LEVEL_ERROR, "cannot reload, so the old tokens stay", LOG_TEXT("detail", why.detail));
}

static void heed_signals(lifecycle *self)
{
    struct signalfd_siginfo caught;
    if (read(self->signals, &caught, sizeof caught) <= 0) return;
    if (caught.ssi_signo == SIGHUP) {
        reload(&self->shared);
        return;
    }
    /* Supervisors and make repeat SIGTERM, but a second Ctrl-C means now. */
    if (self->signalled && caught.ssi_signo == SIGINT) _exit(128 + SIGINT);
    if (self->signalled) return;
    self->signalled = true;
    const nanoseconds delay = self->shared.settings.drain_delay;
    begin_draining(self, delay);
    LOG(LEVEL_INFO, "draining", LOG_NUMBER("delay_seconds", (double)delay / (double)SECOND));
}

static void heed_fault(lifecycle *self)
{
    const problem *fault = scheduler_fault(self->shared.engine.scheduler);
    if (!fault || self->faulted) return;
    self->faulted = true;
    begin_draining(self, LEAST_DELAY_AFTER_FAULT);
    LOG(LEVEL_ERROR, "fault", LOG_TEXT("detail", fault->detail));
}

/* Sleeps until a signal, the timeout or, if it `accepts`, a new connection. */
static void watch(lifecycle *self, bool accepts, nanoseconds timeout)
{
    struct pollfd watched[] = {{.fd = self->signals, .events = POLLIN},
                               {.fd = self->entrance.sockets[LISTENER_TCP], .events = POLLIN},
                               {.fd = self->entrance.sockets[LISTENER_UNIX], .events = POLLIN}};
    const struct timespec longest = clock_timespec(timeout > 0 ? timeout : 0);
    (void)ppoll(watched, accepts ? ARRAY_LEN(watched) : 1, &longest, NULL);
    if (watched[0].revents) heed_signals(self);
    heed_fault(self);
}

/* Its last act is to accept, since closing the listener resets whatever is left in the backlog. */
static void accept_until_closing_time(lifecycle *self)
{
    nanoseconds pause = 0;
    for (bool last = false; !last;) {
        watch(self, !pause,
              clock_earlier(self->closing_time - clock_now(), pause ? pause : WATCH_INTERVAL));
        last = clock_now() >= self->closing_time;
        pause = listener_accept(&self->entrance);
    }
    listener_close(&self->entrance);
}

static bool has_drained(const lifecycle *self)
{
    const service *shared = &self->shared;
    bool have_ended = true;
    for (int i = 0; i < shared->settings.http_threads; i++)
        have_ended &= loop_try_join(shared->loops[i]);
    return have_ended && (self->faulted || !scheduler_measure(shared->engine.scheduler).jobs);
}

static bool drains_within(lifecycle *self, nanoseconds time)
{
    const nanoseconds deadline = clock_now() + time;
    while (!has_drained(self)) {
        if (clock_now() >= deadline) return false;
        watch(self, false, DRAIN_CHECK_INTERVAL);
    }
    return true;
}

/* Returns false if a connection or a job is left. */
static bool finish_requests(lifecycle *self)
{
    service *shared = &self->shared;
    for (int i = 0; i < shared->settings.http_threads; i++)
        loop_finish(shared->loops[i]);
    if (drains_within(self, shared->settings.drain_timeout)) return true;
    LOG(LEVEL_WARN, "--drain-timeout has passed", LOG_NUMBER("connections", loops_load(shared)));
    atomic_store(&shared->out_of_time, true);
    return drains_within(self, LAST_REPLIES_TIME);
}

/* Returns false if the device has failed, which leaves the engine open. */
static bool dismantle(lifecycle *self)
{
    service *shared = &self->shared;
    for (int i = 0; shared->loops && i < shared->settings.http_threads; i++)
        loop_destroy(shared->loops[i]);
    free((void *)shared->loops);
    free(shared->counts);
    for (access_list *tokens = atomic_load(&shared->access); tokens;) {
        access_list *older = tokens->replaced;
        free(tokens);
        tokens = older;
    }
    listener_close(&self->entrance);
    if (self->signals >= 0) close(self->signals);
    return engine_close(&shared->engine);
}

int command_serve(const settings *given, backend_opener *open_device)
{
    fill_standard_files();
    if (!log_start((log_level)given->log_level, (log_format)given->log_format)) {
        (void)fputs("cornerd: cannot start a thread\n", stderr);
        return EXIT_FAILURE;
    }
    lifecycle self = {
        .shared.idle.lock = PTHREAD_MUTEX_INITIALIZER, .signals = -1, .closing_time = NEVER};
    self.entrance = listener_begin(&self.shared);
    problem why;
    const bool started = start(&self, given, open_device, &why) == STATUS_OK;
    if (started)
        accept_until_closing_time(&self);
    else
        LOG(LEVEL_ERROR, "cannot start", LOG_TEXT("detail", why.detail));
    const bool is_dismantled = (!started || finish_requests(&self)) && dismantle(&self);
    if (!is_dismantled) heed_fault(&self);
    const bool succeeded = started && !self.faulted;
    if (succeeded) log_write(LEVEL_INFO, "stopped", NULL);
    log_flush();
    const int result = succeeded ? EXIT_SUCCESS : EXIT_FAILURE;
    if (!is_dismantled) _exit(result); /* threads still run, which exit handlers would upset */
    return result;
}
