/* The call that follows points from one frame to the next, adds new corners among them, and finds
 * them all in a right frame. It is one task, so all of that takes one wait. */
#include "core/refill_math.h"
#include "engine/pair.h"
#include "engine/rig.h"

enum {
    FIRST,
    LAST,
    RIGHT
};

enum {
    /* Delivering more than this takes long, and undistorting a point counts several times. */
    MOST_QUICK_POINTS = 6000,
    LENS_COST = 2,
    LOOKUP_COST = 30
};

/* What is NULL was not asked for. */
struct track_steps {
    const kept_frame *kept; /* in place of the first frame */
    flow_starts starts;
    const operation *pyramids[3];
    const operation *forward, *thinned, *refill;
    const operation *forward_in_right, *refill_in_right;
};

static bool has_right(const struct call *call)
{
    return call->frame_count > RIGHT;
}

static status check_size(const frame *side, int width, int height, problem *why)
{
    const image *size = &side->source->result.picture;
    const bool is_right = side == &side->call->frames[RIGHT];
    if (size->width == width && size->height == height) return STATUS_OK;
    return problem_set(why, STATUS_SIZE_MISMATCH,
                       "the %s frame is %dx%d, but the %s one is %dx%d; tracking needs frames of "
                       "one size",
                       is_right ? "left" : "earlier", width, height, is_right ? "right" : "later",
                       size->width, size->height);
}

static status load_frames(struct call *call, const kept_frame *kept, problem *why)
{
    static const char *const names[] = {"a", "b", "right"};
    const int count = call_find_input(call, "right") ? 3 : 2;
    if (call_add_frames(call, 1, count, why)) return why->code;
    frame *frames = call->frames;
    for (int i = kept ? LAST : FIRST; i < count; i++) {
        frames[i].name = names[i];
        if (pair_load(&frames[i], why)) return why->code;
    }
    const image *last = &frames[LAST].source->result.picture;
    if (has_right(call) && check_size(&frames[RIGHT], last->width, last->height, why))
        return why->code;
    if (!kept) {
        const image *first = &frames[FIRST].source->result.picture;
        return check_size(&frames[LAST], first->width, first->height, why);
    }
    return kept->id ? check_size(&frames[LAST], kept->width, kept->height, why) : STATUS_OK;
}

static position_row *pack_positions(const struct call *call, const features *found, problem *why)
{
    position_row *rows = job_alloc(call->job, (size_t)found->count * sizeof *rows, why);
    for (int i = 0; rows && i < found->count; i++) {
        rows[i][0] = found->corners[i].x;
        rows[i][1] = found->corners[i].y;
    }
    return rows;
}

static status read_positions(const struct call *call, const char *name, position_row **out,
                             int *count, problem *why)
{
    const call_input *input = call_find_input(call, name);
    features found;
    if (!input) return STATUS_OK;
    if (call_read_points(call, input, NULL, &found, why)) return blame_part(why, name);
    *count = found.count;
    *out = pack_positions(call, &found, why);
    return *out ? STATUS_OK : why->code;
}

static status read_starts(const struct call *call, flow_starts *out, problem *why)
{
    position_row *points = NULL;
    position_row *guesses = NULL;
    int guess_count = 0;
    if (read_positions(call, "points", &points, &out->count, why) ||
        read_positions(call, "guesses", &guesses, &guess_count, why))
        return why->code;
    if (guesses && !points)
        return problem_set(why, STATUS_BAD_REQUEST,
                           "'guesses' say where 'points' have gone; send those too");
    if (guesses && guess_count != out->count)
        return problem_set(
            why, STATUS_BAD_REQUEST,
            "there are %d points and %d guesses; send a guess or null for each point", out->count,
            guess_count);
    out->points = points;
    out->guesses = guesses;
    return STATUS_OK;
}

static status prepare_frames(struct call *call, camera_query wanted, problem *why)
{
    const bool is_rig = has_right(call) && has_camera(&wanted);
    if (is_rig && wanted.side == RIG_RIGHT)
        return problem_set(why, STATUS_BAD_REQUEST,
                           "with a 'right' frame, the calibration is a rig and the other frames "
                           "are its left camera's; leave out view");
    for (int i = 0; i < call->frame_count; i++) {
        if (is_rig) wanted.side = i == RIGHT ? RIG_RIGHT : RIG_LEFT;
        if (call->frames[i].source && frame_prepare(&call->frames[i], &wanted, why))
            return why->code;
    }
    return is_rig ? rig_warn_if_reversed(call, why) : STATUS_OK;
}

