/* What the parts of the library share behind include/cornerd.h. Only command/ also uses it. */
#pragma once

#include "engine/call.h"
#include "include/cornerd.h"

#include <sys/queue.h>
#include <sys/types.h>

/* An input as the user gave it, under one of our own names. */
typedef struct named_input {
    const char *name;
    cornerd_input given;
} named_input;

struct cornerd_options {
    option_text *values; /* each name and value is terminated too, in one block at the name */
    int value_count;
    named_input *attached;
    int attached_count;
    bool keeps_on_device;
};

TAILQ_HEAD(call_queue, cornerd_call);

struct cornerd_engine {
    struct engine core;
    pid_t process;

    pthread_mutex_t lock; /* guards the rest, and the state of every call */
    struct call_queue backlog;
    int running;
    int window, widest_window; /* how many may run: it narrows when memory is short */
};

typedef enum call_state {
    CALL_IN_BACKLOG,
    CALL_RUNNING,
    CALL_ENDED
} call_state;

struct cornerd_call {
    cornerd_engine *engine; /* NULL if it ended before it was submitted */
    call_kind kind;
    options settings;
    bool keeps_on_device, encodes_picture;
    cornerd_tracker *tracker; /* whose frame it has, or NULL */
    nanoseconds submitted;
    void *out; /* the user's pointer to a result of this kind */

    call_state state;
    TAILQ_ENTRY(cornerd_call) in_backlog;
    struct job *job; /* while it runs */
    int overloads;
    problem stop_reason; /* STATUS_OK unless it was cancelled or is late */
    pthread_cond_t ended;

    /* Whoever runs it writes these. */
    problem outcome;
    int system_error;
    void *result;

    size_t input_count;
    named_input inputs[];
};

/* errors.c. Fills `error` unless that is NULL, and returns its status. */
cornerd_status report_problem(const problem *why, int system_error, cornerd_error *error);
status status_of_error(const cornerd_error *error);
status refuse_argument(const char *what, problem *why);
status refuse_for_memory(problem *why);

/* engine.c. An engine that is not warmed up. On failure, too, the caller closes it. */
status library_engine_create(const engine_settings *settings, cornerd_engine **out, problem *why);
status check_engine(const cornerd_engine *engine, problem *why);

/* options.c */
extern const cornerd_options NO_OPTIONS;
bool options_have(const cornerd_options *given, const char *name);
status read_call_options(options *out, call_kind kind, const cornerd_options *given, problem *why);

/* calls.c. A call that has ended, with no inputs yet but room for them; NULL without memory. */
cornerd_call *call_allocate(call_kind kind, size_t inputs, void *out);

/* Checks the engine and the inputs of a call that is filled in, and submits it if they pass. */
void call_start(cornerd_call *call, cornerd_engine *engine, first_thread start);

/* inputs.c */

/* Checks what can be checked on the user's thread, and waits for pixels on the device. */
status admit_input(struct engine *engine, const named_input *input, problem *why);

/* Why one image among many could not be had. */
typedef struct read_failure {
    problem why; /* first, so that it leads to the rest */
    int system_error;
} read_failure;

status read_file(const struct engine *engine, allocator memory, const char *path, span *out,
                 read_failure *failure);

/* These two are the call_client of a call whose client_state is its cornerd_call. */
status gather_inputs(struct call *call, problem *why);
/* results.c */
status export_result(struct call *call, problem *why);

/* A hash of a struct's address and of the members that matching reads. A user may copy a result or
 * cut it down, and then its id must not lead to the original on the GPU. */
uint64_t seal_of(const cornerd_features *set, const void *address);

/* backlog.c. Starts the call, or queues it. It then ends by itself. */
void backlog_submit(cornerd_call *call, first_thread thread);

/* Returns whether the call has ended by `until`. Without, after a hang of the GPU, it never may. */
bool backlog_wait(cornerd_call *call, nanoseconds until);

void backlog_cancel(cornerd_call *call);
