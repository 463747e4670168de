#include "command/run.h"

#include "command/decode_ahead.h"
#include "command/messages.h"
#include "command/terminal.h"
#include "core/threads.h"
#include "library/library.h"
#include "server/commands.h"

#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

#define REDRAW_INTERVAL (100 * MILLISECOND)

enum {
    ITEMS_FOR_EACH_WORKER = 2,
    FILES_FOR_EACH_ITEM = 3, /* open at once, with a share of the engine's own */
    OVERLOADS_BEFORE_RUNNING_ALONE = 2
};

/* Only one thread returns from this, and it must then end the program. */
static void abandon_work(void)
{
    outputs_abandon();
    progress_end();
}

/* So that the shell sees why the program ended. */
static _Noreturn void die_of(int number)
{
    abandon_work();
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, number);
    pthread_sigmask(SIG_UNBLOCK, &only, NULL);
    (void)raise(number);
    _exit(EXIT_FAILURE); /* the signal is ignored, or this is a container's first process */
}

static int exit_status_of(const problem *why)
{
    return why->code == STATUS_BAD_REQUEST ? EXIT_USAGE : EXIT_FAILURE;
}

static _Noreturn void give_up(const run *self, const work_item *item, const problem *why)
{
    if (why->code == STATUS_CANCELLED) die_of(SIGPIPE);
    abandon_work();
    show_problem(&self->work->given, item, why);
    _exit(exit_status_of(why));
}

static void *watch(void *signals)
{
    const struct timespec interval = clock_timespec(REDRAW_INTERVAL);
    for (;;) {
        const int number = sigtimedwait(signals, NULL, &interval);
        if (number > 0) die_of(number);
        progress_redraw();
    }
    return NULL;
}

/* One thread takes the signals that end the program, so that it can tidy up first. A failed write
 * then has an errno in place of its signal. */
static void start_watching(void)
{
    static sigset_t watched;
    static const int endings[] = {SIGINT, SIGTERM, SIGHUP};
    sigemptyset(&watched);
    for (size_t i = 0; i < ARRAY_LEN(endings); i++) {
        struct sigaction inherited;
        if (!sigaction(endings[i], NULL, &inherited) && inherited.sa_handler != SIG_IGN)
            sigaddset(&watched, endings[i]);
    }
    pthread_t watcher;
    if (!thread_start(&watcher, "watcher", watch, &watched)) return;
    pthread_detach(watcher);
    sigset_t blocked = watched;
    sigaddset(&blocked, SIGPIPE);
    sigaddset(&blocked, SIGXFSZ);
    pthread_sigmask(SIG_BLOCK, &blocked, NULL);
}

void run_write_file(run *self, const char *path, span content)
{
    output_file file;
    problem why;
    if (output_open(&file, path, &why) || output_write(&file, content, &why) ||
        output_close(&file, &why))
        give_up(self, NULL, &why);
}

void run_note_failure(run *self, const work_item *item, const problem *why)
{
    const arguments *given = &self->work->given;
    const bool is_alone = !self->work->is_many && item == self->work->items;
    if (is_alone || fails_every_item(given, item, why)) give_up(self, item, why);
    show_problem(given, item, why);
    atomic_fetch_add(&self->failures, 1);
}

void run_end_item(run *self, int index, const problem *failure, span line)
{
    const work_item *item = &self->work->items[index];
    if (failure) run_note_failure(self, item, failure);
    if (!self->work->lines_path) return;
    if (failure) {
        free((void *)line.data);
        line = make_failure_line(self, item, failure);
    }
    problem why;
    if (line.data ? ordered_lines_put(&self->lines, index, line, &why) : refuse_for_memory(&why))
        give_up(self, NULL, &why);
}

/* An attempt that runs alone counts as a full window. */
static void begin_attempt(run *self, int weight)
{
    const bool is_alone = weight > 1;
    pthread_mutex_lock(&self->lock);
    self->waiting_to_be_alone += is_alone;
    while (is_alone ? self->attempts : self->waiting_to_be_alone || self->attempts >= self->window)
        pthread_cond_wait(&self->has_room, &self->lock);
    self->waiting_to_be_alone -= is_alone;
    self->attempts += weight;
    pthread_mutex_unlock(&self->lock);
}

static void end_attempt(run *self, int weight, bool was_overloaded)
{
    pthread_mutex_lock(&self->lock);
    self->attempts -= weight;
    self->window = was_overloaded ? max_int(self->attempts / 2, 1)
                                  : min_int(self->window + 1, MAX_ITEMS_IN_FLIGHT);
    /* Waking hundreds of threads for two places would take the cores from the work. */
    if (!self->attempts) {
        pthread_cond_broadcast(&self->has_room);
    } else if (!self->waiting_to_be_alone) {
        pthread_cond_signal(&self->has_room);
        pthread_cond_signal(&self->has_room);
    }
    pthread_mutex_unlock(&self->lock);
}

