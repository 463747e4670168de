/* An item as one call of the engine, whose result is the route's reply. */
#include "api/api.h"
#include "command/drawing.h"
#include "command/messages.h"
#include "command/summary.h"
#include "command/terminal.h"
#include "core/text.h"
#include "library/library.h"

#include <stdlib.h>
#include <unistd.h>

typedef struct item_call {
    run *owner;
    const work_item *item;
    span line;
    result_summary summary;
} item_call;

typedef struct input_list {
    const call_input *inputs;
    int count;
} input_list;

static status gather(struct call *call, problem *why)
{
    const input_list *given = call->client_state;
    for (int i = 0; i < given->count; i++)
        if (call_add_input(call, given->inputs[i], why)) return why->code;
    return STATUS_OK;
}

/* The result stays in the job, and the item's own thread writes it. */
static status deliver(struct call *call, problem *why)
{
    (void)call;
    (void)why;
    return STATUS_OK;
}

static void count_step(const char *unit, int total)
{
    progress_advance(unit, total, 1);
}

struct call *run_call(struct engine *engine, struct job *job, call_kind kind,
                      const options *settings, const call_input *inputs, int count, problem *why)
{
    static const call_client client = {gather, deliver};
    input_list *list = job_alloc(job, sizeof *list + (size_t)count * sizeof *inputs, why);
    struct call *call = list ? call_create(engine, job, kind, settings, &client, why) : NULL;
    if (!call) return NULL;
    *list = (input_list){memcpy(list + 1, inputs, (size_t)count * sizeof *inputs), count};
    call->client_state = list;
    call->count_step = count_step;
    if (scheduler_run(engine->scheduler, job, why)) return NULL;
    return call;
}

call_input input_of_file(const char *name, const input_file *file)
{
    call_input input = {span_of(name), span_of(base_name(input_label(file))), INPUT_FILE,
                        .file = file->content};
    if (file->decoded.pixels) {
        input.kind = INPUT_PIXELS;
        input.given = (pixel_input){.pixels = file->decoded};
    }
    return input;
}

status read_item(const run *self, const work_item *item, allocator memory, input_file *out,
                 problem *why)
{
    if (item->refusal) return problem_set(why, STATUS_UNREADABLE, "%s", item->refusal);
    for (int i = 0; i < item->file_count; i++) {
        out[i] = item->files[i];
        if (input_read(&out[i], self->engine->settings.max_body_bytes, memory, why))
            return why->code;
        /* The engine takes that for a mistake in the call, which would end the run. */
        if (self->work->is_many && !out[i].content.size)
            return problem_set(why, STATUS_UNREADABLE, "%.400s is empty", input_label(&out[i]));
    }
    return STATUS_OK;
}

static void *take_from_job(void *job, size_t bytes, problem *why)
{
    return job_alloc(job, bytes, why);
}

static status read_inputs(const item_call *self, struct job *job, call_input *out, problem *why)
{
    input_file files[MAX_ITEM_FILES] = {0};
    if (read_item(self->owner, self->item, (allocator){take_from_job, job}, files, why))
        return why->code;
    for (int i = 0; i < self->item->file_count; i++)
        out[i] = input_of_file(self->item->files[i].role, &files[i]);
    return STATUS_OK;
}

/* All of a folder's photos are in one call, and together they may be larger than the memory. */
static status map_inputs(const item_call *self, struct job *job, call_input *out, problem *why)
{
    for (int i = 0; i < self->item->file_count; i++) {
        input_file *file = &self->item->files[i];
        problem failure;
        const status result =
            input_map(file, self->owner->engine->settings.max_body_bytes, &failure);
        out[i] = input_of_file(file->role, file);
        if (result == STATUS_OK) continue;
        problem *kept = job_alloc(job, sizeof failure, why);
        if (!kept) return why->code;
        out[i].kind = INPUT_FAILED;
        out[i].failure = memcpy(kept, &failure, sizeof failure);
    }
    return STATUS_OK;
}

