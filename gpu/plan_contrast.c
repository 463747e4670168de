#include "gpu/contrast.h"
#include "gpu/planning.h"

enum {
    /* Enough that clearing and summing a block's counters is the smaller part of its work. */
    BAND_PIXELS = 32 << 10,
    MOST_TILE_BANDS = 512 /* one block adds them up */
};

static image result_plane(struct batch *batch, const gpu_operands *on)
{
    const image *shape = &on->self->result.picture;
    return batch_plane(batch, shape->width, shape->height, shape->channels);
}

static void queue_samples(struct batch *batch, stage which, const void *record, int across,
                          int height)
{
    batch_queue(batch, which, record, divide_up(across, CONTRAST_TILE_WIDTH),
                divide_up(height, CONTRAST_TILE_HEIGHT));
}

placement plan_range(struct batch *batch, const gpu_operands *on)
{
    const range_arguments *how = &on->self->ranging;
    range_record record = {on->inputs[0]->picture, result_plane(batch, on), how->range,
                           .sample_bytes = how->sample_bytes};
    if (how->range.kind != RANGE_GIVEN)
        record.running = batch_record(batch, NULL, sizeof *record.running);
    if (how->measured) record.measured = batch_result(batch, sizeof *record.measured);
    const void *placed = batch_record(batch, &record, sizeof record);
    const int across = (int)image_row_bytes(&record.to);
    if (record.running) queue_samples(batch, STAGE_EXTENT, placed, across, record.to.height);
    queue_samples(batch, STAGE_RANGE, placed, across, record.to.height);
    return (placement){.picture = record.to, .measured = record.measured};
}

void collect_range(const struct batch *batch, const placement *placed, operation *self)
{
    if (placed->measured)
        *self->ranging.measured = *(const sample_extent *)batch_on_host(batch, placed->measured);
}

placement plan_equalize(struct batch *batch, const gpu_operands *on)
{
    const equalization *how = &on->self->equalizing;
    const image to = result_plane(batch, on);
    const tiling tiles = tiling_for(how, to.width, to.height);
    equalize_record record = {on->inputs[0]->picture, to, tiles,
                              .is_adaptive = how->kind == EQUALIZE_CLAHE};
    const int bands = clamp_int((int)(tiles.area / BAND_PIXELS), 1, MOST_TILE_BANDS);
    record.band_height = divide_up(tiles.tile_height, bands);
    record.bands = divide_up(tiles.tile_height, record.band_height);
    const int histograms = tiles.columns * tiles.rows * record.bands;
    record.counts = batch_scratch(batch, (size_t)histograms * GREY_LEVELS * sizeof(uint32_t));
    record.cells = batch_scratch(batch, cell_words(&tiles) * sizeof(uint32_t));

    const void *placed = batch_record(batch, &record, sizeof record);
    batch_queue(batch, STAGE_HISTOGRAM, placed, tiles.columns, tiles.rows * record.bands);
    batch_queue(batch, STAGE_CURVES, placed, tiles.columns, tiles.rows);
    queue_samples(batch, record.is_adaptive ? STAGE_CLAHE : STAGE_EQUALIZE, placed, to.width,
                  to.height);
    return (placement){.picture = to};
}

placement plan_relight(struct batch *batch, const gpu_operands *on)
{
    const relight_record record = {on->inputs[0]->picture, on->inputs[1]->picture,
                                   result_plane(batch, on)};
    queue_samples(batch, STAGE_RELIGHT, batch_record(batch, &record, sizeof record),
                  record.to.width, record.to.height);
    return (placement){.picture = record.to};
}
