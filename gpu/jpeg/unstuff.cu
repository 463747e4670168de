/* Strips a scan of stuffing and markers, and cuts it into pieces. One launch counts what each chunk
 * keeps, so that in the next each knows where to write. */
#include "gpu/collective.cuh"
#include "gpu/jpeg/decoder.h"

namespace
{

static_assert(PIECE_BYTES % RUN_BYTES == 0, "cuts fall between runs");

struct loaded_run {
    uint32_t offset;
    uint32_t words[RUN_BYTES / 4];
    byte_run kinds;

    /* Bytes from `end` on count for nothing. */
    DEVICE_INLINE void load(const span &scan, int chunk, int index, uint32_t end)
    {
        offset = chunk * CHUNK_BYTES + (thread_index() * CHUNK_RUNS + index) * RUN_BYTES;
        const bool present = offset < scan.size && offset <= end;
        const uint4 bytes =
            __ldg(reinterpret_cast<const uint4 *>(scan.data + (present ? offset : 0)));
        words[0] = bytes.x;
        words[1] = bytes.y;
        words[2] = bytes.z;
        words[3] = bytes.w;
        kinds = present ? sort_run(scan, offset, find_escapes(words)) : byte_run{0, 0, RUN_BYTES};
    }

    DEVICE_INLINE uint32_t counts() const
    {
        return __popc(kinds.restarts) << 16 | __popc(kinds.data);
    }
};

DEVICE_INLINE uint64_t widen(uint32_t counts)
{
    return static_cast<uint64_t>(counts >> 16) << 32 | (counts & 0xFFFF);
}

__global__ void jpeg_count_kernel(tile_list list)
{
    const auto [record, chunk, row] = my_tile<jpeg_record>(list);
    const span scan = record.scan;
    loaded_run runs[CHUNK_RUNS];
    uint32_t counts = 0;
    UNROLL
    for (int i = 0; i < CHUNK_RUNS; i++) {
        runs[i].load(scan, chunk, i, UINT32_MAX);
        counts += runs[i].counts();
    }
    UNROLL
    for (const loaded_run &run : runs)
        if (run.kinds.end < RUN_BYTES)
            atomicMax(&record.state->inverse_end, ~(run.offset + run.kinds.end));
    counts = block_sum(counts);
    if (thread_index() == 0) record.chunk_counts[chunk] = widen(counts);
}

/* A cut's index is the number of cuts before it: one for each PIECE_BYTES and each restart. */
DEVICE_INLINE void start_segment(const jpeg_record &record, uint32_t file_offset, cut start)
{
    const uint32_t index = file_offset / PIECE_BYTES + start.segment;
    record.cuts[index] = start;
    record.segment_pieces[start.segment] = index;
}

/* `at` counts the data bytes and restarts before the run. */
DEVICE_INLINE void write_cuts(const jpeg_record &record, const loaded_run &run, cut at,
                              uint32_t end)
{
    const uint32_t segments = record.shape.segment_count;
    if (run.offset > end || at.segment >= segments) return;
    if (run.offset == 0) record.segment_pieces[0] = 0;
    if (run.offset % PIECE_BYTES == 0) record.cuts[run.offset / PIECE_BYTES + at.segment] = at;
    for (uint32_t rest = run.kinds.restarts; rest; rest &= rest - 1) {
        const int byte = lowest_bit(rest);
        if (record.scan.data[run.offset + byte + 1] != MARKER_RESTART + at.segment % 8)
            record.report->irregular = 1;
        if (++at.segment >= segments) return;
        start_segment(record, run.offset,
                      {at.offset + __popc(run.kinds.data & bits_below(byte)), at.segment});
    }
    if (end - run.offset >= RUN_BYTES || at.segment + 1 != segments ||
        record.scan.data[end + 1] != MARKER_END_OF_IMAGE)
        return;
    start_segment(record, end, {at.offset + __popc(run.kinds.data), segments});
    record.state->piece_count = end / PIECE_BYTES + segments;
}

/* Copies bytes `first` up to `end` of big-endian words. The words at both ends may be shared with
 * other chunks. */
DEVICE_INLINE void write_data(uint32_t *to, const uint32_t *from, uint32_t first, uint32_t end)
{
    for (uint32_t word = (first + 3) / 4 + threadIdx.x; word < end / 4; word += CHUNK_THREADS)
        to[word] = from[word];
    const uint32_t byte = threadIdx.x < 4 ? threadIdx.x : (end & ~3U) + threadIdx.x - 4;
    const bool in_whole_word = byte / 4 >= (first + 3) / 4 && byte / 4 < end / 4;
    if (threadIdx.x < 8 && byte >= first && byte < end && !in_whole_word)
        reinterpret_cast<uint8_t *>(to)[byte ^ 3] =
            reinterpret_cast<const uint8_t *>(from)[byte ^ 3];
}

__global__ void jpeg_unstuff_kernel(tile_list list)
{
    __shared__ uint32_t packed[CHUNK_BYTES / 4 + 2];
    const auto [record, chunk, row] = my_tile<jpeg_record>(list);
    const span scan = record.scan;
    const uint32_t end = ~record.state->inverse_end;
    if (end == UINT32_MAX || end / CHUNK_BYTES < static_cast<uint32_t>(chunk)) return;

    loaded_run runs[CHUNK_RUNS];
    uint32_t counts = 0;
    UNROLL
    for (int i = 0; i < CHUNK_RUNS; i++) {
        runs[i].load(scan, chunk, i, end);
        counts += runs[i].counts();
    }
    uint64_t earlier = 0;
    for (int other = thread_index(); other < chunk; other += CHUNK_THREADS)
        earlier += record.chunk_counts[other];
    earlier = block_sum(earlier);
    const prefix_sum<uint32_t> sum = block_prefix_sum(counts);

    const auto chunk_start = static_cast<uint32_t>(earlier);
    const uint32_t skew = chunk_start % 4;
    uint32_t before = sum.before;
    UNROLL
    for (const loaded_run &run : runs) {
        const uint64_t at = earlier + widen(before);
        write_cuts(record, run, {static_cast<uint32_t>(at), static_cast<uint32_t>(at >> 32)}, end);
        uint32_t next = skew + (before & 0xFFFF);
        UNROLL
        for (int i = 0; i < RUN_BYTES; i++)
            if (run.kinds.data >> i & 1)
                reinterpret_cast<uint8_t *>(packed)[next++ ^ 3] =
                    static_cast<uint8_t>(run.words[i / 4] >> 8 * (i % 4));
        before += run.counts();
    }
    __syncthreads();
    write_data(record.words + chunk_start / 4, packed, skew, skew + (sum.total & 0xFFFF));
}

} // namespace

LAUNCHER launch_jpeg_count(tile_list list)
{
    launch(jpeg_count_kernel, list, CHUNK_THREADS);
}

LAUNCHER launch_jpeg_unstuff(tile_list list)
{
    launch(jpeg_unstuff_kernel, list, CHUNK_THREADS);
}
