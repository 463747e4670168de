#include "bench/match_workloads.h"

#include "cpu/cpu.h"
#include "tests/support/random.h"

enum {
    ORB_CORNERS = 2000,
    SIFT_CORNERS = 8192,
    VIEW_SHIFT = 20, /* pixels to the left, from one made-up view to the next */
    PREVIEWS = 16
};

static matching usual_rule(int bytes)
{
    return (matching){-1, 0, 0.8, true, .metric = bytes == L2_BYTES ? METRIC_L2 : METRIC_HAMMING};
}

static features allocate_features(setup *self, int count)
{
    return (features){count, allocate(self, (size_t)count * sizeof(keypoint)),
                      allocate(self, (size_t)count * MAX_DESCRIPTOR_BYTES)};
}

static void match_sets(setup *self, features a, features b, int bytes, matching rule)
{
    struct task *task = &self->task;
    const operation *first = task_recall(task, a, bytes, 0);
    const operation *second = task_recall(task, b, bytes, 0);
    task_match(task, first, second, rule, allocate(self, (size_t)(a.count + 1) * sizeof(match)));
}

static features detected_in(setup *self, image grey, detector_kind detector, int corners)
{
    options settings = options_for(detector);
    settings.max_corners = corners;
    struct task task = {0};
    const operation *detected =
        task_detect(&task, task_load_pixels(&task, grey, false), NULL,
                    (feature_arguments){&settings, NULL}, allocate_features(self, corners));
    setup temporary = {0};
    cpu_run(&task, allocate(&temporary, cpu_scratch_bytes(&task)));
    release(&temporary);
    return detected->result.features.found;
}

void match_orb(setup *self)
{
    const features found = detected_in(self, self->grey, DETECTOR_ORB, ORB_CORNERS);
    match_sets(self, found, found, ORB_BYTES, usual_rule(ORB_BYTES));
}

void match_sift(setup *self)
{
    const image *grey = &self->grey;
    const image sheared = allocate_image(self, grey->width, grey->height, 1);
    for (int y = 0; y < grey->height; y++)
        for (int x = 0; x < grey->width; x++)
            image_row(&sheared, y)[x] = image_row(grey, y)[mirror_index(x + y / 4, grey->width)];
    const features a = detected_in(self, *grey, DETECTOR_SIFT, SIFT_CORNERS);
    match_sets(self, a, detected_in(self, sheared, DETECTOR_SIFT, SIFT_CORNERS), L2_BYTES,
               usual_rule(L2_BYTES));
}

/* Rows like RootSIFT's: roots of uneven histograms, of length 512. So many points in a hundred are
 * in every view, and differ there only by noise. */
static features made_up_view(setup *self, int count, int view, int percent_shared)
{
    const features set = allocate_features(self, count);
    rng noise = {(uint64_t)view << 32};
    for (int i = 0; i < count; i++) {
        const int point = (i + 1000 * view) % count;
        rng shape = {point % 100 < percent_shared ? (uint64_t)point : rng_next(&noise)};
        set.corners[i] = (keypoint){.x = (float)(rng_between(&shape, 0, 1919) - VIEW_SHIFT * view)};
        set.corners[i].y = (float)rng_between(&shape, 0, 1079);
        double roots[L2_BYTES];
        double total = 0;
        for (int k = 0; k < L2_BYTES; k++) {
            const double draw = rng_unit(&shape);
            roots[k] = draw * draw + 0.2 * rng_unit(&noise);
            total += roots[k] * roots[k];
        }
        for (int k = 0; k < L2_BYTES; k++)
            set.descriptors[i * L2_BYTES + k] = (uint8_t)(512 * roots[k] / sqrt(total));
    }
    return set;
}

/* The time of a Hamming search does not depend on what the bytes are. */
static void match_views(setup *self, int count, int percent_shared, int bytes, matching rule)
{
    const features a = made_up_view(self, count, 1, percent_shared);
    match_sets(self, a, made_up_view(self, count, 2, percent_shared), bytes, rule);
}

void match_l2(setup *self)
{
    match_views(self, SIFT_CORNERS, 40, L2_BYTES, usual_rule(L2_BYTES));
}

void match_l2_all(setup *self)
{
    match_views(self, SIFT_CORNERS, 100, L2_BYTES, usual_rule(L2_BYTES));
}

static void match_in_band(setup *self, int count, float band)
{
    matching rule = usual_rule(ORB_BYTES);
    rule.band = band;
    match_views(self, count, 40, ORB_BYTES, rule);
}

void match_stereo(setup *self)
{
    match_in_band(self, 1000, 3);
}

void match_band(setup *self)
{
    match_in_band(self, 18500, 2);
}

static void match_guided(setup *self, match_guide guide)
{
    matching rule = usual_rule(L2_BYTES);
    rule.guide = guide;
    match_views(self, SIFT_CORNERS, 40, L2_BYTES, rule);
}

/* The lines run from the epipole (x, y) through each corner's place in the second view. */
static match_guide lines_from(float x, float y)
{
    return (match_guide){
        GUIDE_EPIPOLAR, {0, -1, y, 1, 0, -x - VIEW_SHIFT, -y, x, y * VIEW_SHIFT}, 3};
}

void match_sideways(setup *self)
{
    match_guided(self, lines_from(-8000, 2000));
}

void match_forwards(setup *self)
{
    match_guided(self, lines_from(900.5F, 500.5F));
}

void match_plane(setup *self)
{
    match_guided(self, (match_guide){GUIDE_HOMOGRAPHY, {1, 0, -VIEW_SHIFT, 0, 1, 0, 0, 0, 1}, 3});
}

static void count_previews(setup *self, int bytes)
{
    struct task *task = &self->task;
    const int rows = PREVIEWS * PREVIEW_CORNERS;
    const operation *a = task_recall(task, made_up_view(self, rows, 1, 40), bytes, 0);
    const operation *b = task_recall(task, made_up_view(self, rows, 2, 40), bytes, 0);
    task_count_matches(task, a, b, usual_rule(bytes),
                       allocate(self, sizeof(uint16_t[PREVIEWS][PREVIEWS])));
}

void count_l2(setup *self)
{
    count_previews(self, L2_BYTES);
}

void count_hamming(setup *self)
{
    count_previews(self, ORB_BYTES);
}
