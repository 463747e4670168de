#include "gpu/planning.h"
#include "gpu/prepare.h"

static image queue_plane(struct batch *batch, stage which, const plane_record *record,
                         const image *tiled, int tile_height)
{
    batch_queue(batch, which, batch_record(batch, record, sizeof *record),
                divide_up(tiled->width, PLANE_TILE_WIDTH), divide_up(tiled->height, tile_height));
    return record->to;
}

placement plan_load(struct batch *batch, const gpu_operands *on)
{
    const load_arguments *load = &on->self->load;
    if (load->on_host.pixels)
        return (placement){.picture =
                               batch_copy_plane_in(batch, &load->on_host, cudaMemcpyHostToDevice)};
    /* Kernels count on our planes' alignment and slack, which the caller's memory lacks. */
    if (load->is_on_device)
        return (placement){.picture =
                               batch_copy_plane_in(batch, &load->given, cudaMemcpyDeviceToDevice)};
    return (placement){.picture =
                           plan_decode(batch, load->jpeg, &on->self->result.picture, on->report)};
}

static plane_record between_planes(struct batch *batch, const gpu_operands *on)
{
    const image *shape = &on->self->result.picture;
    return (plane_record){.from = on->inputs[0]->picture,
                          .to = batch_plane(batch, shape->width, shape->height, shape->channels)};
}

static placement place_plane(struct batch *batch, stage which, const plane_record *record,
                             const image *tiled)
{
    return (placement){.picture = queue_plane(batch, which, record, tiled, PLANE_TILE_HEIGHT)};
}

placement plan_crop(struct batch *batch, const gpu_operands *on)
{
    plane_record record = between_planes(batch, on);
    record.from = cropped_part(on->self, &record.from);
    const image bytes = {.width = (int)image_row_bytes(&record.to), .height = record.to.height};
    return place_plane(batch, STAGE_CROP, &record, &bytes);
}

placement plan_unpack(struct batch *batch, const gpu_operands *on)
{
    plane_record record = between_planes(batch, on);
    record.unpack = on->self->unpack;
    return place_plane(batch, STAGE_UNPACK, &record, &record.to);
}

placement plan_filter(struct batch *batch, const gpu_operands *on)
{
    plane_record record = between_planes(batch, on);
    record.filter = on->self->filter;
    return place_plane(batch, STAGE_COLOUR, &record, &record.to);
}

placement plan_remap(struct batch *batch, const gpu_operands *on)
{
    const lens_map *map = on->self->map;
    const cache_key key = {map->id, CACHED_MAP};
    plane_record record = between_planes(batch, on);
    const size_t area = image_area(&record.to);
    if (!map->offsets) {
        record.entries = batch_upload_once(batch, key, map->entries, area * sizeof(map_entry));
        return place_plane(batch, STAGE_REMAP_ENTRIES, &record, &record.to);
    }
    record.offsets = batch_upload_once(batch, key, map->offsets, area * sizeof(map_offset));
    return place_plane(batch, record.to.channels == 1 ? STAGE_REMAP : STAGE_REMAP_COLOUR, &record,
                       &record.to);
}

placement plan_upsample(struct batch *batch, const gpu_operands *on)
{
    plane_record record = between_planes(batch, on);
    record.nearest = on->self->nearest;
    return place_plane(batch, record.to.channels == 1 ? STAGE_UPSAMPLE : STAGE_UPSAMPLE_COLOUR,
                       &record, &record.from);
}

image plan_mask(struct batch *batch, const placement *given, const plan *shape)
{
    const plane_record record = {
        .from = given ? given->picture : (image){0},
        .to = batch_plane(batch, shape->levels[0].width, shape->levels[0].height, 1),
        .upsample = shape->upsample,
        .roi = shape->roi,
    };
    return queue_plane(batch, STAGE_MASK, &record, &record.to, PLANE_TILE_HEIGHT);
}

image plan_resize(struct batch *batch, const image *from, const level_plan *level, int depth,
                  bool is_mask)
{
    const plane_record record = {*from, batch_plane(batch, level->width, level->height, 1),
                                 .is_mask = is_mask};
    return queue_plane(batch, STAGE_RESIZE + depth - 1, &record, &record.to, RESIZE_TILE_HEIGHT);
}
