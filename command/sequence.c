/* A folder of frames through the library's tracker. Only tracking itself must go frame by frame.
 * Frames are read and decoded ahead of it, and their files and pictures are made behind it. */
#include "command/decode_ahead.h"
#include "command/drawing.h"
#include "command/messages.h"
#include "core/text.h"
#include "library/tracker.h"

#include <stdlib.h>

enum {
    /* Of the host's budget, for one image. Both eyes of all frames in flight then take half. */
    DECODED_SHARE = 4 * MOST_FRAMES_IN_FLIGHT
};

struct sequence {
    cornerd_tracker *tracker;
    options settings; /* the tracker's, as they were at first */
    trail *trails;    /* of the last frame's tracks, if they are drawn */
    int trail_count;

    pthread_mutex_t lock; /* guards the rest */
    int turn;             /* the first frame that has not had the tracker */
    pthread_cond_t turn_has_come[MOST_FRAMES_IN_FLIGHT];
};

/* All that it points to is for free(). */
typedef struct frame_work {
    run *owner;
    const work_item *item;
    input_file files[MAX_ITEM_FILES];
    void *blocks[MAX_ITEM_FILES];
    int block_count;
    cornerd_tracks *tracks;
    trail *trails;
    span line;
} frame_work;

static status take_error(const cornerd_error *error, problem *why)
{
    return problem_set(why, status_of_error(error), "%s", error->message);
}

static cornerd_input bytes_of(const input_file *file)
{
    return cornerd_from_bytes(file->content.data, file->content.size);
}

static cornerd_status fill_options(const arguments *given, cornerd_options *out,
                                   cornerd_error *error)
{
    for (const option_text *one = given->parameters;
         one < given->parameters + given->parameter_count; one++)
        if (cornerd_options_set(out, (const char *)one->name.data, (const char *)one->value.data,
                                error))
            return error->status;
    for (const input_file *file = given->attached; file < given->attached + given->attached_count;
         file++)
        if (!strcmp(file->role, "camera") &&
            cornerd_options_attach(out, file->role, bytes_of(file), error))
            return error->status;
    return CORNERD_OK;
}

status sequence_begin(run *self, problem *why)
{
    struct sequence *own = self->sequence = calloc(1, sizeof *own);
    cornerd_options *settings = own ? cornerd_options_create() : NULL;
    if (!settings) return refuse_for_memory(why);
    pthread_mutex_init(&own->lock, NULL);
    for (int i = 0; i < MOST_FRAMES_IN_FLIGHT; i++)
        pthread_cond_init(&own->turn_has_come[i], NULL);
    cornerd_error error;
    const bool has_failed = fill_options(&self->work->given, settings, &error) ||
                            cornerd_tracker_create(self->library, settings, &own->tracker, &error);
    cornerd_options_destroy(settings);
    if (has_failed) return take_error(&error, why);
    own->settings = own->tracker->settings;
    return STATUS_OK;
}

void sequence_end(run *self)
{
    if (!self->sequence) return;
    cornerd_tracker_destroy(self->sequence->tracker);
    free(self->sequence->trails);
    free(self->sequence);
}

static void *take_from_heap(void *context, size_t bytes, problem *why)
{
    frame_work *self = context;
    void *block = self->blocks[self->block_count++] = malloc(max_size(bytes, 1));
    if (!block) refuse_for_memory(why);
    return block;
}

static status prepare_frame(frame_work *self, problem *why)
{
    if (read_item(self->owner, self->item, (allocator){take_from_heap, self}, self->files, why))
        return why->code;
    const struct engine *engine = self->owner->engine;
    for (int i = 0; i < self->item->image_count; i++)
        decode_frame_ahead(engine, &self->owner->sequence->settings,
                           engine->settings.host_memory / DECODED_SHARE, &self->files[i]);
    return STATUS_OK;
}

static cornerd_input image_of(const input_file *file)
{
    const image *grey = &file->decoded;
    if (!grey->pixels) return bytes_of(file);
    return cornerd_from_pixels(grey->pixels, CORNERD_GREY, grey->width, grey->height, 0);
}

static status try_tracking(struct job *unused, void *context, problem *why)
{
    (void)unused;
    frame_work *self = context;
    const work_item *item = self->item;
    const input_file *mask = item->file_count > item->image_count
                                 ? &self->files[item->image_count]
                                 : arguments_attachment(&self->owner->work->given, "mask");
    cornerd_frame frame = {.image = image_of(&self->files[0])};
    if (item->image_count > 1) frame.right = image_of(&self->files[1]);
    if (mask) frame.mask = image_of(mask);
    cornerd_error error;
    if (cornerd_tracker_update(self->owner->sequence->tracker, &frame, &self->tracks, &error))
        return take_error(&error, why);
    return STATUS_OK;
}

/* The frame gets a copy, since it is drawn while the sequence goes on. */
static status extend_trails(frame_work *self, problem *why)
{
    struct sequence *sequence = self->owner->sequence;
    const cornerd_tracks *tracks = self->tracks;
    const size_t bytes = ((size_t)tracks->count + 1) * sizeof(trail);
    trail *kept = calloc(1, bytes);
    self->trails = kept ? malloc(bytes) : NULL;
    if (!self->trails) {
        free(kept);
        return refuse_for_memory(why);
    }
    for (int i = 0, old = 0; i < tracks->count; i++) {
        while (old < sequence->trail_count && sequence->trails[old].id < tracks->ids[i])
            old++;
        kept[i] = (trail){.id = tracks->ids[i], .length = 1};
        memcpy(kept[i].points, tracks->positions + 2 * (ptrdiff_t)i, sizeof(position_row));
        if (old == sequence->trail_count || sequence->trails[old].id != tracks->ids[i]) continue;
        const int older = min_int(sequence->trails[old].length, TRAIL_POINTS - 1);
        memcpy(kept[i].points + 1, sequence->trails[old].points, older * sizeof(position_row));
        kept[i].length += older;
    }
    memcpy(self->trails, kept, bytes);
    free(sequence->trails);
    sequence->trails = kept;
    sequence->trail_count = tracks->count;
    return STATUS_OK;
}

