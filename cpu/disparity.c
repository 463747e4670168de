/* Dense stereo in one pass down the picture, so that only a row of costs is ever held. */
#include "core/cancel.h"
#include "cpu/operations.h"

#include <stdlib.h>

typedef struct eye {
    image picture;
    const uint16_t *clearance; /* or NULL */
    uint8_t *lines;            /* a ring of CENSUS_ROWS padded rows */
    const uint8_t *window[CENSUS_ROWS];
} eye;

typedef struct matcher {
    const cpu_kernels *kernels;
    const disparity_search *search;
    int width, height; /* along the search and across it */
    eye left, right;
    stereo_row row;
    uint32_t *unshifted; /* the right census */
    stereo_winner *winners;
    uint32_t *claims;         /* indexed as row.right is */
    disparity_level *checked; /* a ring of three padded rows */
    disparity_level *levels;
    int32_t *parents, *labels;
    uint8_t jump_penalties[256];
} matcher;

static size_t line_pitch(const matcher *self)
{
    return (size_t)self->width + 2 * (size_t)CENSUS_RADIUS + STEREO_SLACK;
}

static eye take_eye(const matcher *self, const cpu_operands *on, int side, arena *scratch)
{
    const lens_map *map = self->search->maps[side];
    return (eye){.picture = on->inputs[side],
                 .clearance = map ? map->clearance : NULL,
                 .lines = arena_take(scratch, CENSUS_ROWS, line_pitch(self))};
}

static uint8_t *take_paths(const stereo_row *row, int count, arena *scratch)
{
    const size_t bytes = STEREO_SLACK + (size_t)count * (size_t)path_pitch(row);
    uint8_t *walls = arena_take(scratch, bytes, 1);
    return walls ? (uint8_t *)memset(walls, PATH_WALL, bytes) + STEREO_SLACK : NULL;
}

static void *take_zeros(arena *scratch, size_t count, size_t size)
{
    void *zeros = arena_take(scratch, count, size);
    return zeros ? memset(zeros, 0, count * size) : NULL;
}

/* A row of words that starts padded_count before its pixel 0. */
static uint32_t *take_right_row(const stereo_row *row, arena *scratch)
{
    const size_t count = (size_t)row->padded_count + (size_t)row->width;
    uint32_t *words = arena_take(scratch, count, sizeof *words);
    if (!words) return NULL;
    for (size_t i = 0; i < count; i++)
        words[i] = BLIND_RIGHT_CENSUS;
    return words + row->padded_count;
}

static void take_memory(matcher *self, const cpu_operands *on, arena *scratch)
{
    const size_t slack_width = (size_t)self->width + STEREO_SLACK;
    const size_t area = (size_t)self->width * (size_t)self->height;
    stereo_row *row = &self->row;
    row->width = self->width;
    row->count = self->search->count;
    row->padded_count = (int)round_up((size_t)row->count, STEREO_SLACK);
    row->left = arena_take(scratch, slack_width, sizeof *row->left);
    row->right = take_right_row(row, scratch);
    row->from_above = take_zeros(scratch, slack_width, 1);
    row->from_before = take_zeros(scratch, slack_width, 1);
    row->above = take_paths(row, self->width, scratch);
    row->downward = take_paths(row, self->width, scratch);
    row->least_above = take_zeros(scratch, slack_width, 1);
    row->sideways = take_paths(row, 2, scratch);
    row->costs = arena_take(scratch, (size_t)self->width, (size_t)row->padded_count);
    row->partial_sums = arena_take(scratch, (size_t)self->width, (size_t)row->padded_count);
    row->planes = arena_take(scratch, CENSUS_PLANES, slack_width + (size_t)row->padded_count);
    self->left = take_eye(self, on, 0, scratch);
    self->right = take_eye(self, on, 1, scratch);
    self->unshifted = arena_take(scratch, slack_width, sizeof *self->unshifted);
    self->winners = arena_take(scratch, slack_width, sizeof *self->winners);
    self->claims = take_right_row(row, scratch);
    self->checked = arena_take(scratch, 3 * line_pitch(self), sizeof *self->checked);
    self->levels = arena_take(scratch, area + STEREO_SLACK, sizeof *self->levels);
    self->parents = arena_take(scratch, area, sizeof *self->parents);
    self->labels = take_zeros(scratch, slack_width, sizeof *self->labels);
}

/* Moves the window down, so that its last row is `y`. Pixels outside repeat the edge. */
static void admit_line(const matcher *self, eye *of, int y)
{
    const size_t slot = (size_t)(y + CENSUS_RADIUS) % CENSUS_ROWS;
    uint8_t *line = of->lines + slot * line_pitch(self) + CENSUS_RADIUS;
    y = clamp_int(y, 0, self->height - 1);
    if (self->search->is_vertical)
        for (int x = 0; x < self->width; x++)
            line[x] = image_row(&of->picture, x)[y];
    else
        memcpy(line, image_row(&of->picture, y), (size_t)self->width);
    memset(line - CENSUS_RADIUS, line[0], CENSUS_RADIUS);
    memset(line + self->width, line[self->width - 1], CENSUS_RADIUS);
    memmove((void *)of->window, (void *)(of->window + 1), (CENSUS_ROWS - 1) * sizeof *of->window);
    of->window[CENSUS_ROWS - 1] = line;
}

static size_t index_at(const matcher *self, int x, int y)
{
    return picture_index(self->search->is_vertical, self->left.picture.width, x, y);
}

