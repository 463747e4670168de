/* Histogram equalization: global, or contrast-limited and adaptive (Zuiderveld, Graphics Gems IV).
 */
#include "core/cancel.h"
#include "cpu/operations.h"

enum {
    TALLIES = 4 /* neighbours are often equal, and on one counter would wait for each other */
};

void look_up_row_c(const uint8_t *pixels, int count, const uint8_t table[GREY_LEVELS], uint8_t *out)
{
    for (int x = 0; x < count; x++)
        out[x] = table[pixels[x]];
}

void blend_cells_c(const uint8_t *pixels, int count, cell_row row, uint8_t *out)
{
    for (int x = 0; x < count; x++)
        out[x] = (uint8_t)blend_cell(row.cells[row.starts[x] + pixels[x]], row.across[x], row.down);
}

static void count_tile(const image *source, const tiling *tiles, int column, int row,
                       uint32_t counts[GREY_LEVELS])
{
    uint32_t tallies[TALLIES][GREY_LEVELS] = {0};
    const int right = (column + 1) * tiles->tile_width;
    const int inside = min_int(right, source->width);
    for (int y = 0; y < tiles->tile_height && !cancelled(); y++) {
        const uint8_t *pixels =
            image_row(source, mirror_index(row * tiles->tile_height + y, source->height));
        int x = column * tiles->tile_width;
        for (; x + TALLIES <= inside; x += TALLIES) {
#pragma GCC unroll 4
            for (int i = 0; i < TALLIES; i++)
                tallies[i][pixels[x + i]]++;
        }
        for (; x < right; x++)
            tallies[0][pixels[mirror_index(x, source->width)]]++;
    }
    memset(counts, 0, sizeof tallies[0]);
    for (int i = 0; i < TALLIES; i++)
        for (int level = 0; level < GREY_LEVELS; level++)
            counts[level] += tallies[i][level];
}

static void equalize_globally(const cpu_operands *on, const tiling *whole)
{
    uint32_t counts[GREY_LEVELS];
    count_tile(&on->inputs[0], whole, 0, 0, counts);
    uint8_t table[GREY_LEVELS];
    uint32_t up_to = 0;
    uint32_t darkest = 0;
    for (int level = 0; level < GREY_LEVELS; level++) {
        if (!darkest) darkest = counts[level];
        up_to += counts[level];
        table[level] = (uint8_t)equalized_level(level, up_to, darkest, whole->area);
    }
    for (int y = 0; y < on->output.height && !cancelled(); y++)
        on->kernels->look_up_row(image_row(&on->inputs[0], y), on->output.width, table,
                                 image_row(&on->output, y));
}

static void equalize_tile(const image *source, const tiling *tiles, int column, int row,
                          uint32_t *cells)
{
    uint32_t counts[GREY_LEVELS];
    count_tile(source, tiles, column, row, counts);
    uint32_t excess = 0;
    for (int level = 0; level < GREY_LEVELS; level++)
        excess += clipped_off(counts[level], tiles->clip);
    uint32_t up_to = 0;
    for (int level = 0; level < GREY_LEVELS; level++) {
        up_to += counts[level] - clipped_off(counts[level], tiles->clip);
        up_to += redistributed(level, excess);
        store_in_cells(cells, tiles, column, row, level, scaled_share(up_to, tiles->area));
    }
}

static void equalize_adaptively(const cpu_operands *on, const tiling *tiles, arena *scratch)
{
    const image *out = &on->output;
    uint32_t *cells = arena_take(scratch, cell_words(tiles), sizeof *cells);
    int32_t *starts = arena_take(scratch, (size_t)out->width, sizeof *starts);
    float *across = arena_take(scratch, (size_t)out->width, sizeof *across);
    if (!scratch->memory) return;

    for (int tile = 0; tile < tiles->columns * tiles->rows && !cancelled(); tile++)
        equalize_tile(&on->inputs[0], tiles, tile % tiles->columns, tile / tiles->columns, cells);
    for (int x = 0; x < out->width; x++) {
        const cell_place place = cell_place_of(x, tiles->tile_width);
        starts[x] = place.cell * GREY_LEVELS;
        across[x] = place.weight;
    }
    for (int y = 0; y < out->height && !cancelled(); y++) {
        const cell_place place = cell_place_of(y, tiles->tile_height);
        const cell_row row = {cells + (ptrdiff_t)place.cell * cell_row_words(tiles), starts, across,
                              place.weight};
        on->kernels->blend_cells(image_row(&on->inputs[0], y), out->width, row, image_row(out, y));
    }
}

void cpu_equalize(const cpu_operands *on, arena *scratch)
{
    const equalization *how = &on->self->equalizing;
    const tiling tiles = tiling_for(how, on->output.width, on->output.height);
    if (how->kind == EQUALIZE_CLAHE)
        equalize_adaptively(on, &tiles, scratch);
    else if (scratch->memory)
        equalize_globally(on, &tiles);
}

void cpu_relight(const cpu_operands *on, arena *scratch)
{
    (void)scratch;
    const int width = on->output.width;
    for (int y = 0; y < on->output.height && !cancelled(); y++) {
        const uint8_t *colours = image_row(&on->inputs[0], y);
        const uint8_t *greys = image_row(&on->inputs[1], y);
        uint8_t *out = image_row(&on->output, y);
        for (ptrdiff_t x = 0; x < width; x++)
            relight_pixel(colours + 3 * x, greys[x], out + 3 * x);
    }
}
