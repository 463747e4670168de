#include "cpu/sift_space.h"

#include "cpu/kernels.h"
#include "cpu/sift_select.h"

static const sift_filter FILTERS[2][SIFT_LEVELS] = SIFT_FILTERS;

void sift_blur_c(const int16_t *const *rows, const sift_filter *filter, int count, int16_t *out)
{
    for (int first = 0; first < count; first += SIFT_ROW_PADDING) {
        int sums[SIFT_ROW_PADDING];
        for (int x = 0; x < SIFT_ROW_PADDING; x++)
            sums[x] = filter->taps[0] * rows[0][first + x];
        for (int k = 1; k <= filter->radius; k++)
            for (int x = 0; x < SIFT_ROW_PADDING; x++)
                sums[x] += filter->taps[k] * (int16_t)(rows[-k][first + x] + rows[k][first + x]);
        for (int x = 0; x < SIFT_ROW_PADDING; x++)
            out[first + x] = (int16_t)sift_round(sums[x], filter->shift);
    }
}

static int difference(const sift_window *window, int level, int row, int x)
{
    return window->rows[level + 1][row][x] - window->rows[level][row][x];
}

static bool is_peak(const sift_window *window, int level, int x)
{
    const int centre = difference(window, level, 1, x);
    const int sign = centre < 0 ? -1 : 1;
    if (sign * centre < SIFT_LEAST_PEAK) return false;
    /* Its own level comes first, since most pixels lose there. */
    for (int turn = 1; turn <= 3; turn++)
        for (int row = 0; row < 3; row++)
            for (int column = x - 1; column <= x + 1; column++)
                if (sign * (centre - difference(window, level - 1 + turn % 3, row, column)) < 0)
                    return false;
    return true;
}

int sift_peaks_c(const sift_window *window, int first, int count, uint16_t *out)
{
    int found = 0;
    for (int level = 1; level <= SIFT_SCALES; level++)
        for (int i = 0; i < count; i++)
            if (is_peak(window, level, first + i))
                out[found++] = (uint16_t)((level - 1) * SIFT_PEAK_COLUMNS + i);
    return found;
}

static sift_plane take_plane(arena *scratch, int width, int height, int kept_rows)
{
    const size_t stride = round_up((size_t)width, SIFT_ROW_PADDING) + SIFT_ROW_PADDING;
    int16_t *memory =
        arena_take(scratch, stride * (size_t)kept_rows + SIFT_ROW_PADDING, sizeof *memory);
    return (sift_plane){memory ? memory + SIFT_ROW_PADDING : NULL, (ptrdiff_t)stride, width, height,
                        kept_rows};
}

void sift_space_take(arena *scratch, const sift_plan *layout, sift_space *out)
{
    const sift_filter *filters = FILTERS[sift_is_doubled(layout)];
    *out = (sift_space){.layout = layout, .source = take_plane(scratch, layout->first_width, 0, 1)};
    int lead = 3; /* a level runs ahead of the search by the radii of the filters above it */
    for (int level = SIFT_LEVELS - 1; level >= 0; lead += filters[level--].radius) {
        out->across[level] =
            take_plane(scratch, layout->first_width, 0, 2 * filters[level].radius + 1);
        for (int octave = 0; octave < layout->octave_count; octave++) {
            const int height = sift_octave_height(layout, octave);
            const bool is_whole = level >= 1 && level <= SIFT_SCALES;
            out->levels[octave][level] = take_plane(scratch, sift_octave_width(layout, octave),
                                                    height, is_whole ? height : lead);
        }
    }
}

static int16_t *plane_row(const sift_plane *plane, int y)
{
    return plane->pixels + y % plane->kept_rows * plane->stride;
}

static void mirror_ends(int16_t *row, int width)
{
    for (int k = 1; k <= SIFT_MAX_RADIUS; k++) {
        row[-k] = row[k];
        row[width - 1 + k] = row[width - 1 - k];
    }
}

/* These two are sift_source_pixel() for a row, in forms that the compiler vectorises. */
static void double_row(const image *grey, int y, int16_t *restrict out)
{
    const uint8_t *upper = image_row(grey, y >> 1);
    const uint8_t *lower = image_row(grey, min_int((y + 1) >> 1, grey->height - 1));
    const ptrdiff_t last = grey->width - 1;
    for (ptrdiff_t x = 0; x < last; x++) {
        const int left = upper[x] + lower[x];
        const int right = upper[x + 1] + lower[x + 1];
        out[2 * x] = (int16_t)((left << (SIFT_PIXEL_SHIFT - 1)) - SIFT_PIXEL_BIAS);
        out[2 * x + 1] = (int16_t)(((left + right) << (SIFT_PIXEL_SHIFT - 2)) - SIFT_PIXEL_BIAS);
    }
    out[2 * last] = out[2 * last + 1] =
        (int16_t)(sift_source_pixel(grey, -1, 2 * (int)last, y) - SIFT_PIXEL_BIAS);
}

static inline void shrink_row(image grey, int first_octave, int y, int16_t *restrict out)
{
    for (int x = 0; x < grey.width >> first_octave; x++)
        out[x] = (int16_t)(sift_source_pixel(&grey, first_octave, x, y) - SIFT_PIXEL_BIAS);
}

