/* Tracking with no atlas, margins or planes: every read clamps, and every level is made in two
 * dimensions at once. It shares only the solver's arithmetic with the back ends. */
#include "core/flow_math.h"
#include "tests/cpu/naive.h"

#include <stdlib.h>

static int pixel(const image *level, int x, int y)
{
    return image_row(level, clamp_int(y, 0, level->height - 1))[clamp_int(x, 0, level->width - 1)];
}

static image half_of(const image *level)
{
    static const int taps[] = {1, 4, 6, 4, 1};
    const int width = (level->width + 1) / 2, height = (level->height + 1) / 2;
    const image half = {naive_allocate((size_t)width, (size_t)height), width, width, height, 1};
    for (int at = 0; at < width * height; at++) {
        int sum = 128;
        for (int k = 0; k < 25; k++)
            sum += taps[k % 5] * taps[k / 5] *
                   pixel(level, at % width * 2 + k % 5 - 2, at / width * 2 + k / 5 - 2);
        half.pixels[at] = (uint8_t)(sum / 256);
    }
    return half;
}

static int sample(const image *level, flow_vector origin, int column, int row)
{
    const int x = (origin.x >> 8) + column, y = (origin.y >> 8) + row;
    const int across = origin.x & 255, down = origin.y & 255, here = pixel(level, x, y);
    const int right = pixel(level, x + 1, y) - here, below = pixel(level, x, y + 1) - here;
    const int twist = pixel(level, x + 1, y + 1) - here - right - below;
    return (256 * here + across * right + down * below + (across * down + 128) / 256 * twist) / 32;
}

typedef struct way {
    const image *from, *to; /* each the first of its levels */
    const tracking *rule;
    const lattice *steps; /* or NULL */
    flow_vector point, motion;
    float correlation;
} way;

typedef struct counted_sample {
    int column, row;
    int64_t value, x, y;
} counted_sample;

static int sample_on_lattice(const way *self, const image *level, flow_vector origin, int column,
                             int row, bool *counts)
{
    const int last = self->rule->window - 1, taps = 1 << self->steps->tap_bits;
    const flow_vector centre = {origin.x + 128 * last, origin.y + 128 * last};
    const int right = 8 * column - 4 * last, down = 8 * row - 4 * last;
    const flow_vector middle = lattice_point(self->steps, centre, right, down);
    const rect whole = {0, 0, 256 * level->width, 256 * level->height};
    *counts = rect_holds(&whole, middle.x, middle.y);
    int sum = 0;
    for (int k = 0; k < taps * taps; k++) {
        flow_vector at = lattice_point(self->steps, centre, right + (k % taps * 8 + 4) / taps - 4,
                                       down + (k / taps * 8 + 4) / taps - 4);
        at.x = clamp_int(at.x, 0, whole.right - 256);
        at.y = clamp_int(at.y, 0, whole.bottom - 256);
        sum += sample(level, at, 0, 0);
    }
    return sum / (taps * taps);
}

static int template_sample(const way *self, const image *level, flow_vector origin, int column,
                           int row, bool *counts)
{
    if (self->steps) return sample_on_lattice(self, level, origin, column, row, counts);
    const rect whole = {0, 0, level->width, level->height};
    *counts = rect_holds(&whole, (origin.x >> 8) + column, (origin.y >> 8) + row);
    return sample(level, origin, column, row);
}

static template_sums list_template(const way *self, const image *level, flow_vector origin,
                                   counted_sample *out)
{
    const int window = self->rule->window;
    int64_t sums[9] = {0};
    int count = 0;
    for (int at = 0; at < window * window; at++) {
        counted_sample one = {.column = at % window, .row = at / window};
        bool counts;
        for (int k = 0; k < 9; k++) {
            const int i = k % 3 - 1, j = k / 3 - 1;
            const int64_t near =
                template_sample(self, level, origin, one.column + i, one.row + j, &counts);
            one.x += near * i * (j ? 3 : 10);
            one.y += near * j * (i ? 3 : 10);
        }
        one.value = template_sample(self, level, origin, one.column, one.row, &counts);
        if (!counts) continue;
        const int64_t t = one.value, x = one.x >>= 4, y = one.y >>= 4;
        const int64_t terms[] = {t, x, y, t * t, x * x, x * y, y * y, t * x, t * y};
        for (int k = 0; k < 9; k++)
            sums[k] += terms[k];
        out[count++] = one;
    }
    const float variance = (float)(count * sums[3] - sums[0] * sums[0]);
    return (template_sums){count,          (int)sums[0],   (int)sums[1],   (int)sums[2],
                           variance,       (float)sums[4], (float)sums[5], (float)sums[6],
                           (float)sums[7], (float)sums[8]};
}

