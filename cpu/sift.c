/* The operations from a prepared image to SIFT features. */
#include "core/cancel.h"
#include "cpu/operations.h"
#include "cpu/ranking.h"
#include "cpu/sift_select.h"

static void sample(const cpu_kernels *kernels, const sift_space *space, sift_patch patch,
                   int blocks, sift_samples *out)
{
    kernels->sift_sample(&space->levels[patch.octave][patch.level], &patch, blocks, out);
}

/* Returns how many there are: one or two. */
static int measure_angles(const cpu_kernels *kernels, const sift_space *space,
                          const sift_point *point, uint16_t angles[2])
{
    sift_samples samples;
    int smoothed[SIFT_ANGLE_BINS];
    sample(kernels, space, sift_angle_patch(point), SIFT_ANGLE_BLOCKS, &samples);
    kernels->sift_votes(&samples, smoothed);
    uint64_t highest = 0;
    uint64_t second = 0;
    for (int bin = 0; bin < SIFT_ANGLE_BINS; bin++) {
        const uint64_t key = sift_peak_key(smoothed, bin);
        if (key > second) second = key > highest ? highest : key;
        if (key > highest) highest = key;
    }
    angles[0] = sift_peak_angle(smoothed, highest);
    angles[1] = sift_peak_angle(smoothed, second);
    return sift_has_second_angle(highest, second) ? 2 : 1;
}

static void describe(const cpu_kernels *kernels, const sift_space *space, const sift_point *point,
                     uint8_t *out)
{
    sift_samples patches[SIFT_POOLED_SIZES];
    const int count = space->layout->pooling ? SIFT_POOLED_SIZES : 1;
    for (int i = 0; i < count; i++)
        sample(kernels, space,
               sift_descriptor_patch(point, i - count / 2, space->layout->octave_count),
               SIFT_BLOCKS, &patches[i]);
    kernels->sift_describe(patches, count, out);
}

/* The features that one chosen point gives, and where they go in the result. */
typedef struct point_features {
    uint16_t angles[2];
    int count, first;
} point_features;

/* Patches wait on memory, so points are visited by octave, band of rows and column. The low half
 * of each entry is the index of a point. */
static void order_visits(const sift_selection *chosen, uint64_t *visits)
{
    for (int i = 0; i < chosen->count; i++) {
        const sift_point *point = &chosen->points[i];
        const uint64_t place = (uint64_t)sift_octave(point->key) << 28 |
                               (uint64_t)(sift_y(point) / SIFT_SUBPIXEL / 32) << 14 |
                               (uint64_t)(sift_x(point) / SIFT_SUBPIXEL / 32);
        visits[i] = place << 32 | (uint64_t)i;
    }
    keys_sort(visits, (size_t)chosen->count);
}

/* Returns how many features there are. */
static int allot_rows(const sift_plan *layout, point_features *each, int points)
{
    int total = 0;
    for (int i = 0; i < points; i++) {
        each[i].first = total;
        each[i].count =
            min_int(min_int(each[i].count, layout->orientations), layout->quota - total);
        total += each[i].count;
    }
    return total;
}

void cpu_detect_sift(const cpu_operands *on, arena *scratch)
{
    const options *settings = on->self->describing.settings;
    const sift_plan layout = plan_sift(settings, &on->inputs[0], on->self->describing.map);
    sift_space space;
    sift_space_take(scratch, &layout, &space);
    sift_selection chosen = sift_selection_take(scratch, &layout, &on->inputs[1]);
    uint64_t *visits = arena_take(scratch, (size_t)layout.quota, sizeof *visits);
    point_features *each = arena_take(scratch, (size_t)layout.quota, sizeof *each);
    if (!scratch->memory) return;

    features *out = &on->self->result.features.found;
    out->count = 0;
    sift_space_build(&space, on->kernels, &on->inputs[0], &chosen);
    sift_selection_settle(&chosen);
    order_visits(&chosen, visits);
    for (int visit = 0; visit < chosen.count; visit++) {
        if (cancelled()) return;
        const uint32_t i = (uint32_t)visits[visit];
        each[i].count = measure_angles(on->kernels, &space, &chosen.points[i], each[i].angles);
    }
    out->count = allot_rows(&layout, each, chosen.count);
    for (int visit = 0; visit < chosen.count && !cancelled(); visit++) {
        const uint32_t i = (uint32_t)visits[visit];
        sift_point point = chosen.points[i];
        for (int k = 0, row = each[i].first; k < each[i].count; k++, row++) {
            point.angle = each[i].angles[k];
            out->corners[row] = sift_keypoint(&layout, &point);
            if (settings->descriptor == DESCRIPTOR_SIFT)
                describe(on->kernels, &space, &point, out->descriptors + row * SIFT_BYTES);
        }
    }
}

void cpu_describe_sift(const cpu_operands *on, arena *scratch)
{
    const sift_plan layout =
        plan_sift(on->self->describing.settings, &on->inputs[0], on->self->describing.map);
    sift_space space;
    sift_space_take(scratch, &layout, &space);
    if (!scratch->memory) return;

    sift_space_build(&space, on->kernels, &on->inputs[0], NULL);
    const features *points = &on->self->result.features.found;
    for (int i = 0; i < points->count && !cancelled(); i++) {
        keypoint *given = &points->corners[i];
        uint8_t *row = points->descriptors + (size_t)i * SIFT_BYTES;
        sift_point point = {0};
        const bool found = sift_locate(&layout, given, &point);
        if (isnan(given->angle)) {
            uint16_t angles[2] = {0};
            if (found) measure_angles(on->kernels, &space, &point, angles);
            point.angle = angles[0];
            given->angle = sift_degrees(point.angle);
        }
        given->undescribed = !found;
        if (found)
            describe(on->kernels, &space, &point, row);
        else
            memset(row, 0, SIFT_BYTES);
    }
}
