/* From settled pieces to an entry for every block that is wanted. */
#include "gpu/jpeg/group.cuh"

namespace
{

constexpr int TALLY_THREADS = 1024;

/* The running totals of an image's pieces, with one block. */
__global__ void __launch_bounds__(TALLY_THREADS, 1) jpeg_tally_kernel(tile_list list)
{
    constexpr uint32_t EACH = 8;
    const jpeg_record &record = my_tile<jpeg_record>(list).record;
    const uint32_t count = record.state->piece_count;
    const stored_piece *pieces = record.pieces;
    tally *tallies = record.tallies;
    if (!count) record.report->irregular = 1;
    tally earlier = 0;
    for (uint32_t start = 0; start < count; start += EACH * TALLY_THREADS) {
        const uint32_t first = start + EACH * threadIdx.x;
        tally own[EACH];
        tally total = 0;
        UNROLL
        for (uint32_t i = 0; i < EACH; i++) {
            own[i] = total;
            const stored_piece stored = pieces[min(first + i, count - 1)];
            total += tally_of(stored.result);
        }
        const prefix_sum<tally> sum = block_prefix_sum(first < count ? total : 0);
        UNROLL
        for (uint32_t i = 0; i < EACH; i++)
            if (first + i < count) tallies[first + i] = earlier + sum.before + own[i];
        earlier += sum.total;
    }
}

DEVICE_INLINE piece_claim claim_of(const jpeg_record &record, uint32_t index)
{
    const uint32_t segment = record.cuts[index].segment;
    return {entry_of(record, index), record.pieces[index].result,
            record.tallies[index] - record.tallies[record.segment_pieces[segment]], segment,
            8 * record.cuts[record.segment_pieces[segment + 1]].offset};
}

/* Walks each piece once more, now with its place in the image. One thread for each. */
__global__ void jpeg_index_kernel(tile_list list)
{
    auto &memory = *reinterpret_cast<group_memory *>(launch_shared_memory);
    const auto [record, group, row] = my_tile<jpeg_record>(list);
    const uint32_t first = group * GROUP_THREADS;
    const uint32_t end = min(first + GROUP_THREADS, record.state->piece_count);
    if (first >= end) return;
    const piece_claim claim = claim_of(record, min(first + threadIdx.x, end - 1));
    const uint32_t origin = memory.load(record, first, end);
    if (first + threadIdx.x >= end) return;
    const scan_shape shape = record.shape;
    const piece part = memory.piece_at(thread_index(), origin);
    if (!index_piece(&shape, &part, &claim, record.entries)) record.report->irregular = 1;
}

/* Sums the DC differences of one chroma component in place, with one block. */
__global__ void __launch_bounds__(TALLY_THREADS, 1) jpeg_chroma_dc_kernel(tile_list list)
{
    constexpr uint32_t EACH = 8;
    const auto [record, chroma, row] = my_tile<jpeg_record>(list);
    if (record.report->irregular) return;
    const component_record &own = record.components[1 + chroma];
    const scan_shape shape = record.shape;
    const uint32_t blocks = own.across * own.down, first_block = own.first_block;
    const uint32_t count = shape.mcu_count * blocks;
    block_entry *entries = record.entries;
    uint32_t earlier = 0;
    for (uint32_t start = 0; start < count; start += EACH * TALLY_THREADS) {
        const uint32_t first = start + EACH * threadIdx.x;
        uint32_t places[EACH], sums[EACH];
        uint32_t total = 0;
        UNROLL
        for (uint32_t i = 0; i < EACH; i++) {
            places[i] = entry_index(&shape, blocks, first_block, first + i);
            if (first + i < count) total += entries[places[i]].dc;
            sums[i] = total;
        }
        const prefix_sum<uint32_t> sum = block_prefix_sum(total);
        UNROLL
        for (uint32_t i = 0; i < EACH; i++)
            if (first + i < count)
                entries[places[i]].dc = static_cast<int16_t>(earlier + sum.before + sums[i]);
        earlier += sum.total;
    }
}

} // namespace

LAUNCHER launch_jpeg_tally(tile_list list)
{
    launch(jpeg_tally_kernel, list, TALLY_THREADS);
}

LAUNCHER launch_jpeg_index(tile_list list)
{
    launch(jpeg_index_kernel, list, GROUP_THREADS, sizeof(group_memory));
}

LAUNCHER launch_jpeg_chroma_dc(tile_list list)
{
    launch(jpeg_chroma_dc_kernel, list, TALLY_THREADS);
}
