/* A group of neighbouring pieces, held in shared memory with the tables that read them. */
#pragma once

#include "gpu/collective.cuh"
#include "gpu/jpeg/decoder.h"

struct group_memory {
    static constexpr int VECTORS = (GROUP_THREADS * PIECE_BYTES + OVERRUN_BYTES) / 16 + 2;

    huffman_table tables[JPEG_MAX_TABLES];
    uint4 data[VECTORS];
    uint16_t starts[GROUP_THREADS + 1]; /* bytes into `data` */

    /* Loads pieces `first` up to `end`, and returns where `data` begins in the scan, in bits. */
    DEVICE_INLINE uint32_t load(const jpeg_record &record, uint32_t first, uint32_t end)
    {
        const uint32_t origin = record.cuts[first].offset & ~15U;
        const uint32_t bytes = record.cuts[end].offset + OVERRUN_BYTES - origin;
        block_copy(tables, record.tables, record.table_count);
        block_copy(data, reinterpret_cast<const uint4 *>(record.words) + origin / 16,
                   divide_up(static_cast<int>(bytes), 16));
        for (uint32_t i = threadIdx.x; i <= end - first; i += GROUP_THREADS)
            starts[i] = static_cast<uint16_t>(record.cuts[first + i].offset - origin);
        __syncthreads();
        return 8 * origin;
    }

    DEVICE_INLINE piece piece_at(int index, uint32_t origin) const
    {
        return {reinterpret_cast<const uint32_t *>(data), tables, origin, 8U * starts[index],
                8U * starts[index + 1]};
    }
};

DEVICE_INLINE bool starts_segment(const jpeg_record &record, uint32_t index)
{
    return index == 0 || record.cuts[index].segment != record.cuts[index - 1].segment;
}

DEVICE_INLINE handover entry_of(const jpeg_record &record, uint32_t index)
{
    return starts_segment(record, index) ? 0 : record.pieces[index - 1].result.exit;
}
