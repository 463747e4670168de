/* A command at work. Several threads each take an item through all its steps: reading, the engine's
 * call, drawing and writing. There are more of them than the engine has workers, so those never
 * wait for a disk, and the memory in use does not grow with the number of items. */
#pragma once

#include "command/ordered_lines.h"
#include "command/worklist.h"
#include "engine/call.h"
#include "formats/document.h"
#include "include/cornerd.h"

#include <pthread.h>

enum {
    MAX_ITEMS_IN_FLIGHT = 384,
    MOST_FRAMES_IN_FLIGHT = 16 /* more would only wait for the tracker */
};

typedef struct run {
    const worklist *work;
    cornerd_engine *library;
    struct engine *engine;     /* the library's */
    struct sequence *sequence; /* or NULL */
    ordered_lines lines;
    atomic_int next_item, failures;

    pthread_mutex_t lock; /* guards the rest */
    int attempts, window; /* how many are under way, and may be: it narrows when memory is short */
    int waiting_to_be_alone;
    pthread_cond_t has_room;
} run;

/* run.c */

/* Does all that `given` asks, and returns the exit status. Call it before starting any thread. */
int run_subcommand(const arguments *given, bool is_verbose);

/* Tries again, and in the end alone, if other items are to blame for a lack of memory. The attempt
 * gets a job of its own, and must not wait for another item. */
typedef status attempt(struct job *job, void *context, problem *why);
status run_attempt(run *self, attempt *try_once, void *context, problem *why);

/* Shows and counts an item's failure. It ends the program if no other item could fare better. */
void run_note_failure(run *self, const work_item *item, const problem *why);

/* It ends the program if it fails. */
void run_write_file(run *self, const char *path, span content);

/* Each item ends with this, unless the program does. `failure` is NULL if it went well, and `line`
 * is from keep_line(). */
void run_end_item(run *self, int index, const problem *failure, span line);

/* calls.c */

void call_item(run *self, int index);

/* Runs one call in `job`, which then holds its result. NULL on failure. */
struct call *run_call(struct engine *engine, struct job *job, call_kind kind,
                      const options *settings, const call_input *inputs, int count, problem *why);

call_input input_of_file(const char *name, const input_file *file);

/* Reads copies of an item's files, which is refused if it cannot be done. */
status read_item(const run *self, const work_item *item, allocator memory, input_file *out,
                 problem *why);

/* Adds the members that say which files a result is of. */
void write_paths(document *doc, const run *self, const work_item *item);

/* If results go out as lines, this copies one, for free(). It may have to wait for earlier lines,
 * and so cannot stay in the engine's memory. */
status keep_line(const run *self, span result, span *out, problem *why);

/* The line of an item that has failed, for free(); or none, if there is no memory for it. */
span make_failure_line(const run *self, const work_item *item, const problem *why);

/* sequence.c */

status sequence_begin(run *self, problem *why);
void track_item(run *self, int index);
void sequence_end(run *self);
