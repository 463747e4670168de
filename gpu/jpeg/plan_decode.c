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

image plan_decode(batch *work, const task_input *input, task_report *outcome)
{
    const jpeg_layout *layout = input->jpeg;
    const scan_shape shape = shape_of_scan(layout);
    const size_t bytes = layout->scan.size;
    const size_t chunks = groups_of(bytes, CHUNK_BYTES);
    const size_t pieces = bytes / PIECE_BYTES + shape.segment_count;
    const size_t blocks = (size_t)shape.mcu_count * (size_t)shape.luma_blocks;
    const size_t tables = (size_t)layout->table_count;
    jpeg_record job = {
        .scan = {batch_upload(work, layout->scan.data, bytes), bytes},
        .shape = shape,
        .table_count = layout->table_count,
        .specs = batch_record(work, layout->tables, tables * sizeof(huffman_spec)),
        .state = batch_record(work, NULL, sizeof(scan_state)),
        .report = outcome,
        .tables = batch_scratch(work, tables * sizeof(huffman_table)),
        .chunk_counts = batch_scratch(work, chunks * sizeof(uint64_t)),
        .words = batch_scratch(work, bytes + OVERRUN_BYTES + RUN_BYTES),
        .cuts = batch_scratch(work, (pieces + 1) * sizeof(cut)),
        .segment_pieces = batch_scratch(work, (shape.segment_count + 1) * sizeof(uint32_t)),
        .pieces = batch_scratch(work, pieces * sizeof(stored_piece)),
        .tallies = batch_scratch(work, pieces * sizeof(tally)),
        .entries = batch_scratch(work, blocks * sizeof(block_entry)),
        .luma = batch_plane(work, input->source.width, input->source.height, 1),
        .orientation = layout->orientation,
        .luma_across = layout->luma_across,
        .luma_down = layout->luma_down,
        .mcu_columns = mcu_columns(layout),
    };
    fill_zigzag(job.zigzag, layout->quantisers);

    const void *record = batch_record(work, &job, sizeof job);
    const int groups = (int)groups_of(pieces, GROUP_PIECES);
    batch_queue(work, STAGE_JPEG_TABLES, record, layout->table_count, 1);
    batch_queue(work, STAGE_JPEG_COUNT, record, (int)chunks, 1);
    batch_queue(work, STAGE_JPEG_UNSTUFF, record, (int)chunks, 1);
    batch_queue(work, STAGE_JPEG_SYNCHRONISE, record, groups, 1);
    if (groups > 1) batch_queue(work, STAGE_JPEG_REPAIR, record, groups, 1);
    batch_queue(work, STAGE_JPEG_TALLY, record, 1, 1);
    batch_queue(work, STAGE_JPEG_INDEX, record, (int)groups_of(pieces, GROUP_THREADS), 1);
    batch_queue(work, STAGE_JPEG_PIXELS, record, (int)groups_of(blocks, PIXEL_THREADS), 1);
    return job.luma;
}