static void take_censuses(const matcher *self, int y)
{
    const stereo_row *row = &self->row;
    self->kernels->census_row(self->left.window, self->width, row->left);
    self->kernels->census_row(self->right.window, self->width, self->unshifted);
    for (int x = 0; self->left.clearance && x < self->width; x++)
        if (self->left.clearance[index_at(self, x, y)] <= CENSUS_RADIUS)
            row->left[x] |= CENSUS_BLIND;
    for (int x = 0; self->right.clearance && x < self->width; x++)
        if (self->right.clearance[index_at(self, x, y)] <= CENSUS_RADIUS)
            self->unshifted[x] = BLIND_RIGHT_CENSUS;
    const int shift = self->search->min_disparity;
    const int first = max_int(shift, -row->padded_count);
    const int end = self->width + min_int(shift, 0);
    if (first < end)
        memcpy(row->right + first, self->unshifted + first - shift,
               (size_t)(end - first) * sizeof *row->right);
}

static void set_penalties(const matcher *self, const uint8_t *a, const uint8_t *b, int count,
                          uint8_t *out)
{
    for (int x = 0; x < count; x++)
        out[x] = self->jump_penalties[abs(a[x] - b[x])];
}

static disparity_level *checked_row(const matcher *self, int y)
{
    return self->checked + (size_t)(clamp_int(y, 0, self->height - 1) % 3) * line_pitch(self) + 1;
}

static void check_winners(const matcher *self, disparity_level *out)
{
    const stereo_row *row = &self->row;
    memset(self->claims - row->count, 0xFF, (size_t)(row->count + row->width) * sizeof(uint32_t));
    for (int x = 0; x < self->width; x++) {
        const stereo_winner won = self->winners[x];
        out[x] = 0;
        if ((row->left[x] | row->right[x - won.d]) & CENSUS_BLIND) continue;
        const uint32_t claim = claim_of(won.best, won.d);
        uint32_t *held = &self->claims[x - won.d];
        *held = claim < *held ? claim : *held;
        if (is_unique(won.best, won.rival))
            out[x] =
                (disparity_level)refined_level(won.d, row->count, won.before, won.best, won.after);
    }
    for (int x = 0; x < self->width; x++)
        if (!claim_allows(self->claims[x - self->winners[x].d], self->winners[x].d)) out[x] = 0;
    out[-1] = out[0];
    out[self->width] = out[self->width - 1];
}

static void take_median(const matcher *self, int y)
{
    const disparity_level *const rows[3] = {checked_row(self, y - 1), checked_row(self, y),
                                            checked_row(self, y + 1)};
    self->kernels->median_row(rows, self->width, self->levels + (ptrdiff_t)y * self->width);
}

static void match_rows(matcher *self)
{
    stereo_row *row = &self->row;
    for (int y = -2 * CENSUS_RADIUS; y < self->height; y++) {
        admit_line(self, &self->left, y + CENSUS_RADIUS);
        admit_line(self, &self->right, y + CENSUS_RADIUS);
        if (y < 0) continue;
        take_censuses(self, y);
        const uint8_t *greys = self->left.window[CENSUS_RADIUS];
        set_penalties(self, greys, greys + 1, self->width - 1, row->from_before + 1);
        if (y)
            set_penalties(self, greys, self->left.window[CENSUS_RADIUS - 1], self->width,
                          row->from_above);
        self->kernels->stereo_winners(row, self->winners);
        if (cancelled()) return;
        uint8_t *const spare = row->above;
        row->above = row->downward;
        row->downward = spare;
        check_winners(self, checked_row(self, y));
        if (y) take_median(self, y - 1);
    }
    take_median(self, self->height - 1);
}

static void fill_holes(const matcher *self, int y, disparity_level *row)
{
    for (int x = 0, end; x < self->width; x = end + 1) {
        for (end = x; end < self->width && !row[end];)
            end++;
        const int level = background_level(x ? row[x - 1] : 0, end < self->width ? row[end] : 0);
        for (; x < end; x++)
            if (!self->left.clearance || self->left.clearance[index_at(self, x, y)])
                row[x] = (disparity_level)level;
    }
}

static void write_values(const matcher *self, float *out)
{
    const disparity_search search = *self->search;
    const ptrdiff_t step = search.is_vertical ? self->height : 1;
    for (int y = 0; y < self->height && !cancelled(); y++) {
        disparity_level *row = self->levels + (ptrdiff_t)y * self->width;
        if (search.fills_holes) fill_holes(self, y, row);
        float *values = out + index_at(self, 0, y);
        for (int x = 0; x < self->width; x++)
            values[x * step] = value_of_level(&search, row[x]);
    }
}

void cpu_disparity(const cpu_operands *on, arena *scratch)
{
    const disparity_search *search = &on->self->search;
    const image *shape = &on->self->inputs[0]->result.picture;
    matcher self = {.kernels = on->kernels,
                    .search = search,
                    .width = search->is_vertical ? shape->height : shape->width,
                    .height = search->is_vertical ? shape->width : shape->height};
    take_memory(&self, on, scratch);
    if (!scratch->memory) return;
    for (int contrast = 0; contrast < 256; contrast++)
        self.jump_penalties[contrast] = (uint8_t)jump_penalty(contrast);
    match_rows(&self);
    remove_speckles(self.levels, self.width, self.height, self.parents, self.labels);
    write_values(&self, on->self->result.disparities);
}
