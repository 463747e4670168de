#include "camera/warp_inverse.h"

enum {
    MAX_STEPS = 40,
    MAX_HALVINGS = 16
};

typedef struct search {
    warp_function *warp;
    const void *context;
    vec2 target;
    vec2 point, miss; /* the best so far, and how far from the target it lands */
} search;

static double squared_length(vec2 v)
{
    return v.x * v.x + v.y * v.y;
}

static vec2 miss_after(const search *state, vec2 step)
{
    const vec2 landed =
        state->warp(state->context, (vec2){state->point.x + step.x, state->point.y + step.y});
    return (vec2){landed.x - state->target.x, landed.y - state->target.y};
}

static vec2 slope_along(const search *state, vec2 axis)
{
    const double length = 1e-7 * (1 + fabs(state->point.x) + fabs(state->point.y));
    const vec2 miss = miss_after(state, (vec2){axis.x * length, axis.y * length});
    return (vec2){(miss.x - state->miss.x) / length, (miss.y - state->miss.y) / length};
}

/* One step of Newton's method, shortened until it stays where the warp is defined and gains. */
static bool step_closer(search *state)
{
    const vec2 across = slope_along(state, (vec2){1, 0});
    const vec2 down = slope_along(state, (vec2){0, 1});
    const double area = across.x * down.y - across.y * down.x;
    vec2 step = {(down.x * state->miss.y - down.y * state->miss.x) / area,
                 (across.y * state->miss.x - across.x * state->miss.y) / area};
    for (int halving = 0; halving < MAX_HALVINGS; halving++) {
        const vec2 miss = miss_after(state, step);
        if (squared_length(miss) < squared_length(state->miss)) {
            state->point = (vec2){state->point.x + step.x, state->point.y + step.y};
            state->miss = miss;
            return true;
        }
        step = (vec2){step.x / 2, step.y / 2};
    }
    return false;
}

vec2 warp_invert(warp_function *warp, const void *context, vec2 start, vec2 target)
{
    search state = {.warp = warp, .context = context, .target = target, .point = start};
    state.miss = miss_after(&state, (vec2){0, 0});
    for (int i = 0; i < MAX_STEPS; i++) {
        if (squared_length(state.miss) < 1e-12) return state.point;
        if (!step_closer(&state)) break;
    }
    return (vec2){NAN, NAN};
}