static loss search_level(way *self, int level)
{
    static counted_sample template[MAX_FLOW_WINDOW * MAX_FLOW_WINDOW];
    const image *to = &self->to[level];
    const int window = self->rule->window;
    const flow_vector origin = template_origin(self->point, level, window, self->steps != NULL);
    const template_sums sums = list_template(self, &self->from[level], origin, template);
    flow_solver solver;
    if (!solver_prepare(&solver, &sums)) return LOSS_FLAT;
    flow_search search = {.origin = {origin.x + self->motion.x, origin.y + self->motion.y}};
    for (bool goes_on = true; goes_on;) {
        if (!window_touches(search.origin, window, to->width, to->height)) return LOSS_LEFT;
        int64_t m = 0, mm = 0, mx = 0, my = 0, mt = 0;
        for (const counted_sample *one = template; one < template + sums.count; one++) {
            const int64_t moved = sample(to, search.origin, one->column, one->row);
            m += moved;
            mm += moved * moved;
            mx += moved * one->x;
            my += moved * one->y;
            mt += moved * one->value;
        }
        const moved_sums found = {(int)m, (float)(sums.count * mm - m * m), (float)mx, (float)my};
        if (found.variance == 0) return LOSS_FLAT;
        self->correlation =
            solver_correlation(&solver, (float)(sums.count * mt - m * sums.t), found.variance);
        goes_on = search_advance(&search, solver_step(&solver, &found), level);
    }
    self->motion = (flow_vector){search.origin.x - origin.x, search.origin.y - origin.y};
    return LOSS_NONE;
}

/* It leaves the end in `point`. */
static loss follow(way *self)
{
    const int top = self->rule->levels - 1;
    self->motion = (flow_vector){self->motion.x >> top, self->motion.y >> top};
    loss why = search_level(self, top);
    for (int level = top - 1; level >= 0; level--) {
        self->motion = (flow_vector){2 * self->motion.x, 2 * self->motion.y};
        why = search_level(self, level);
    }
    self->point = (flow_vector){self->point.x + self->motion.x, self->point.y + self->motion.y};
    return why;
}

static tracked_point track_one(const image *from, const image *to, const tracking *rule,
                               tracked_point start, const float *guess, const affine_warp *warp)
{
    loss why =
        start.lost ? (loss)start.lost : check_start(start.x, start.y, from->width, from->height);
    if (!why && warp && !warp_is_usable(*warp)) why = LOSS_BAD_WARP;
    if (why) return track_outcome(why, (flow_vector){0}, 0);
    const flow_vector point = fixed_point(start.x, start.y), guessed = guessed_motion(point, guess);
    lattice steps = warp ? lattice_for(*warp, false) : (lattice){0};
    way there = {from, to, rule, warp ? &steps : NULL, point, guessed, 0};
    why = follow(&there);
    if (!why) why = check_end(there.point, there.correlation, rule, to->width, to->height);
    if (why || rule->back_px == 0) return track_outcome(why, there.point, there.correlation);
    if (warp) steps = lattice_for(*warp, true);
    way back = {to, from, rule, there.steps, there.point, {-guessed.x, -guessed.y}, 0};
    if (follow(&back) || !has_returned(point, back.point, rule)) why = LOSS_INCONSISTENT;
    return track_outcome(why, there.point, there.correlation);
}

static tracked_point first_start(const fixture *self, int index)
{
    const keypoint *corners = self->inputs[0].found.corners;
    if (corners) return (tracked_point){.x = corners[index].x, .y = corners[index].y};
    const float *point = self->flow.starts.points[index];
    return (tracked_point){.x = point[0], .y = point[1]};
}

void naive_flow(fixture *self)
{
    const fixture_flow *flow = &self->flow;
    image levels[2][MAX_FLOW_LEVELS] = {{self->inputs[0].source}, {self->inputs[1].source}};
    tracking rule = flow->rule;
    rule.levels = 1;
    for (int level = 1; level < flow->rule.levels; level++) {
        const image a = levels[0][level] = half_of(&levels[0][level - 1]);
        const image b = levels[1][level] = half_of(&levels[1][level - 1]);
        rule.levels +=
            min_int(min_int(a.width, a.height), min_int(b.width, b.height)) >= rule.window;
    }
    const flow_starts *starts = &flow->starts;
    const int count = self->inputs[0].wanted ? self->inputs[0].found.count : starts->count;
    for (int i = 0; i < count; i++) {
        tracked_point start = first_start(self, i);
        const float *guess = starts->guesses ? starts->guesses[i] : NULL;
        float at_partner[2];
        if (self->matching_count) {
            const int partner = self->matchings[self->matching_count - 1].matches[i].partner;
            const keypoint *corners = self->inputs[1].found.corners;
            start.lost = partner < 0 ? LOSS_MISSING : LOSS_NONE;
            at_partner[0] = partner < 0 ? 0 : corners[partner].x;
            at_partner[1] = partner < 0 ? 0 : corners[partner].y;
            guess = at_partner;
        }
        flow->hops[0][i] = track_one(levels[0], levels[1], &rule, start, guess,
                                     starts->warps ? &starts->warps[i] : NULL);
        if (flow->hop_count > 1)
            flow->hops[1][i] = track_one(levels[1], levels[0], &rule, flow->hops[0][i], NULL, NULL);
    }
    for (int level = 1; level < flow->rule.levels; level++) {
        free(levels[0][level].pixels);
        free(levels[1][level].pixels);
    }
}