typedef struct octave_pass {
    const sift_space *space;
    const cpu_kernels *kernels;
    const image *grey;
    int octave;
    int made[SIFT_LEVELS], made_across[SIFT_LEVELS]; /* rows so far */
} octave_pass;

static const int16_t *source_row(const octave_pass *pass, int y)
{
    const sift_plan *layout = pass->space->layout;
    int16_t *row = pass->space->source.pixels;
    if (sift_is_doubled(layout))
        double_row(pass->grey, y, row);
    else if (layout->first_octave == 0)
        shrink_row(*pass->grey, 0, y, row);
    else if (layout->first_octave == 1)
        shrink_row(*pass->grey, 1, y, row);
    else
        shrink_row(*pass->grey, layout->first_octave, y, row);
    mirror_ends(row, layout->first_width);
    return row;
}

static void halve_row(const int16_t *from, int count, int16_t *restrict out)
{
    for (ptrdiff_t x = 0; x < count; x++)
        out[x] = from[2 * x];
}

static const int16_t *level_row(octave_pass *pass, int level, int y);

static void filter_row(octave_pass *pass, int level, int y, int16_t *out)
{
    const sift_filter *filter = &FILTERS[sift_is_doubled(pass->space->layout)][level];
    const sift_plane *plane = &pass->space->levels[pass->octave][level];
    const sift_plane *across = &pass->space->across[level];
    const int radius = filter->radius;
    const int16_t *rows[2 * SIFT_MAX_RADIUS + 1];
    while (pass->made_across[level] <= min_int(y + radius, plane->height - 1)) {
        const int next = pass->made_across[level]++;
        const int16_t *below = level ? level_row(pass, level - 1, next) : source_row(pass, next);
        for (int k = -radius; k <= radius; k++)
            rows[radius + k] = below + k;
        pass->kernels->sift_blur(rows + radius, filter, plane->width, plane_row(across, next));
    }
    for (int k = -radius; k <= radius; k++)
        rows[radius + k] = plane_row(across, mirror_index(y + k, plane->height));
    pass->kernels->sift_blur(rows + radius, filter, plane->width, out);
}

/* Makes the level as far as row y, and those below it as far as that needs. */
static const int16_t *level_row(octave_pass *pass, int level, int y)
{
    const sift_plane *plane = &pass->space->levels[pass->octave][level];
    while (pass->made[level] <= y) {
        const int next = pass->made[level]++;
        int16_t *row = plane_row(plane, next);
        if (level == 0 && pass->octave > 0)
            halve_row(plane_row(&pass->space->levels[pass->octave - 1][SIFT_SCALES], 2 * next),
                      plane->width, row);
        else
            filter_row(pass, level, next, row);
        mirror_ends(row, plane->width);
    }
    return plane_row(plane, y);
}

static void offer_peak(const octave_pass *pass, const sift_window *window, int level, int x, int y,
                       sift_selection *chosen)
{
    int cube[SIFT_CUBE];
    for (int layer = 0; layer < 3; layer++)
        for (int row = 0; row < 3; row++)
            for (int column = 0; column < 3; column++)
                cube[9 * layer + 3 * row + column] =
                    difference(window, level - 1 + layer, row, x - 1 + column);
    sift_point point;
    if (sift_is_extremum(cube) && sift_fit(cube, sift_place(pass->octave, level, x, y),
                                           pass->space->layout->base_sigma, &point))
        sift_selection_offer(chosen, &point);
}

static void search_row(const octave_pass *pass, int y, sift_selection *chosen)
{
    const sift_plane *levels = pass->space->levels[pass->octave];
    sift_window window;
    for (int level = 0; level < SIFT_LEVELS; level++)
        for (int row = 0; row < 3; row++)
            window.rows[level][row] = plane_row(&levels[level], y - 1 + row);
    const int end = levels->width - SIFT_BORDER;
    for (int first = SIFT_BORDER; first < end; first += SIFT_PEAK_COLUMNS) {
        uint16_t peaks[SIFT_SCALES * SIFT_PEAK_COLUMNS];
        const int count = pass->kernels->sift_peaks(&window, first,
                                                    min_int(end - first, SIFT_PEAK_COLUMNS), peaks);
        for (int i = 0; i < count; i++)
            offer_peak(pass, &window, 1 + peaks[i] / SIFT_PEAK_COLUMNS,
                       first + peaks[i] % SIFT_PEAK_COLUMNS, y, chosen);
    }
}

void sift_space_build(sift_space *space, const cpu_kernels *kernels, const image *grey,
                      sift_selection *chosen)
{
    const int top = chosen ? SIFT_LEVELS - 1 : SIFT_SCALES;
    for (int octave = 0; octave < space->layout->octave_count; octave++) {
        octave_pass pass = {space, kernels, grey, .octave = octave};
        const int height = sift_octave_height(space->layout, octave);
        for (int y = 0; y < height; y++) {
            if (cancelled()) return;
            level_row(&pass, top, y);
            if (chosen && y > SIFT_BORDER && y <= height - SIFT_BORDER)
                search_row(&pass, y - 1, chosen);
        }
    }
}
