#include "tests/support/fixture_parts.h"

#include <stdio.h>

void add_flow_operations(fixture *self)
{
    const fixture_flow *flow = &self->flow;
    struct task *task = &self->task;
    const operation *source =
        self->matching_count ? &task->operations[task->count - 1] : self->finders[0];
    const operation *pyramids[2];
    for (int side = 0; side < 2; side++) {
        const image picture = self->inputs[side].source;
        pyramids[side] =
            side == 0 && flow->recalls_first
                ? task_recall_pyramid(task, picture, flow->rule, 0, false)
                : task_build_pyramid(task, task_load_pixels(task, picture, false), flow->rule, 0);
    }
    for (int hop = 0; hop < flow->hop_count; hop++)
        source = task_track(task, pyramids[hop != 0], pyramids[hop == 0], source, flow->rule,
                            hop ? (flow_starts){0} : flow->starts, flow->hops[hop]);
}

bool flows_differ(const fixture_flow *want, const fixture_flow *got, char *report, size_t room)
{
    for (int hop = 0; hop < want->hop_count; hop++) {
        for (int i = 0; i < want->capacity; i++) {
            const tracked_point *a = &want->hops[hop][i], *b = &got->hops[hop][i];
            if (memcmp((const void *)a, (const void *)b, sizeof *a) == 0) continue;
            snprintf(report, room,
                     "track %d of hop %d, window %d, %d levels\n"
                     "  want (%.9g, %.9g) correlation %.9g loss %d\n"
                     "  got  (%.9g, %.9g) correlation %.9g loss %d",
                     i, hop, want->rule.window, want->rule.levels, a->x, a->y, a->correlation,
                     a->lost, b->x, b->y, b->correlation, b->lost);
            return true;
        }
    }
    return false;
}

/* The second image shows most of the first, moved by `motion` half pixels and perhaps dimmed. */
static void draw_frames(fixture *self, extent size, const int motion[2])
{
    const image *a =
        &fixture_add_image(self, draw_picture(self), size.width, size.height, 1)->source;
    if (one_in(self, 5)) size = draw_size(self, 20);
    const image *b =
        &fixture_add_image(self, draw_picture(self), size.width, size.height, 1)->source;
    const int gain = one_in(self, 2) ? 16 : draw(self, 2, 15);
    for (int y = 0; y < b->height; y++) {
        for (int x = 0; x < b->width - b->width / 8; x++) {
            int sum = 0;
            for (int tap = 0; tap < 4; tap++)
                sum += image_row(
                    a, clamp_int(
                           (2 * y - motion[1] + tap / 2) >> 1, 0,
                           a->height -
                               1))[clamp_int((2 * x - motion[0] + tap % 2) >> 1, 0, a->width - 1)];
            image_row(b, y)[x] = (uint8_t)(sum * gain / 64 + 16 - gain);
        }
    }
}

/* Often on or about an edge. */
static float draw_place(fixture *self, int size)
{
    static const float wild[] = {NAN, -NAN, INFINITY, -INFINITY, 1e30F, -3e9F, 70000};
    if (one_in(self, 30)) return DRAW_FROM(self, wild);
    if (one_in(self, 3)) return (float)draw(self, 0, size - 1);
    if (!one_in(self, 4)) return (float)draw(self, 0, 1000 * size) / 1000;
    const float edge = one_in(self, 2) ? 0 : (float)size - 1;
    return edge + (float)draw(self, -3, 3) / 4;
}

static void draw_starts(fixture *self, int count)
{
    const image *first = &self->inputs[0].source;
    float(*points)[2] = fixture_input_buffer(self, "starts", (size_t)count * sizeof *points);
    for (int i = 0; i < count; i++) {
        points[i][0] = draw_place(self, first->width);
        points[i][1] = draw_place(self, first->height);
    }
    self->flow.starts = (flow_starts){.count = count, .points = (const float(*)[2])points};
    self->flow.capacity = count;
}

static void draw_guesses(fixture *self, const int motion[2])
{
    fixture_flow *flow = &self->flow;
    const image *second = &self->inputs[1].source;
    float(*guesses)[2] =
        fixture_input_buffer(self, "guesses", (size_t)flow->capacity * sizeof *guesses);
    for (int i = 0; i < flow->capacity; i++) {
        const bool is_good = flow->starts.points && !one_in(self, 3);
        for (int axis = 0; axis < 2; axis++)
            guesses[i][axis] = is_good ? flow->starts.points[i][axis] + (float)motion[axis] / 2 + 1
                                       : draw_place(self, axis ? second->height : second->width);
    }
    flow->starts.guesses = (const float(*)[2])guesses;
}