static tracking rule_of(const options *settings)
{
    return (tracking){.window = settings->window,
                      .levels = settings->flow_levels,
                      .back_px = (float)settings->back_px};
}

static status keep_last_frame(struct call *call, problem *why)
{
    const frame *last = &call->frames[LAST];
    const image *size = &last->source->result.picture;
    kept_frame *kept = &call->result.track.last;
    *kept = (kept_frame){.width = size->width, .height = size->height, .id = new_features_id()};
    return frame_keep_twin(last, &kept->pixels, why);
}

static status plan_pyramids(struct call *call, struct track_steps *steps, problem *why)
{
    struct task *task = &call->job->tasks[0].task;
    const tracking rule = rule_of(&call->settings);
    const kept_frame *kept = steps->kept;
    if (kept && keep_last_frame(call, why)) return why->code;
    for (int i = kept ? LAST : FIRST; i < call->frame_count; i++)
        steps->pyramids[i] = task_build_pyramid(task, call->frames[i].prepared, rule,
                                                i == LAST ? call->result.track.last.id : 0);
    /* A sequence begins with no points, so any first frame will do. */
    if (kept)
        steps->pyramids[FIRST] = kept->id
                                     ? task_recall_pyramid(task, kept->pixels, rule, kept->id, true)
                                     : steps->pyramids[LAST];
    return STATUS_OK;
}

/* The next three return NULL on failure. */
static const operation *with_room(struct call *call, operation *added, problem *why)
{
    track_buffer *tracks = &added->result.tracks;
    tracks->points = job_alloc(call->job, (size_t)tracks->capacity * sizeof *tracks->points, why);
    return tracks->points ? added : NULL;
}

static const operation *follow_into(struct call *call, int to, const operation *source,
                                    flow_starts starts, problem *why)
{
    const operation *const *pyramids = call->tracking->pyramids;
    return with_room(call,
                     task_track(&call->job->tasks[0].task, pyramids[to - 1], pyramids[to], source,
                                rule_of(&call->settings), starts, NULL),
                     why);
}

static const operation *refill_among(struct call *call, const operation *tracks, problem *why)
{
    const frame *last = &call->frames[LAST];
    features room = {0};
    if (features_allocate(call_allocator(call), call->settings.max_corners, 0, &room, why))
        return NULL;
    return task_refill(&last->entry->task, last->prepared, last->mask, tracks,
                       frame_feature_arguments(last), room);
}

static status plan_tracks(struct call *call, struct track_steps *steps, problem *why)
{
    const options *settings = &call->settings;
    steps->forward = follow_into(call, LAST, call->frames[FIRST].found, steps->starts, why);
    if (!steps->forward) return why->code;
    steps->thinned = steps->forward;
    if (settings->thin && settings->min_distance > 0) {
        const thinning rule =
            thinning_for(settings->min_distance, &call->frames[LAST].prepared->result.picture);
        steps->thinned =
            with_room(call, task_thin(&call->job->tasks[0].task, steps->forward, rule, NULL), why);
        if (!steps->thinned) return why->code;
    }
    if (settings->refill) {
        steps->refill = refill_among(call, steps->thinned, why);
        if (!steps->refill) return why->code;
    }
    if (!has_right(call)) return STATUS_OK;
    steps->forward_in_right = follow_into(call, RIGHT, steps->forward, (flow_starts){0}, why);
    if (!steps->forward_in_right) return why->code;
    if (!steps->refill) return STATUS_OK;
    steps->refill_in_right = follow_into(call, RIGHT, steps->refill, (flow_starts){0}, why);
    return steps->refill_in_right ? STATUS_OK : why->code;
}

static void expect_points(struct call *call, int starts)
{
    const options *settings = &call->settings;
    const size_t points = (size_t)max_int(starts, settings->refill ? settings->max_corners : 0);
    size_t cost = 1;
    if (settings->undistort_points)
        cost = camera_view_matrix(call->frames[LAST].view, &(mat3){0}) ? LENS_COST : LOOKUP_COST;
    if (points * cost * (has_right(call) ? 2 : 1) > MOST_QUICK_POINTS)
        call->job->finish_on_worker = true;
}

