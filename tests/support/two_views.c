#include "tests/support/two_views.h"

#include <check.h>
#include <stdlib.h>

#include "fitting/model_family.h"
#include "tests/support/fixture.h"

enum {
    WAVES = 12,
    DESCRIPTOR_BYTES = 32
};

static void *allocate(size_t count, size_t size)
{
    void *memory = calloc(count, size);
    ck_assert_ptr_nonnull(memory);
    return memory;
}

two_views *two_views_create(int capacity)
{
    two_views *scene = allocate(1, sizeof *scene);
    scene->a.corners = allocate((size_t)capacity, sizeof(keypoint));
    scene->b.corners = allocate((size_t)capacity, sizeof(keypoint));
    scene->a.descriptors = allocate((size_t)capacity, DESCRIPTOR_BYTES);
    scene->b.descriptors = allocate((size_t)capacity, DESCRIPTOR_BYTES);
    scene->matches = allocate((size_t)capacity, sizeof(match));
    scene->views = (matched_views){.a = &scene->a, .b = &scene->b, .matches = scene->matches};
    return scene;
}

void two_views_destroy(two_views *scene)
{
    free(scene->a.corners);
    free(scene->b.corners);
    free(scene->a.descriptors);
    free(scene->b.descriptors);
    free(scene->matches);
    free(scene->pictures[0].pixels);
    free(scene->pictures[1].pixels);
    free(scene);
}

void two_views_add_unmatched(two_views *scene, vec2 a)
{
    scene->matches[scene->a.count].partner = -1;
    scene->a.corners[scene->a.count++] = (keypoint){.x = (float)a.x, .y = (float)a.y};
}

void two_views_add_match(two_views *scene, vec2 a, vec2 b)
{
    two_views_add_unmatched(scene, a);
    scene->matches[scene->a.count - 1].partner = scene->b.count;
    scene->b.corners[scene->b.count++] = (keypoint){.x = (float)b.x, .y = (float)b.y};
}

static double texture(vec2 at)
{
    rng random = {7};
    double sum = 0;
    for (int i = 0; i < WAVES; i++) {
        const double across = rng_unit(&random) - 0.5, down = rng_unit(&random) - 0.5;
        sum += sin(1.2 * (across * at.x + down * at.y) + i);
    }
    return sum / WAVES;
}

static image painted(mat3 to_plane, double mean, double contrast)
{
    const int width = VIEW_WIDTH, height = VIEW_HEIGHT;
    const image picture = {allocate((size_t)width, (size_t)height), width, width, height, 1};
    for (int y = 0; y < height; y++) {
        for (int x = 0; x < width; x++) {
            const vec2 at = {x, y};
            const double value = mean + contrast * texture(project_point(&to_plane, at));
            image_row(&picture, y)[x] = (uint8_t)lround(value);
        }
    }
    return picture;
}

void two_views_paint(two_views *scene, mat3 homography)
{
    scene->pictures[0] = painted(mat3_identity(), 128, 127);
    scene->pictures[1] = painted(mat3_inverse(homography), 70, 60);
}

static const operation *add_pyramid(struct task *task, const two_views *scene, int side,
                                    tracking rule)
{
    return task_recall_pyramid(task, scene->pictures[side], rule, 0, false);
}

void two_views_track(const two_views *scene, int side, tracking rule, flow_starts starts,
                     tracked_point *ends)
{
    struct task task = {0};
    const operation *from = add_pyramid(&task, scene, side, rule);
    task_track(&task, from, add_pyramid(&task, scene, !side, rule), NULL, rule, starts, ends);
    run_task_at(SIMD_NONE, &task);
}

void two_views_match_and_track(two_views *scene, matching search, tracking rule,
                               tracked_point *ends)
{
    rng random = {1};
    for (ptrdiff_t i = 0; i < scene->a.count; i++) {
        const ptrdiff_t partner = scene->matches[i].partner;
        scene->a.corners[i].undescribed = partner < 0;
        for (int k = 0; k < DESCRIPTOR_BYTES && partner >= 0; k++)
            scene->a.descriptors[i * DESCRIPTOR_BYTES + k] =
                scene->b.descriptors[partner * DESCRIPTOR_BYTES + k] = (uint8_t)rng_next(&random);
    }
    struct task task = {0};
    const operation *a = task_recall(&task, scene->a, DESCRIPTOR_BYTES, 0);
    const operation *b = task_recall(&task, scene->b, DESCRIPTOR_BYTES, 0);
    const operation *matched = task_match(&task, a, b, search, scene->matches);
    const operation *from = add_pyramid(&task, scene, 0, rule);
    task_track(&task, from, add_pyramid(&task, scene, 1, rule), matched, rule, (flow_starts){0},
               ends);
    run_task_at(SIMD_NONE, &task);
}