static size_t write_tracks(const frame_work *self, const int32_t *ids, const warning *warnings,
                           void *out)
{
    const cornerd_tracks *tracks = self->tracks;
    const int count = tracks->count;
    document doc;
    document_begin(&doc, self->owner->work->settings.format, out);
    if (self->owner->work->lists_paths) write_paths(&doc, self->owner, self->item);
    document_integer(&doc, "frame", (int32_t)(self->item - self->owner->work->items));
    document_integer(&doc, "count", count);
    document_table(&doc, "ids", packed_table(ELEMENT_INT32, ids, count, 0));
    document_table(&doc, "ages", packed_table(ELEMENT_INT32, tracks->ages, count, 0));
    document_table(&doc, "positions", packed_table(ELEMENT_DECIMAL, tracks->positions, count, 2));
    if (tracks->undistorted)
        document_table(&doc, "undistorted",
                       packed_table(ELEMENT_DECIMAL, tracks->undistorted, count, 2));
    if (tracks->disparities)
        document_table(&doc, "disparities",
                       packed_table(ELEMENT_DECIMAL, tracks->disparities, count, 0));
    document_warnings(&doc, warnings);
    return document_end(&doc);
}

static status copy_warnings(struct job *job, const cornerd_warning *list, warning **out,
                            problem *why)
{
    for (*out = NULL; list; list = list->next, out = &(*out)->next) {
        *out = job_alloc(job, sizeof **out, why);
        if (!*out) return why->code;
        **out = (warning){.type = list->type};
        (void)snprintf((*out)->detail, sizeof(*out)->detail, "%s", list->detail);
    }
    return STATUS_OK;
}

static status try_writing(struct job *job, void *context, problem *why)
{
    frame_work *self = context;
    const cornerd_tracks *tracks = self->tracks;
    warning *warnings = NULL;
    int32_t *ids = job_alloc(job, (size_t)tracks->count * sizeof *ids, why);
    if (!ids || copy_warnings(job, tracks->warnings, &warnings, why)) return why->code;
    if (tracks->count && tracks->ids[tracks->count - 1] > INT32_MAX)
        return problem_set(why, STATUS_UNAVAILABLE,
                           "the tracks have run out of ids; split the sequence");
    for (int i = 0; i < tracks->count; i++)
        ids[i] = (int32_t)tracks->ids[i];
    uint8_t *room = job_alloc(job, write_tracks(self, ids, warnings, NULL), why);
    if (!room) return why->code;
    const span result = {room, write_tracks(self, ids, warnings, room)};
    if (keep_line(self->owner, result, &self->line, why)) return why->code;
    show_warnings(&self->owner->work->given, self->item, warnings);
    if (self->item->result_path) run_write_file(self->owner, self->item->result_path, result);
    return STATUS_OK;
}

static status try_drawing(struct job *job, void *context, problem *why)
{
    const frame_work *self = context;
    span picture = {0};
    if (draw_frame(self->owner, job, &self->owner->sequence->settings, self->files, self->trails,
                   self->tracks->count, &picture, why))
        return why->code;
    run_write_file(self->owner, self->item->picture_path, picture);
    return STATUS_OK;
}

static void await_turn(struct sequence *self, int index)
{
    pthread_mutex_lock(&self->lock);
    while (self->turn != index)
        pthread_cond_wait(&self->turn_has_come[index % MOST_FRAMES_IN_FLIGHT], &self->lock);
    pthread_mutex_unlock(&self->lock);
}

static void pass_turn(struct sequence *self)
{
    pthread_mutex_lock(&self->lock);
    pthread_cond_signal(&self->turn_has_come[++self->turn % MOST_FRAMES_IN_FLIGHT]);
    pthread_mutex_unlock(&self->lock);
}

static status track_frame(frame_work *self, problem *why)
{
    if (run_attempt(self->owner, try_tracking, self, why)) return why->code;
    return self->item->picture_path ? extend_trails(self, why) : STATUS_OK;
}

static status finish_frame(frame_work *self, problem *why)
{
    if (run_attempt(self->owner, try_writing, self, why)) return why->code;
    return self->item->picture_path ? run_attempt(self->owner, try_drawing, self, why) : STATUS_OK;
}

void track_item(run *self, int index)
{
    frame_work frame = {self, .item = &self->work->items[index]};
    problem why;
    status result = prepare_frame(&frame, &why);
    await_turn(self->sequence, index);
    if (result == STATUS_OK) result = track_frame(&frame, &why);
    pass_turn(self->sequence);
    if (result == STATUS_OK) result = finish_frame(&frame, &why);

    for (int i = 0; i < frame.block_count; i++)
        free(frame.blocks[i]);
    free(frame.files[0].decoded.pixels);
    free(frame.files[1].decoded.pixels);
    free(frame.trails);
    cornerd_free(frame.tracks);
    run_end_item(self, index, result == STATUS_OK ? NULL : &why, frame.line);
}
