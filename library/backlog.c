/* Runs the user's calls as jobs, in order and a window at a time. A server tells its clients to
 * come back when it is full. Here a call waits instead, and is tried again if others were to blame
 * for a lack of memory. */
#include "library/library.h"

#include <stdlib.h>

/* A waiter looks this often for a fault, and for work that was between queues when it was stopped.
 */
#define CHECK_INTERVAL (50 * MILLISECOND)

enum {
    OVERLOADS_BEFORE_RUNNING_ALONE = 2
};

static bool runs_alone(const cornerd_call *call)
{
    return call->overloads >= OVERLOADS_BEFORE_RUNNING_ALONE;
}

static void end_locked(cornerd_call *call)
{
    call->state = CALL_ENDED;
    pthread_cond_broadcast(&call->ended);
}

/* The call's `outcome` is that of the try which has just ended. */
static void settle_locked(cornerd_call *call)
{
    cornerd_engine *engine = call->engine;
    engine->running--;
    if (call->outcome.code != STATUS_OVERLOADED || runs_alone(call)) {
        engine->window = min_int(engine->window + 1, engine->widest_window);
        end_locked(call);
    } else {
        engine->window = max_int(engine->running / 2, 1);
        call->overloads++;
        call->state = CALL_IN_BACKLOG;
        TAILQ_INSERT_HEAD(&engine->backlog, call, in_backlog);
    }
}

static void on_retired(struct job *job);

/* On success another thread may end the call at any time, unless the lock is held. */
static status start(cornerd_call *call, first_thread thread)
{
    static const call_client client = {gather_inputs, export_result};
    struct engine *core = &call->engine->core;
    problem *why = &call->outcome;
    struct job *job = job_create(core->memory, why);
    struct call *made =
        job ? call_create(core, job, call->kind, &call->settings, &client, why) : NULL;
    if (made) {
        made->client_state = call;
        job->timed_from = call->submitted;
        call->job = job;
        const job_recipient recipient = {.retired = on_retired, .tag = call};
        if (scheduler_submit(core->scheduler, job, recipient, thread, why) == STATUS_OK)
            return STATUS_OK;
    }
    call->job = NULL;
    job_release(job);
    return why->code;
}

static bool take_place_locked(cornerd_call *call)
{
    cornerd_engine *engine = call->engine;
    if (runs_alone(call)) engine->window = 1;
    if (engine->running >= engine->window) return false;
    engine->running++;
    call->state = CALL_RUNNING;
    return true;
}

static void start_waiting_calls_locked(cornerd_engine *engine)
{
    for (cornerd_call *next; (next = TAILQ_FIRST(&engine->backlog)) && take_place_locked(next);) {
        TAILQ_REMOVE(&engine->backlog, next, in_backlog);
        if (start(next, START_ON_WORKER) != STATUS_OK) settle_locked(next);
    }
}

static void on_retired(struct job *job)
{
    cornerd_call *call = job_tag(job);
    cornerd_engine *engine = call->engine;
    job_times times;
    call->outcome.code = job_conclude(job, &times, &call->outcome);
    if (call->outcome.code != STATUS_OK) {
        free(call->result);
        call->result = NULL;
    }
    pthread_mutex_lock(&engine->lock);
    call->job = NULL;
    job_release(job); /* before anyone is told, so that the next call finds its memory free */
    settle_locked(call);
    start_waiting_calls_locked(engine);
    pthread_mutex_unlock(&engine->lock);
}

void backlog_submit(cornerd_call *call, first_thread thread)
{
    cornerd_engine *engine = call->engine;
    pthread_mutex_lock(&engine->lock);
    const bool starts_now = TAILQ_EMPTY(&engine->backlog) && take_place_locked(call);
    if (!starts_now) {
        call->state = CALL_IN_BACKLOG;
        TAILQ_INSERT_TAIL(&engine->backlog, call, in_backlog);
    }
    pthread_mutex_unlock(&engine->lock);
    if (!starts_now || start(call, thread) == STATUS_OK) return;
    pthread_mutex_lock(&engine->lock);
    settle_locked(call);
    start_waiting_calls_locked(engine);
    pthread_mutex_unlock(&engine->lock);
}

/* It lets go of the lock for a while, since aborting a job may retire it. */
static void stop_locked(cornerd_call *call)
{
    cornerd_engine *engine = call->engine;
    struct job *job = call->job;
    if (job) {
        job_retain(job);
        pthread_mutex_unlock(&engine->lock);
        job_abort(job, &call->stop_reason);
        job_release(job);
        pthread_mutex_lock(&engine->lock);
    }
    if (call->state != CALL_IN_BACKLOG) return;
    TAILQ_REMOVE(&engine->backlog, call, in_backlog);
    call->outcome = call->stop_reason;
    end_locked(call);
    start_waiting_calls_locked(engine);
}

void backlog_cancel(cornerd_call *call)
{
    pthread_mutex_lock(&call->engine->lock);
    if (!call->stop_reason.code)
        problem_set(&call->stop_reason, STATUS_CANCELLED, "the call was cancelled");
    stop_locked(call);
    pthread_mutex_unlock(&call->engine->lock);
}

bool backlog_wait(cornerd_call *call, nanoseconds until)
{
    cornerd_engine *engine = call->engine;
    scheduler *jobs = engine->core.scheduler;
    const int timeout_ms = call->settings.timeout_ms;
    const nanoseconds deadline = timeout_ms ? call->submitted + timeout_ms * MILLISECOND : NEVER;
    pthread_mutex_lock(&engine->lock);
    while (call->state != CALL_ENDED) {
        const nanoseconds now = clock_now();
        const problem *fault = scheduler_fault(jobs);
        if (!call->stop_reason.code && fault) call->stop_reason = *fault;
        if (!call->stop_reason.code && now >= deadline) refuse_late(timeout_ms, &call->stop_reason);
        if (call->stop_reason.code) stop_locked(call);
        if (call->state == CALL_ENDED || now >= until || (fault && scheduler_hangs(jobs))) break;
        const nanoseconds next = clock_earlier(until, now + CHECK_INTERVAL);
        const struct timespec wake =
            clock_timespec(now < deadline ? clock_earlier(next, deadline) : next);
        (void)pthread_cond_clockwait(&call->ended, &engine->lock, CLOCK_MONOTONIC, &wake);
    }
    const bool has_ended = call->state == CALL_ENDED;
    pthread_mutex_unlock(&engine->lock);
    return has_ended;
}
