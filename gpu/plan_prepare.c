#include "gpu/planning.h"
#include "gpu/prepare.h"

static image queue_plane(batch *work, stage which, const plane_record *job, const image *tiled,
                         int tile_height)
{
    batch_queue(work, which, batch_record(work, job, sizeof *job),
                divide_up(tiled->width, PLANE_TILE_WIDTH), divide_up(tiled->height, tile_height));
    return job->to;
}

void plan_preparation(batch *work, prepared_input *prepared)
{
    task_input *input = &prepared->input;
    const options *settings = prepared->settings;
    image now = input->source.pixels ? batch_upload_plane(work, &input->source)
                                     : plan_decode(work, input, prepared->report);
    const int channels = input->picture.pixels ? input->picture.channels : 1;
    if (now.channels == 3 && (channels == 1 || settings->filter != FILTER_NONE)) {
        const plane_record job = {now, batch_plane(work, now.width, now.height, channels),
                                  .filter = settings->filter};
        now = queue_plane(work, STAGE_COLOUR, &job, &now, PLANE_TILE_HEIGHT);
    }
    if (input->map) {
        prepared->map = batch_map(work, input->map);
        input->map = &prepared->map;
        const plane_record job = {
            now, batch_plane(work, input->map->width, input->map->height, channels),
            .entries = input->map->entries};
        now = queue_plane(work, channels == 1 ? STAGE_REMAP : STAGE_REMAP_COLOUR, &job, &job.to,
                          PLANE_TILE_HEIGHT);
    }
    if (settings->upsample == 2) {
        const plane_record job = {now, batch_plane(work, 2 * now.width, 2 * now.height, channels),
                                  .nearest = settings->nearest};
        now = queue_plane(work, channels == 1 ? STAGE_UPSAMPLE : STAGE_UPSAMPLE_COLOUR, &job, &now,
                          PLANE_TILE_HEIGHT);
    }
    prepared->pixels = now;
}

image plan_mask(batch *work, const image *given, const plan *shape)
{
    const plane_record job = {
        .from = given->pixels ? batch_upload_plane(work, given) : (image){0},
        .to = batch_plane(work, shape->levels[0].width, shape->levels[0].height, 1),
        .upsample = shape->upsample,
        .roi = shape->roi,
    };
    return queue_plane(work, STAGE_MASK, &job, &job.to, PLANE_TILE_HEIGHT);
}

image plan_resize(batch *work, const image *from, const level_plan *level, int depth, bool is_mask)
{
    const plane_record job = {*from, batch_plane(work, level->width, level->height, 1),
                              .is_mask = is_mask};
    return queue_plane(work, STAGE_RESIZE + depth - 1, &job, &job.to, RESIZE_TILE_HEIGHT);
}