static void draw_warps(fixture *self)
{
    static const float scales[] = {1, 1, 1, 1, 1, 1, 0.6F, 1.7F, 0.3F, 3, 0.07F, 15, 17, 0, NAN};
    fixture_flow *flow = &self->flow;
    affine_warp *warps =
        fixture_input_buffer(self, "warps", (size_t)flow->capacity * sizeof *warps);
    for (int i = 0; i < flow->capacity; i++) {
        const float scale = DRAW_FROM(self, scales);
        const int bound = one_in(self, 6) ? 1000 : 60;
        float *entries[] = {&warps[i].right[0], &warps[i].right[1], &warps[i].down[0],
                            &warps[i].down[1]};
        for (int k = 0; k < 4; k++)
            *entries[k] = scale * (float)(1000 * (k % 3 == 0) + draw(self, -bound, bound)) / 1000;
    }
    flow->starts.warps = warps;
}

/* A detector's spare room makes the device treat a lone task as it does a large batch. */
static void draw_flow(fixture *self, extent size, int window, int levels, int most_points)
{
    static const float returns[] = {1, 1, 1, 0, 0.1F, 50};
    fixture_flow *flow = &self->flow;
    const int bound = one_in(self, 3) ? 40 : 6;
    int motion[2];
    for (int axis = 0; axis < 2; axis++)
        motion[axis] = draw(self, -bound, bound);
    draw_frames(self, size, motion);
    flow->rule = (tracking){window, levels, DRAW_FROM(self, returns), 0};
    if (one_in(self, 4)) flow->rule.min_correlation = 0.9F;
    if (one_in(self, 3)) {
        set_descriptor(self, DESCRIPTOR_NONE);
        self->settings.subpixel = one_in(self, 2);
        self->settings.min_distance = 20;
        flow->capacity = self->settings.max_corners = window <= 12 ? 5000 : most_points;
        fixture_want_corners(self, &self->inputs[0]);
    } else {
        draw_starts(self, one_in(self, 12) ? 0 : draw(self, 1, most_points));
    }
    if (one_in(self, 3)) draw_guesses(self, motion);
    flow->recalls_first = one_in(self, 3);
    flow->hop_count = one_in(self, 3) ? 2 : 1;
    for (int hop = 0; hop < flow->hop_count; hop++)
        flow->hops[hop] =
            fixture_output_buffer(self, "tracks", (size_t)flow->capacity * sizeof(tracked_point));
}

void flow_scenario(fixture *self)
{
    const int window = one_in(self, 2) ? 11 : draw(self, MIN_FLOW_WINDOW, 12);
    const int levels = draw(self, 1, 6);
    draw_flow(self, draw_size(self, 30), window, levels, 70);
}

void flow_window_scenario(fixture *self)
{
    static const int windows[] = {13, 15, 16, 17, 21, 22, 23, 31, 32, 32, 33, 48, 49, 64};
    const int window = DRAW_FROM(self, windows);
    draw_flow(self, draw_size(self, 2 * window), window, 4, 600 / window);
}

void flow_warp_scenario(fixture *self)
{
    const int window = one_in(self, 6) ? draw(self, 30, 36) : draw(self, MIN_FLOW_WINDOW, 18);
    const int levels = draw(self, 1, 3);
    draw_flow(self, draw_size(self, 30), window, levels, 20);
    draw_warps(self);
}

void flow_match_scenario(fixture *self)
{
    fixture_flow *flow = &self->flow;
    int motion[2];
    motion[0] = draw(self, -40, 6);
    motion[1] = draw(self, -4, 4);
    draw_frames(self, draw_size(self, 90), motion);
    flow->rule = (tracking){9, draw(self, 1, 2), 1, 0.85F};
    set_descriptor(self, DESCRIPTOR_BRIEF);
    self->settings.subpixel = one_in(self, 2);
    self->settings.min_distance = 12;
    flow->capacity = self->settings.max_corners = one_in(self, 3) ? 5000 : 60;
    for (int side = 0; side < 2; side++)
        fixture_want_corners(self, &self->inputs[side]);
    draw_matchings(self);
    flow->hop_count = 1;
    flow->hops[0] =
        fixture_output_buffer(self, "tracks", (size_t)flow->capacity * sizeof(tracked_point));
}

/* More levels than one launch makes. */
void flow_deep_scenario(fixture *self)
{
    extent size = {draw(self, 225, 300), 0};
    size.height = draw(self, 225, 260);
    const int window = draw(self, 4, 8);
    draw_flow(self, size, window, MAX_FLOW_LEVELS, 60);
}