static status plan_track(struct call *call, problem *why)
{
    struct track_steps *steps = job_alloc(call->job, sizeof *steps, why);
    if (!steps) return why->code;
    const call_input *first = call_find_input(call, "a");
    *steps = (struct track_steps){.kept = first->kind == INPUT_KEPT_FRAME ? first->kept : NULL};
    call->tracking = steps;
    call->settings.descriptor = DESCRIPTOR_NONE;
    call->settings.descriptor_bytes = 0;

    camera_choice choice;
    if (choose_camera(call, "camera", &choice, why) || load_frames(call, steps->kept, why) ||
        frame_take_mask(&call->frames[LAST], why) || read_starts(call, &steps->starts, why) ||
        prepare_frames(call, choice.wanted, why))
        return why->code;
    call->frames[FIRST].mask = call->frames[LAST].mask;
    if ((!steps->starts.points && frame_find_features(&call->frames[FIRST], why)) ||
        plan_pyramids(call, steps, why) || plan_tracks(call, steps, why))
        return why->code;
    expect_points(call, steps->forward->result.tracks.capacity);
    return STATUS_OK;
}

static position_row *pack_ends(const struct call *call, const operation *tracked, problem *why)
{
    const track_buffer *tracks = &tracked->result.tracks;
    position_row *rows = job_alloc(call->job, (size_t)tracks->count * sizeof *rows, why);
    for (int i = 0; rows && i < tracks->count; i++) {
        rows[i][0] = tracks->points[i].x;
        rows[i][1] = tracks->points[i].y;
    }
    return rows;
}

static status measure_disparities(const struct call *call, const operation *in_right,
                                  frame_points *points, problem *why)
{
    position_row *rights = pack_ends(call, in_right, why);
    points->disparities =
        rights ? job_alloc(call->job, (size_t)points->count * sizeof(float), why) : NULL;
    if (!points->disparities) return why->code;
    const camera_view *view = call->frames[RIGHT].view;
    if (points->undistorted) camera_view_undistort_rows(view, rights, points->count, rights);

    const rig_geometry rig = rig_geometry_of(call);
    const int along = rig.vertical;
    position_row *lefts = points->undistorted ? points->undistorted : points->positions;
    for (int i = 0; i < points->count; i++) {
        const float disparity = lefts[i][along] - rights[i][along];
        const bool is_in_band =
            fabsf(lefts[i][!along] - rights[i][!along]) <= call->settings.band_px;
        points->disparities[i] = is_in_band && disparity > rig.at_infinity ? disparity : NAN;
    }
    return STATUS_OK;
}

/* Adds all that follows from the positions. */
static status complete(const struct call *call, const operation *in_right, frame_points *points,
                       problem *why)
{
    if (!points->positions) return why->code;
    if (call->settings.undistort_points) {
        points->undistorted =
            job_alloc(call->job, (size_t)points->count * sizeof(position_row), why);
        if (!points->undistorted) return why->code;
        camera_view_undistort_rows(call->frames[LAST].view, points->positions, points->count,
                                   points->undistorted);
    }
    return in_right ? measure_disparities(call, in_right, points, why) : STATUS_OK;
}

static status collect_track(struct call *call, problem *why)
{
    if (call_check_outcome(call, why)) return why->code;
    const struct track_steps *steps = call->tracking;
    const track_buffer *tracks = &steps->thinned->result.tracks;
    track_result *out = &call->result.track;
    out->width = call->frames[LAST].prepared->result.picture.width;
    out->height = call->frames[LAST].prepared->result.picture.height;
    const operation *detected = call->frames[FIRST].found;
    out->corners = steps->starts.points;
    if (detected) out->corners = pack_positions(call, &detected->result.features.found, why);
    out->losses = out->corners ? job_alloc(call->job, (size_t)tracks->count, why) : NULL;
    if (!out->losses) return why->code;
    for (int i = 0; i < tracks->count; i++)
        out->losses[i] = (uint8_t)tracks->points[i].lost;

    out->tracked = (frame_points){tracks->count, .positions = pack_ends(call, steps->thinned, why)};
    if (complete(call, steps->forward_in_right, &out->tracked, why)) return why->code;
    if (!steps->refill) return STATUS_OK;
    const features *added = &steps->refill->result.features.found;
    out->added = (frame_points){added->count, .positions = pack_positions(call, added, why)};
    return complete(call, steps->refill_in_right, &out->added, why);
}

static const input_rules taken = {
    {{"a", .required = true},
     {"b", .required = true},
     {.name = "points"},
     {.name = "guesses"},
     {.name = "right"},
     {.name = "mask"},
     {"camera", .repeats = true}},
    "a multipart form with the frames 'a' and 'b', and perhaps 'points', 'guesses', 'right', "
    "'mask' and 'camera'",
};

const call_type TRACK_CALL = {"/v1/track", &taken, false, plan_track, collect_track};
