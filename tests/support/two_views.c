#include "tests/support/two_views.h"

#include <check.h>
#include <stdlib.h>

#include "fitting/model_family.h"
#include "tests/support/random.h"

enum {
    WAVES = 12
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
    scene->matches = allocate((size_t)capacity, sizeof(match));
    scene->views =
        (matched_views){.a = &scene->a, .b = &scene->b, .matches = scene->matches, .upsample = 1};
    return scene;
}

void two_views_destroy(two_views *scene)
{
    free(scene->a.corners);
    free(scene->b.corners);
    free(scene->matches);
    free(scene->views.picture_a.pixels);
    free(scene->views.picture_b.pixels);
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

static image painted(mat3 to_plane, int upsample, double mean, double contrast)
{
    const int width = VIEW_WIDTH * upsample, height = VIEW_HEIGHT * upsample;
    const image picture = {allocate((size_t)width, (size_t)height), width, width, height, 1};
    for (int y = 0; y < height; y++) {
        for (int x = 0; x < width; x++) {
            const vec2 at = {(x + 0.5) / upsample - 0.5, (y + 0.5) / upsample - 0.5};
            const double value = mean + contrast * texture(project_point(&to_plane, at));
            image_row(&picture, y)[x] = (uint8_t)lround(value);
        }
    }
    return picture;
}

void two_views_paint(two_views *scene, mat3 homography, int upsample)
{
    scene->views.upsample = upsample;
    scene->views.picture_a = painted(mat3_identity(), upsample, 128, 127);
    scene->views.picture_b = painted(mat3_inverse(homography), upsample, 70, 60);
}
