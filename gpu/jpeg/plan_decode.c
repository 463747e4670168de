#include "gpu/jpeg/decoder.h"
#include "gpu/planning.h"

static size_t groups_of(size_t count, size_t each)
{
    return (count + each - 1) / each;
}

bool plan_can_decode(const jpeg_layout *layout)
{
    /* Every block takes two bits at least, so a short file cannot ask for much memory. */
    const scan_shape shape = shape_of_scan(layout);
    return layout->scan.size <= MAX_SCAN_BYTES &&
           (size_t)shape.mcu_count * (size_t)shape.mcu_blocks <= 4 * layout->scan.size;
}

static void place_component(struct batch *batch, const jpeg_component *from, const image *shape,
                            component_record *out)
{
    out->plane = batch_plane(batch, shape->width, shape->height, 1);
    out->across = from->across;
    out->down = from->down;
    out->first_block = from->first_block;
    fill_zigzag(out->zigzag, from->quantisers);
}

static image plan_rgb(struct batch *batch, const jpeg_layout *layout, const jpeg_record *planes,
                      const image *upright)
{
    rgb_record record = {.luma = planes->components[0].plane,
                         .upright = batch_plane(batch, upright->width, upright->height, 3),
                         .orientation = layout->orientation};
    for (int i = 1; i < layout->component_count; i++) {
        record.chroma[i - 1] = planes->components[i].plane;
        record.scales[i - 1] = chroma_scale_of(layout, i);
    }
    batch_queue(batch, STAGE_JPEG_RGB, batch_record(batch, &record, sizeof record),
                divide_up(layout->width, RGB_TILE_SIDE), divide_up(layout->height, RGB_TILE_SIDE));
    return record.upright;
}

image plan_decode(struct batch *batch, const jpeg_layout *layout, const image *upright,
                  task_report *report)
{
    const scan_shape shape = shape_of_scan(layout);
    const size_t bytes = layout->scan.size;
    const size_t chunks = groups_of(bytes, CHUNK_BYTES);
    const size_t pieces = bytes / PIECE_BYTES + shape.segment_count;
    const size_t blocks = (size_t)shape.mcu_count * (size_t)shape.indexed_blocks;
    const size_t luma_blocks = (size_t)shape.mcu_count * (size_t)shape.luma_blocks;
    const bool is_grey = upright->channels == 1;
    const size_t tables = (size_t)layout->table_count;
    jpeg_record record = {
        .scan = {batch_upload(batch, layout->scan.data, bytes), bytes},
        .shape = shape,
        .table_count = layout->table_count,
        .specs = batch_record(batch, layout->tables, tables * sizeof(huffman_spec)),
        .state = batch_record(batch, NULL, sizeof(scan_state)),
        .report = report,
        .tables = batch_scratch(batch, tables * sizeof(huffman_table)),
        .chunk_counts = batch_scratch(batch, chunks * sizeof(uint64_t)),
        .words = batch_scratch(batch, bytes + OVERRUN_BYTES + RUN_BYTES),
        .cuts = batch_scratch(batch, (pieces + 1) * sizeof(cut)),
        .segment_pieces = batch_scratch(batch, (shape.segment_count + 1) * sizeof(uint32_t)),
        .pieces = batch_scratch(batch, pieces * sizeof(stored_piece)),
        .tallies = batch_scratch(batch, pieces * sizeof(tally)),
        .entries = batch_scratch(batch, blocks * sizeof(block_entry)),
        .orientation = is_grey ? layout->orientation : 1,
        .mcu_columns = mcu_columns(layout),
    };
    const int components = layout->component_count;
    for (int i = 0; i < components; i++) {
        const image stored = plane_shape(layout, i);
        place_component(batch, &layout->components[i], is_grey ? upright : &stored,
                        &record.components[i]);
    }

    const void *in_table = batch_record(batch, &record,
                                        offsetof(jpeg_record, components) +
                                            (size_t)components * sizeof(component_record));
    const int groups = (int)groups_of(pieces, GROUP_PIECES);
    batch_queue(batch, STAGE_JPEG_TABLES, in_table, layout->table_count, 1);
    batch_queue(batch, STAGE_JPEG_COUNT, in_table, (int)chunks, 1);
    batch_queue(batch, STAGE_JPEG_UNSTUFF, in_table, (int)chunks, 1);
    batch_queue(batch, STAGE_JPEG_SYNCHRONISE, in_table, groups, 1);
    if (groups > 1) batch_queue(batch, STAGE_JPEG_REPAIR, in_table, groups, 1);
    batch_queue(batch, STAGE_JPEG_TALLY, in_table, 1, 1);
    batch_queue(batch, STAGE_JPEG_INDEX, in_table, (int)groups_of(pieces, GROUP_THREADS), 1);
    batch_queue(batch, STAGE_JPEG_CHROMA_DC, in_table, components - 1, 1);
    batch_queue(batch, STAGE_JPEG_PIXELS, in_table, (int)groups_of(luma_blocks, PIXEL_THREADS),
                components);
    return is_grey ? record.components[0].plane : plan_rgb(batch, layout, &record, upright);
}
