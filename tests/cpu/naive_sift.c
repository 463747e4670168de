/* SIFT as the comment in core/sift_math.h tells it, with whole planes and every point kept. */
#include "core/sift_patch_math.h"
#include "tests/cpu/naive.h"

#include <stdlib.h>

typedef struct plane {
    int *pixels;
    int width, height;
} plane;

typedef struct scale_space {
    sift_plan layout;
    plane levels[SIFT_MAX_OCTAVES][SIFT_LEVELS];
} scale_space;

static plane new_plane(int width, int height)
{
    return (plane){naive_allocate((size_t)width * (size_t)height, sizeof(int)), width, height};
}

static int *at(const plane *from, int x, int y)
{
    return &from->pixels[y * from->width + x];
}

static plane filtered_and_transposed(const plane *from, const sift_filter *filter)
{
    const plane out = new_plane(from->height, from->width);
    for (int y = 0; y < from->height; y++)
        for (int x = 0; x < from->width; x++) {
            int sum = 0;
            for (int k = -filter->radius; k <= filter->radius; k++)
                sum += filter->taps[abs(k)] * *at(from, mirror_index(x + k, from->width), y);
            *at(&out, y, x) = sift_round(sum, filter->shift);
        }
    return out;
}

static plane blurred(const plane *from, const sift_filter *filter)
{
    const plane across = filtered_and_transposed(from, filter);
    const plane out = filtered_and_transposed(&across, filter);
    free(across.pixels);
    return out;
}

static void build(scale_space *space, const image *grey)
{
    static const sift_filter all_filters[2][SIFT_LEVELS] = SIFT_FILTERS;
    const sift_plan *layout = &space->layout;
    const sift_filter *filters = all_filters[sift_is_doubled(layout)];
    for (int octave = 0; octave < layout->octave_count; octave++) {
        plane *levels = space->levels[octave];
        const plane start =
            new_plane(sift_octave_width(layout, octave), sift_octave_height(layout, octave));
        for (int y = 0; y < start.height; y++)
            for (int x = 0; x < start.width; x++)
                *at(&start, x, y) = octave ? *at(&space->levels[octave - 1][3], 2 * x, 2 * y)
                                           : sift_source_pixel(grey, layout->first_octave, x, y);
        levels[0] = octave ? start : blurred(&start, &filters[0]);
        if (!octave) free(start.pixels);
        for (int level = 1; level < SIFT_LEVELS; level++)
            levels[level] = blurred(&levels[level - 1], &filters[level]);
    }
}

static int sample(const scale_space *space, const sift_patch *patch, int blocks, int column,
                  int row)
{
    const plane *from = &space->levels[patch->octave][patch->level];
    const int x = sift_sample_x(patch, blocks, column, row, from->width);
    const int y = sift_sample_y(patch, blocks, column, row, from->height);
    const int *top = at(from, x >> 8, y >> 8);
    return sift_blend(top[0], top[1], top[from->width], top[from->width + 1], x, y);
}

static sift_gradient gradient_at(const scale_space *space, sift_patch patch, int blocks, int block)
{
    const int column = block % blocks;
    const int row = block / blocks;
    return sift_gradient_of(sample(space, &patch, blocks, column, row),
                            sample(space, &patch, blocks, column + 1, row),
                            sample(space, &patch, blocks, column, row + 1),
                            sample(space, &patch, blocks, column + 1, row + 1));
}

/* Of keys, or of points, which begin with theirs. */
static int by_falling_key(const void *a, const void *b)
{
    return (*(const uint64_t *)a < *(const uint64_t *)b) -
           (*(const uint64_t *)a > *(const uint64_t *)b);
}

static int find_angles(const scale_space *space, const sift_point *point, uint16_t *angles)
{
    uint32_t votes[SIFT_ANGLE_BINS] = {0};
    for (int block = 0; block < SIFT_ANGLE_BLOCKS * SIFT_ANGLE_BLOCKS; block++) {
        const sift_vote vote =
            sift_vote_of(gradient_at(space, sift_angle_patch(point), SIFT_ANGLE_BLOCKS, block),
                         sift_angle_weight(block % SIFT_ANGLE_BLOCKS, block / SIFT_ANGLE_BLOCKS));
        votes[vote.bin] += vote.own;
        votes[(vote.bin + 1) % SIFT_ANGLE_BINS] += vote.next;
    }
    int smoothed[SIFT_ANGLE_BINS];
    uint64_t keys[SIFT_ANGLE_BINS];
    for (int bin = 0; bin < SIFT_ANGLE_BINS; bin++)
        smoothed[bin] = sift_smoothed(votes, bin);
    for (int bin = 0; bin < SIFT_ANGLE_BINS; bin++)
        keys[bin] = sift_peak_key(smoothed, bin);
    qsort(keys, SIFT_ANGLE_BINS, sizeof *keys, by_falling_key);
    angles[0] = sift_peak_angle(smoothed, keys[0]);
    angles[1] = sift_peak_angle(smoothed, keys[1]);
    return 1 + sift_has_second_angle(keys[0], keys[1]);
}

