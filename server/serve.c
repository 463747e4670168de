/* A server's life, on the main thread: start, accept, watch for signals and faults, and drain. */
#include "server/commands.h"
#include "server/log.h"
#include "server/loop.h"
#include "server/sockets.h"

#include <malloc.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <unistd.h>

enum {
    BACKLOG = 65535, /* the kernel lowers it to net.core.somaxconn */
    WATCH_MILLISECONDS = 100,
    PAUSE_MILLISECONDS = 5,
    LEAST_OVERFLOW = 128,
    MOST_OVERFLOW = 32768,
    OWN_FILES = 64,
    FILES_A_LOOP = 6
};

/* Long enough for a probe or a scrape to see the fault. */
#define LEAST_DELAY_AFTER_FAULT SECOND

typedef struct lifecycle {
    service shared;
    int listener, signals;
    nanoseconds closing_time;
    bool signalled, faulted;
} lifecycle;

/* Threads inherit the mask, so the signals reach only the returned descriptor. */
static int catch_signals(void)
{
    sigset_t stopping;
    sigemptyset(&stopping);
    sigaddset(&stopping, SIGTERM);
    sigaddset(&stopping, SIGINT);
    (void)signal(SIGPIPE, SIG_IGN);
    pthread_sigmask(SIG_BLOCK, &stopping, NULL);
    return signalfd(-1, &stopping, SFD_CLOEXEC | SFD_NONBLOCK);
}

/* Left to itself, glibc lets each worker keep the largest buffers that a decoder has freed. */
static void bound_idle_heaps(void)
{
#ifdef M_MMAP_THRESHOLD
    (void)mallopt(M_MMAP_THRESHOLD, BUDGET_NOTICED_BYTES);
    (void)mallopt(M_TRIM_THRESHOLD, 2 * BUDGET_NOTICED_BYTES);
#endif
}

/* Returns how many files are left for the overflow. */
static int fit_file_limit(settings *chosen)
{
    const int spare =
        raise_file_limit() - OWN_FILES - SURPLUS_CONNECTIONS - FILES_A_LOOP * chosen->http_threads;
    if (chosen->max_connections > spare - LEAST_OVERFLOW) {
        chosen->max_connections = max_int(spare - LEAST_OVERFLOW, 1);
        LOG(LEVEL_WARN, "the limit on open files lowers --max-connections",
            LOG_NUMBER("max_connections", chosen->max_connections));
    }
    return clamp_int(spare - chosen->max_connections, LEAST_OVERFLOW, MOST_OVERFLOW);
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

static void announce(const lifecycle *self)
{
    const struct engine *engine = &self->shared.engine;
    const char *host = self->shared.settings.host;
    const int port = socket_port(self->listener);
    char url[320];
    (void)snprintf(url, sizeof url, strchr(host, ':') ? "http://[%s]:%d/" : "http://%s:%d/", host,
                   port);
    LOG(LEVEL_INFO, "listening", LOG_TEXT("url", url), LOG_NUMBER("port", port),
        LOG_TEXT("version", CORNERD_VERSION), LOG_TEXT("backend", engine_backend_name(engine)),
        LOG_TEXT("device", engine_device_name(engine)));
}

static status start_engine(service *shared, backend_opener *open_device, problem *why)
{
    struct engine *engine = &shared->engine;
    bound_idle_heaps();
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
    self->signals = catch_signals();
    if (self->signals < 0) return problem_set(why, STATUS_INTERNAL, "cannot catch signals: %m");
    if (given->api_key_file && access_load(&shared->access, given->api_key_file, why) != STATUS_OK)
        return why->code;
    self->listener = socket_bind(given->host, given->port, why);
    if (self->listener < 0 || start_engine(shared, open_device, why)) return why->code;
    shared->overflow =
        overflow_create(fit_file_limit(&shared->settings), shared->settings.client_timeout);
    if (!shared->overflow) return problem_set(why, STATUS_INTERNAL, "cannot watch sockets: %m");
    if (start_loops(shared, why) != STATUS_OK) return why->code;
    if (listen(self->listener, BACKLOG))
        return problem_set(why, STATUS_UNAVAILABLE, "cannot listen on port %d: %m", given->port);
    announce(self);
    return STATUS_OK;
}

static void begin_draining(lifecycle *self, nanoseconds delay)
{
    atomic_store(&self->shared.draining, true);
    self->closing_time = clock_earlier(self->closing_time, clock_now() + delay);
}

static void heed_signals(lifecycle *self)
{
    struct signalfd_siginfo caught;
    if (read(self->signals, &caught, sizeof caught) <= 0) return;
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

/* Sleeps until a signal, the timeout or, if it `accepts`, work for the listener. */
static void watch(lifecycle *self, bool accepts, int milliseconds)
{
    struct pollfd watched[] = {
        {.fd = self->signals, .events = POLLIN},
        {.fd = self->listener, .events = POLLIN},
        {.fd = overflow_descriptor(self->shared.overflow), .events = POLLIN}};
    (void)poll(watched, accepts ? ARRAY_LEN(watched) : 1, milliseconds);
    if (watched[0].revents) heed_signals(self);
    heed_fault(self);
}

/* Its last act is to accept, since closing the listener resets whatever is left in the backlog. */
static void accept_until_closing_time(lifecycle *self)
{
    bool had_room = true;
    for (bool last = false; !last;) {
        const int wait = min_int(clock_milliseconds_until(self->closing_time),
                                 had_room ? WATCH_MILLISECONDS : PAUSE_MILLISECONDS);
        watch(self, had_room, wait);
        last = clock_now() >= self->closing_time;
        had_room = listener_accept(&self->shared, self->listener);
    }
    close(self->listener);
    self->listener = -1;
}

static void finish_requests(lifecycle *self)
{
    const service *shared = &self->shared;
    for (int i = 0; i < shared->settings.http_threads; i++)
        loop_finish(shared->loops[i]);
    for (int i = 0; i < shared->settings.http_threads; i++)
        while (!loop_has_ended(shared->loops[i]))
            watch(self, false, PAUSE_MILLISECONDS);
}

static void dismantle(lifecycle *self)
{
    service *shared = &self->shared;
    for (int i = 0; shared->loops && i < shared->settings.http_threads; i++)
        loop_destroy(shared->loops[i]);
    free((void *)shared->loops);
    free(shared->counts);
    overflow_destroy(shared->overflow);
    if (self->listener >= 0) close(self->listener);
    if (self->signals >= 0) close(self->signals);
    if (engine_close(&shared->engine)) return;
    heed_fault(self);
    _exit(EXIT_FAILURE);
}

int command_serve(const settings *given, backend_opener *open_device)
{
    lifecycle self = {.listener = -1, .signals = -1, .closing_time = NEVER};
    problem why;
    const bool started = start(&self, given, open_device, &why) == STATUS_OK;
    if (started) {
        accept_until_closing_time(&self);
        finish_requests(&self);
    } else {
        LOG(LEVEL_ERROR, "cannot start", LOG_TEXT("detail", why.detail));
    }
    dismantle(&self);
    if (started) log_write(LEVEL_INFO, "stopped", NULL);
    return started ? EXIT_SUCCESS : EXIT_FAILURE;
}
