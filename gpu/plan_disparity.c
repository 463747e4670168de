#include "gpu/disparity.h"
#include "gpu/planning.h"

/* The first of the path kernels that holds this many disparities. */
static int path_kernel_for(int count)
{
    int kernel = 0;
    while (2 * WARP << kernel < count)
        kernel++;
    return kernel;
}

static void take_planes(struct batch *batch, int lane_disparities, disparity_record *record)
{
    const size_t rows = (size_t)record->quad_rows;
    const size_t quads = rows * (size_t)record->quad_columns;
    const size_t right_bytes = rows * (size_t)right_quad_columns(record) * sizeof(word_quad);
    const size_t area = image_area(&record->pictures[0]);
    const size_t tiled_area = round_up((size_t)record->width, REGION_TILE) *
                              round_up((size_t)record->height, REGION_TILE);
    record->left = batch_scratch(batch, quads * sizeof(left_quad));
    record->right = batch_scratch(batch, right_bytes);
    record->claims = batch_scratch(batch, right_bytes);
    record->path_sums = batch_scratch(
        batch, quads * (size_t)(record->stored_lanes * lane_disparities) * sizeof(uint32_t));
    record->winners = batch_scratch(batch, area * sizeof *record->winners);
    record->levels = batch_scratch(batch, area * sizeof *record->levels);
    record->labels = batch_scratch(batch, area * sizeof *record->labels);
    record->parents = batch_scratch(batch, tiled_area * sizeof *record->parents);
    record->sizes = batch_scratch(batch, tiled_area * sizeof *record->sizes);
    record->values = batch_scratch(batch, area * sizeof *record->values);
}

static void queue_stages(struct batch *batch, int path_kernel, const disparity_record *record)
{
    const void *in_table = batch_record(batch, record, sizeof *record);
    batch_queue(batch, STAGE_CENSUS, in_table,
                left_census_tiles(record) +
                    divide_up(2 * right_quad_columns(record), CENSUS_TILE_WIDTH),
                divide_up(record->height, CENSUS_TILE_HEIGHT));
    batch_queue(batch, STAGE_DOWNWARD + path_kernel, in_table, record->quad_columns / CHUNK_QUADS,
                1);
    batch_queue(batch, STAGE_SIDEWAYS + path_kernel, in_table, 1, record->quad_rows);
    for (stage which = STAGE_REGIONS; which <= STAGE_COUNT_REGIONS; which++)
        batch_queue(batch, which, in_table, divide_up(record->width, REGION_TILE),
                    divide_up(record->height, REGION_TILE));
    const int bands = divide_up(record->height, VALUE_TILE_HEIGHT);
    batch_queue(batch, STAGE_DISPARITY_VALUES, in_table, divide_up(record->width, VALUE_TILE_WIDTH),
                bands);
    if (record->search.fills_holes) batch_queue(batch, STAGE_FILL_HOLES, in_table, 1, bands);
}

placement plan_disparity(struct batch *batch, const gpu_operands *on)
{
    const disparity_search *search = &on->self->search;
    const image *shape = &on->self->inputs[0]->result.picture;
    const int path_kernel = path_kernel_for(search->count);
    const int lane_disparities = 2 << path_kernel;
    disparity_record record = {
        .search = *search,
        .width = search->is_vertical ? shape->height : shape->width,
        .height = search->is_vertical ? shape->width : shape->height,
        .margin_quads = WARP * lane_disparities / 2,
        .stored_lanes = min_int(WARP, (divide_up(search->count, lane_disparities) + 2) / 2 * 2),
    };
    record.quad_columns = divide_up(record.width, 2 * CHUNK_QUADS) * CHUNK_QUADS;
    record.quad_rows = divide_up(record.height, 2);
    for (int side = 0; side < 2; side++) {
        const lens_map *map = search->maps[side];
        record.pictures[side] = on->inputs[side]->picture;
        record.search.maps[side] = NULL;
        if (map && map->clearance)
            record.clearances[side] =
                batch_upload_once(batch, (cache_key){map->id, CACHED_CLEARANCE}, map->clearance,
                                  image_area(shape) * sizeof *map->clearance);
    }
    take_planes(batch, lane_disparities, &record);
    queue_stages(batch, path_kernel, &record);
    batch_download(batch, on->self->result.disparities, record.values,
                   image_area(shape) * sizeof *record.values);
    return (placement){0};
}