/* The totals have 64 bits here, so one that outgrew the back ends' 32 would show. */
static void describe(const scale_space *space, const sift_point *point, uint8_t *out)
{
    uint64_t totals[SIFT_BYTES] = {0};
    for (int size = -space->layout.pooling; size <= space->layout.pooling; size++) {
        const sift_patch patch = sift_descriptor_patch(point, size, space->layout.octave_count);
        for (int block = 0; block < SIFT_BLOCKS * SIFT_BLOCKS; block++) {
            const sift_shares shares =
                sift_shares_of(gradient_at(space, patch, SIFT_BLOCKS, block));
            for (int cell = 0; cell < SIFT_CELLS * SIFT_CELLS; cell++) {
                const uint64_t weight =
                    (uint64_t)sift_cell_weight(cell / SIFT_CELLS, block / SIFT_BLOCKS) *
                    sift_cell_weight(cell % SIFT_CELLS, block % SIFT_BLOCKS);
                totals[cell * SIFT_BINS + shares.axis_bin] += weight * shares.axis;
                totals[cell * SIFT_BINS + shares.diagonal_bin] += weight * shares.diagonal;
            }
        }
    }
    uint64_t squares = 0;
    uint32_t sum = 0;
    for (int i = 0; i < SIFT_BYTES; i++)
        squares += (totals[i] >> 8) * (totals[i] >> 8);
    for (int i = 0; i < SIFT_BYTES; i++)
        sum += totals[i] = min_size(totals[i] >> 8, sift_ceiling(squares));
    for (int i = 0; i < SIFT_BYTES; i++)
        out[i] = sift_byte((uint32_t)totals[i], sift_gain(sum));
}

static bool find_point(const scale_space *space, int octave, int level, int x, int y,
                       sift_point *out)
{
    const plane *levels = &space->levels[octave][level];
    if (abs(*at(levels + 1, x, y) - *at(levels, x, y)) < SIFT_LEAST_PEAK) return false;
    int cube[SIFT_CUBE];
    for (int i = 0; i < SIFT_CUBE; i++)
        cube[i] = *at(levels + i / 9, x + i % 3 - 1, y + i / 3 % 3 - 1) -
                  *at(levels + i / 9 - 1, x + i % 3 - 1, y + i / 3 % 3 - 1);
    return sift_is_extremum(cube) &&
           sift_fit(cube, sift_place(octave, level, x, y), space->layout.base_sigma, out);
}

static int list_points(const scale_space *space, const image *mask, sift_point *out)
{
    int count = 0;
    for (int octave = 0; octave < space->layout.octave_count; octave++)
        for (int level = 1; level <= SIFT_SCALES; level++)
            for (int y = SIFT_BORDER; y < space->levels[octave]->height - SIFT_BORDER; y++)
                for (int x = SIFT_BORDER; x < space->levels[octave]->width - SIFT_BORDER; x++)
                    count += find_point(space, octave, level, x, y, &out[count]) &&
                             sift_allows(&space->layout, mask, &out[count]);
    qsort(out, (size_t)count, sizeof *out, by_falling_key);
    return count;
}

/* Marks the points that the cells take, a round at a time. With no grid there is one cell. */
static bool *take_turns(const sift_plan *layout, const sift_point *points, int count)
{
    bool *taken = naive_allocate((size_t)count, sizeof(bool));
    for (int room = min_int(layout->quota, count); room > 0;) {
        bool has_had_turn[MAX_GRID_SIDE * MAX_GRID_SIDE] = {false};
        for (int i = 0; i < count && room > 0; i++) {
            bool *cell = &has_had_turn[sift_cell(layout, &points[i])];
            if (taken[i] || *cell) continue;
            taken[i] = *cell = true;
            room--;
        }
    }
    return taken;
}

static void detect(const scale_space *space, const image *mask, features *out)
{
    const sift_plan *layout = &space->layout;
    sift_point *points =
        naive_allocate((size_t)layout->first_width * (size_t)layout->first_height, sizeof *points);
    const int count = list_points(space, mask, points);
    bool *taken = take_turns(layout, points, count);
    out->count = 0;
    for (int i = 0; i < count; i++) {
        uint16_t angles[2];
        const int found = taken[i] ? find_angles(space, &points[i], angles) : 0;
        for (int k = 0; k < found && k < layout->orientations && out->count < layout->quota; k++) {
            points[i].angle = angles[k];
            if (out->descriptors)
                describe(space, &points[i], out->descriptors + out->count * SIFT_BYTES);
            out->corners[out->count++] = sift_keypoint(layout, &points[i]);
        }
    }
    free(taken);
    free(points);
}

static void describe_given(const scale_space *space, keypoint *given, uint8_t *out)
{
    sift_point point = {0};
    uint16_t angles[2] = {0};
    given->undescribed = !sift_locate(&space->layout, given, &point);
    if (isnan(given->angle)) {
        if (!given->undescribed) find_angles(space, &point, angles);
        point.angle = angles[0];
        given->angle = sift_degrees(angles[0]);
    }
    memset(out, 0, SIFT_BYTES);
    if (!given->undescribed) describe(space, &point, out);
}

void naive_sift(const image *grey, const options *settings, fixture_input *input)
{
    scale_space space = {.layout = plan_sift(settings, grey, input->map)};
    build(&space, grey);
    if (input->wanted == FEATURES_DETECTED) detect(&space, &input->mask, &input->found);
    for (int i = 0; input->wanted == FEATURES_AT_POINTS && i < input->found.count; i++)
        describe_given(&space, &input->found.corners[i], input->found.descriptors + i * SIFT_BYTES);
    for (int octave = 0; octave < space.layout.octave_count; octave++)
        for (int level = 0; level < SIFT_LEVELS; level++)
            free(space.levels[octave][level].pixels);
}