static struct call *make_call(const item_call *self, struct job *job, problem *why)
{
    const worklist *work = self->owner->work;
    const call_kind kind = work->given.command->kind;
    const int own = self->item->file_count, count = own + work->given.attached_count;
    call_input *inputs = job_alloc(job, (size_t)count * sizeof *inputs, why);
    if (!inputs || (kind == CALL_PAIRS ? map_inputs : read_inputs)(self, job, inputs, why))
        return NULL;
    for (int i = 0; i < work->given.attached_count; i++)
        inputs[own + i] = input_of_file(work->given.attached[i].role, &work->given.attached[i]);
    return run_call(self->owner->engine, job, kind, &work->settings, inputs, count, why);
}

void write_paths(document *doc, const run *self, const work_item *item)
{
    const bool is_pairs = self->work->given.command->kind == CALL_PAIRS;
    if (!is_pairs) document_text(doc, "path", item->path);
    if (!is_pairs && item->image_count == 1) return;
    document_open_list(doc, "paths");
    for (int i = 0; i < item->image_count; i++)
        document_text(doc, NULL, item->files[i].path);
    document_close(doc);
}

static void write_preface(document *doc, const void *context)
{
    const item_call *self = context;
    write_paths(doc, self->owner, self->item);
}

static size_t write_failure(const run *self, const work_item *item, const problem *why, void *out)
{
    document doc;
    document_begin(&doc, FORMAT_JSON, out);
    write_paths(&doc, self, item);
    document_open_object(&doc, "error");
    problem_write(&doc, why);
    document_close(&doc);
    return document_end(&doc);
}

span make_failure_line(const run *self, const work_item *item, const problem *why)
{
    message worded;
    problem shown;
    word_problem(&self->work->given, item, why, &worded);
    problem_set(&shown, why->code, "%s", worded.text);
    uint8_t *line = malloc(write_failure(self, item, &shown, NULL));
    return (span){line, line ? write_failure(self, item, &shown, line) : 0};
}

status keep_line(const run *self, span result, span *out, problem *why)
{
    if (!self->work->lines_path) return STATUS_OK;
    uint8_t *line = malloc(max_size(result.size, 1));
    if (!line) return refuse_for_memory(why);
    *out = (span){result.data ? memcpy(line, result.data, result.size) : line, result.size};
    return STATUS_OK;
}

/* Each image of a call for pairs has a failure and warnings of its own. */
static void report_images(const item_call *self, const batch_result *batch)
{
    const arguments *given = &self->owner->work->given;
    progress_end();
    for (int i = 0; i < batch->count; i++) {
        const work_item alone = {&self->item->files[i], .file_count = 1, .image_count = 1};
        if (!batch->images[i].failure) {
            show_warnings(given, &alone, batch->images[i].found.warnings);
            continue;
        }
        problem failure = *batch->images[i].failure;
        if (failure.code != STATUS_UNREADABLE) blame_part(&failure, alone.files->role);
        run_note_failure(self->owner, &alone, &failure);
    }
}

/* Nothing is shown or written before all is made, since a failure may be tried again. */
static status try_item(struct job *job, void *context, problem *why)
{
    item_call *self = context;
    const work_item *item = self->item;
    const worklist *work = self->owner->work;
    struct call *call = make_call(self, job, why);
    if (!call) return why->code;
    const api_preface preface = {work->lists_paths ? write_preface : NULL, self};
    api_reply reply = {0};
    span picture = {0};
    if (((item->result_path || work->lines_path) && api_write_reply(call, preface, &reply, why)) ||
        (item->picture_path && draw_call(work, call, &picture, why)))
        return why->code;
    if (keep_line(self->owner, reply.body, &self->line, why)) return why->code;
    if (call->kind == CALL_PAIRS) report_images(self, &call->result.pairs.images);
    show_warnings(&work->given, item, call->warnings);
    if (item->result_path) run_write_file(self->owner, item->result_path, reply.body);
    if (item->picture_path) run_write_file(self->owner, item->picture_path, picture);
    if (!work->is_many && !work->given.is_quiet && isatty(STDERR_FILENO))
        summarize_result(call, &self->summary);
    return STATUS_OK;
}

void call_item(run *self, int index)
{
    item_call own = {self, .item = &self->work->items[index]};
    problem why;
    const status result = run_attempt(self, try_item, &own, &why);
    run_end_item(self, index, result == STATUS_OK ? NULL : &why, own.line);
    if (own.summary.text[0]) terminal_say("%s", own.summary.text);
}