status run_attempt(run *self, attempt *try_once, void *context, problem *why)
{
    for (int overloads = 0;; overloads++) {
        const bool is_alone = overloads == OVERLOADS_BEFORE_RUNNING_ALONE;
        const int weight = is_alone ? MAX_ITEMS_IN_FLIGHT : 1;
        begin_attempt(self, weight);
        struct job *job = job_create(self->engine->memory, why);
        const status result = job ? try_once(job, context, why) : why->code;
        job_release(job);
        end_attempt(self, weight, result == STATUS_OVERLOADED);
        if (result != STATUS_OVERLOADED || is_alone) return result;
    }
}

static void *take_items(void *context)
{
    run *self = context;
    const worklist *work = self->work;
    for (int index; (index = atomic_fetch_add(&self->next_item, 1)) < work->count;) {
        if (self->sequence)
            track_item(self, index);
        else
            call_item(self, index);
        if (work->is_many) progress_advance(work->given.command->unit, work->count, 1);
    }
    return NULL;
}

/* A GPU needs a full batch for each of its lanes. */
static int count_items_in_flight(const run *self)
{
    const struct engine *engine = self->engine;
    const int lanes = engine->device ? engine->device->lane_count : 0;
    const int wanted =
        ITEMS_FOR_EACH_WORKER * engine->settings.threads + lanes * engine->settings.max_batch;
    struct rlimit files = {.rlim_cur = RLIM_INFINITY};
    (void)getrlimit(RLIMIT_NOFILE, &files);
    const size_t most = min_size(files.rlim_cur / FILES_FOR_EACH_ITEM,
                                 self->sequence ? MOST_FRAMES_IN_FLIGHT : MAX_ITEMS_IN_FLIGHT);
    return min_int(min_int(wanted, self->work->count), (int)most);
}

/* This thread is one of them, so the work gets done even if no other can be started. */
static void take_items_on_threads(run *self)
{
    pthread_t others[MAX_ITEMS_IN_FLIGHT];
    const int wanted = count_items_in_flight(self) - 1;
    int started = 0;
    while (started < wanted && thread_start(&others[started], "item", take_items, self))
        started++;
    take_items(self);
    while (started)
        pthread_join(others[--started], NULL);
}

/* Results on the terminal show the progress themselves, and a bar would break into them. */
static bool shows_progress(const worklist *work)
{
    const bool has_steps = work->is_many || work->given.command->kind == CALL_PAIRS;
    const bool prints_lines = work->lines_path && is_standard_stream(work->lines_path);
    return has_steps && !work->given.is_quiet && terminal_is_interactive() &&
           !(prints_lines && isatty(STDOUT_FILENO));
}

static status begin(run *self, bool is_verbose, problem *why)
{
    const worklist *work = self->work;
    start_watching();
    if (shows_progress(work)) progress_enable();
    progress_advance(work->given.command->unit,
                     work->is_many ? work->count : work->items->image_count, 0);
    progress_redraw();

    const engine_settings chosen = worklist_engine_settings(work);
    if (library_engine_create(&chosen, &self->library, why)) return why->code;
    self->engine = &self->library->core;
    const problem *no_gpu = &self->engine->why_no_gpu;
    if (no_gpu->code && (is_verbose || no_gpu->code != STATUS_UNAVAILABLE))
        terminal_say("the GPU did not start, so the CPU does the work: %s", no_gpu->detail);
    if (is_verbose)
        terminal_say("working on the %s, in up to %zu MiB", engine_device_name(self->engine),
                     chosen.host_memory >> 20);

    input_file *mask = arguments_attachment(&work->given, "mask");
    if (mask && work->count > 1) decode_mask_ahead(self->engine, &work->settings, mask);
    if (work->is_sequence && sequence_begin(self, why)) return why->code;
    if (!work->lines_path) return STATUS_OK;
    return ordered_lines_open(&self->lines, work->lines_path, work->count, why);
}

static void sum_up(const run *self, nanoseconds started)
{
    const worklist *work = self->work;
    const int count = work->is_many ? work->count : work->items->image_count;
    const char *unit = work->given.command->unit;
    progress_end();
    show_hidden_warnings(unit);
    if (shows_progress(work))
        terminal_say("%d %s in %.2f s on the %s", count, unit,
                     (double)(clock_now() - started) / (double)SECOND,
                     self->engine->device ? "GPU" : "CPU");
    if (self->failures) terminal_say("%d of %d %s failed", self->failures, count, unit);
}

int run_subcommand(const arguments *given, bool is_verbose)
{
    const nanoseconds started = clock_now();
    worklist work = {.given = *given};
    run self = {&work, .lock = PTHREAD_MUTEX_INITIALIZER, .window = MAX_ITEMS_IN_FLIGHT,
                .has_room = PTHREAD_COND_INITIALIZER};
    problem why;
    if (worklist_read_settings(&work, &why) || worklist_find_inputs(&work, &why) ||
        worklist_place_outputs(&work, &why) || begin(&self, is_verbose, &why))
        give_up(&self, NULL, &why);
    take_items_on_threads(&self);
    if (work.lines_path && output_close(&self.lines.file, &why)) give_up(&self, NULL, &why);
    sum_up(&self, started);
    sequence_end(&self);
    cornerd_engine_close(self.library);
    return self.failures ? EXIT_FAILURE : EXIT_SUCCESS;
}
