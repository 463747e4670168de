/* Tracks points from one pyramid to another, and back. */
#include "cpu/flow.h"

#include "core/cancel.h"
#include "cpu/operations.h"

typedef struct follower {
    const cpu_kernels *kernels;
    const tracking *rule;
    int levels;
    image pyramids[2][MAX_FLOW_LEVELS];
    flow_template template;
} follower;

/* One way of a point, there or back. */
typedef struct leg {
    flow_vector point, motion;
    const affine_warp *warp; /* or NULL */
    bool is_backward;
    float correlation;
} leg;

/* Improves `way->motion`, which is in this level's pixels, or fails and leaves it as it was. */
static loss search_level(const follower *self, int level, leg *way)
{
    const image *from = &self->pyramids[way->is_backward][level];
    const image *to = &self->pyramids[!way->is_backward][level];
    const int window = self->rule->window;
    const flow_vector origin = template_origin(way->point, level, window, way->warp != NULL);
    template_sums sums;
    if (way->warp) {
        const lattice steps = lattice_for(*way->warp, way->is_backward);
        take_warped_template(from, origin, &steps, &self->template, &sums);
    } else {
        self->kernels->take_template(from, origin, &self->template, &sums);
    }
    flow_solver solver;
    if (!solver_prepare(&solver, &sums)) return LOSS_FLAT;

    flow_search search = {.origin = {origin.x + way->motion.x, origin.y + way->motion.y}};
    flow_vector compared;
    moved_sums moved;
    for (bool goes_on = true; goes_on;) {
        compared = search.origin;
        if (!window_touches(compared, window, to->width, to->height)) return LOSS_LEFT;
        self->kernels->compare_window(to, compared, &self->template, sums.count, &moved);
        if (moved.variance <= 0) return LOSS_FLAT;
        goes_on = search_advance(&search, solver_step(&solver, &moved), level);
    }
    way->motion = (flow_vector){search.origin.x - origin.x, search.origin.y - origin.y};
    if (!level && !way->is_backward) {
        const int64_t products = self->kernels->window_products(to, compared, &self->template);
        way->correlation = solver_correlation(
            &solver, covariance(sums.count, products, sums.t, moved.m), moved.variance);
    }
    return LOSS_NONE;
}

/* A coarse level that fails leaves the search to the finer ones. */
static loss follow(const follower *self, leg *way, flow_vector *end)
{
    const int top = self->levels - 1;
    way->motion = (flow_vector){way->motion.x >> top, way->motion.y >> top};
    for (int level = top; level > 0; level--) {
        (void)search_level(self, level, way);
        way->motion = (flow_vector){2 * way->motion.x, 2 * way->motion.y};
    }
    const loss why = search_level(self, 0, way);
    *end = (flow_vector){way->point.x + way->motion.x, way->point.y + way->motion.y};
    return why;
}

/* The way back starts from the reversed guess: from the answer, it would find itself at rest. */
static tracked_point track_point(const follower *self, tracked_point start, const float *guess,
                                 const affine_warp *warp)
{
    const image *first = self->pyramids[0], *second = self->pyramids[1];
    flow_vector end = {0}, back;
    loss why =
        start.lost ? (loss)start.lost : check_start(start.x, start.y, first->width, first->height);
    if (!why && warp && !warp_is_usable(*warp)) why = LOSS_BAD_WARP;
    if (why) return track_outcome(why, end, 0);

    const flow_vector point = fixed_point(start.x, start.y);
    const flow_vector guessed = guessed_motion(point, guess);
    leg there = {point, guessed, warp, false, 0};
    why = follow(self, &there, &end);
    if (!why) why = check_end(end, there.correlation, self->rule, second->width, second->height);
    if (!why && self->rule->back_px > 0) {
        leg home = {end, {-guessed.x, -guessed.y}, warp, true, 0};
        if (follow(self, &home, &back) || !has_returned(point, back, self->rule))
            why = LOSS_INCONSISTENT;
    }
    return track_outcome(why, end, there.correlation);
}

static tracked_point start_of(const operation *self, int index)
{
    const operation *source = self->inputs[2];
    if (source && source->kind == OPERATION_TRACK) return source->result.tracks.points[index];
    if (source && source->kind == OPERATION_MATCH && source->result.matches[index].partner < 0)
        return (tracked_point){.lost = LOSS_MISSING};
    if (source) {
        const keypoint *corner = &start_corners(source)->found.corners[index];
        return (tracked_point){.x = corner->x, .y = corner->y};
    }
    const float *point = self->flow.starts.points[index];
    return (tracked_point){.x = point[0], .y = point[1]};
}

/* A NaN stands for no guess. */
static void read_guess(const operation *self, int index, float guess[2])
{
    const operation *source = self->inputs[2];
    guess[0] = guess[1] = NAN;
    if (self->flow.starts.guesses)
        memcpy(guess, self->flow.starts.guesses[index], 2 * sizeof *guess);
    if (!source || source->kind != OPERATION_MATCH) return;
    const int partner = source->result.matches[index].partner;
    if (partner < 0) return;
    const keypoint *corner = &source->inputs[1]->result.features.found.corners[partner];
    guess[0] = corner->x;
    guess[1] = corner->y;
}

static flow_template place_template(int window, arena *scratch)
{
    flow_template placed = {.window = window};
    int16_t **planes[] = {&placed.counts, &placed.values, &placed.along_x, &placed.along_y};
    for (size_t i = 0; i < ARRAY_LEN(planes); i++)
        *planes[i] = arena_take(scratch, 1, template_plane_bytes(&placed));
    return placed;
}

void cpu_track(const cpu_operands *on, arena *scratch)
{
    operation *self = on->self;
    const flow_starts *starts = &self->flow.starts;
    follower tracker = {.kernels = on->kernels,
                        .rule = &self->flow.rule,
                        .levels = track_levels(self),
                        .template = place_template(self->flow.rule.window, scratch)};
    if (!scratch->memory) return;
    for (int side = 0; side < 2; side++)
        for (int level = 0; level < tracker.levels; level++)
            tracker.pyramids[side][level] =
                atlas_level(&on->inputs[side], &self->inputs[side]->pyramid.shape, level);

    track_buffer *out = &self->result.tracks;
    const int count = track_start_count(self);
    for (out->count = 0; out->count < count && !cancelled(); out->count++) {
        const int i = out->count;
        float guess[2];
        read_guess(self, i, guess);
        out->points[i] = track_point(&tracker, start_of(self, i), guess,
                                     starts->warps ? &starts->warps[i] : NULL);
    }
}
