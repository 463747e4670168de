/* SIFT's angles and descriptors. A warp takes a point, and samples its patch into shared memory. */
#include "gpu/collective.cuh"
#include "gpu/sift_planes.cuh"

namespace
{

constexpr int THREADS = SIFT_POINT_WARPS * WARP;

struct lattice_place {
    int column, row;
};

template <int BLOCKS>
struct patch_samples {
    static constexpr int SIDE = BLOCKS + 1;
    static constexpr int TURNS = (SIDE * SIDE + WARP - 1) / WARP;
    int values[SIDE * SIDE];

    /* In each turn, a lane takes the sample that `place_in` names. Lanes may share one. A load
     * costs by the image rows that it meets, so a steep patch is walked a quarter turn round. */
    template <class Place>
    DEVICE_INLINE void take(const sift_record &record, sift_patch patch, Place place_in)
    {
        const sift_planes planes = record.octaves[patch.octave];
        uint16_t *pixels = stored_pixel(planes, patch.level, 0, 0);
        const bool is_steep = abs(patch.half_y) > abs(patch.half_x);
        if (is_steep)
            patch = {patch.octave, patch.level, patch.x, patch.y, patch.half_y, -patch.half_x};
        int taken[TURNS];
        UNROLL
        for (int turn = 0; turn < TURNS; turn++) {
            const auto [column, row] = place_in(turn);
            const int x = sift_sample_x(&patch, BLOCKS, column, row, planes.width);
            const int y = sift_sample_y(&patch, BLOCKS, column, row, planes.height);
            uint16_t *top = advanced(advanced(pixels, y >> 8, planes.stride), x >> 8, sizeof *top);
            const uint16_t *bottom = advanced(top, 1, planes.stride);
            taken[turn] =
                sift_blend(__ldg(top), __ldg(top + 1), __ldg(bottom), __ldg(bottom + 1), x, y);
        }
        int *first = values + (is_steep ? BLOCKS * SIDE : 0);
        const int column_step = is_steep ? -SIDE : 1;
        const int row_step = is_steep ? 1 : SIDE;
        __syncwarp();
        UNROLL
        for (int turn = 0; turn < TURNS; turn++) {
            const auto [column, row] = place_in(turn);
            if (turn * WARP + warp_lane() < SIDE * SIDE)
                first[column * column_step + row * row_step] = taken[turn];
        }
        __syncwarp();
    }

    DEVICE_INLINE sift_gradient gradient(int column, int row) const
    {
        const int *top = &values[row * SIDE + column];
        return sift_gradient_of(top[0], top[1], top[SIDE], top[SIDE + 1]);
    }
};

struct angle_memory {
    patch_samples<SIFT_ANGLE_BLOCKS> samples;
    uint32_t votes[SIFT_ANGLE_BINS];
    int smoothed[SIFT_ANGLE_BINS];
};

struct measured_angles {
    uint16_t first;
    int second; /* or SIFT_NO_ANGLE */
};

DEVICE_INLINE void vote(const sift_record &record, const sift_point &point, angle_memory &memory)
{
    for (int bin = warp_lane(); bin < SIFT_ANGLE_BINS; bin += WARP)
        memory.votes[bin] = 0;
    memory.samples.take(record, sift_angle_patch(&point), [](int turn) {
        constexpr int SIDE = SIFT_ANGLE_BLOCKS + 1;
        const int index = min(turn * WARP + warp_lane(), SIDE * SIDE - 1);
        return lattice_place{index % SIDE, index / SIDE};
    });
    UNROLL
    for (int first = 0; first < SIFT_ANGLE_BLOCKS * SIFT_ANGLE_BLOCKS; first += WARP) {
        const int column = (first + warp_lane()) % SIFT_ANGLE_BLOCKS;
        const int row = (first + warp_lane()) / SIFT_ANGLE_BLOCKS;
        const int weight = sift_angle_weight(column, row);
        if (!weight) continue;
        const sift_vote cast = sift_vote_of(memory.samples.gradient(column, row), weight);
        atomicAdd(&memory.votes[cast.bin], cast.own);
        atomicAdd(&memory.votes[sift_wrap_bin(cast.bin + 1)], cast.next);
    }
    __syncwarp();
}

DEVICE_INLINE measured_angles measure_angles(const sift_record &record, const sift_point &point)
{
    __shared__ angle_memory memories[SIFT_POINT_WARPS];
    angle_memory &memory = memories[warp_index()];
    vote(record, point, memory);

    /* A lane takes two neighbouring bins, of which at most one is a peak. */
    const int bin = 2 * warp_lane();
    if (bin < SIFT_ANGLE_BINS) {
        const int even = sift_smoothed(memory.votes, bin);
        const int odd = sift_smoothed(memory.votes, bin + 1);
        memory.smoothed[bin] = even;
        memory.smoothed[bin + 1] = odd;
    }
    __syncwarp();
    const uint64_t key = bin < SIFT_ANGLE_BINS ? sift_peak_key(memory.smoothed, bin) |
                                                     sift_peak_key(memory.smoothed, bin + 1)
                                               : 0;
    const uint64_t highest = warp_max(key);
    const uint64_t second = warp_max(key == highest ? 0 : key);
    const bool has_two = record.layout.orientations > 1 && sift_has_second_angle(highest, second);
    return {sift_peak_angle(memory.smoothed, highest),
            has_two ? int{sift_peak_angle(memory.smoothed, second)} : int{SIFT_NO_ANGLE}};
}

/* Measures the chosen points' angles, or locates the supplied points and measures those of NaN. */
__global__ void __launch_bounds__(THREADS, 8) sift_angles_kernel(tile_list list)
{
    const auto [record, column, row] = my_tile<sift_record>(list);
    const int index = column * SIFT_POINT_WARPS + warp_index();
    if (!record.points) {
        if (index >= record.selection.state->chosen_count) return;
        const sift_point point = record.chosen[index];
        const measured_angles angles = measure_angles(record, point);
        if (warp_lane()) return;
        record.chosen[index].angle = angles.first;
        record.second_angles[index] = angles.second;
        return;
    }
    if (index >= record.capacity) return;
    keypoint given = record.points[index];
    sift_point point = {};
    given.undescribed = !sift_locate(&record.layout, &given, &point);
    if (given.undescribed) point = {};
    if (isnan(given.angle)) {
        if (point.key) point.angle = measure_angles(record, point).first;
        given.angle = sift_degrees(point.angle);
    }
    if (warp_lane()) return;
    if (index == 0) *record.count = record.capacity;
    record.corners[index] = given;
    record.described[index] = point;
}

constexpr int ROW_WORDS = SIFT_BLOCKS / 2;

struct descriptor_memory {
    /* Each bin's shares by block, in 16 bits. The padding puts the bins in different banks. */
    uint4 shares[SIFT_BINS][SIFT_BLOCKS * ROW_WORDS / 4 + 1];
    patch_samples<SIFT_BLOCKS> samples;
};

/* A turn takes 8 by 4 samples, which meet fewer image rows than a line of them would. The last row
 * and column follow. */
DEVICE_INLINE lattice_place descriptor_place(int turn)
{
    const int lane = warp_lane();
    if (turn < 8) return {turn % 2 * 8 + lane % 8, turn / 2 * 4 + lane / 8};
    if (turn > 8) return {SIFT_BLOCKS, SIFT_BLOCKS};
    return lane < SIFT_BLOCKS ? lattice_place{lane, SIFT_BLOCKS}
                              : lattice_place{SIFT_BLOCKS, lane - SIFT_BLOCKS};
}

/* A lane takes two blocks side by side, whose shares have a word to themselves in every bin. */
DEVICE_INLINE void add_shares(descriptor_memory &memory)
{
    UNROLL
    for (int first = 0; first < SIFT_BLOCKS * ROW_WORDS; first += WARP) {
        const int word = first + warp_lane();
        const auto add = [&](int bin, uint32_t amount) {
            atomicAdd(reinterpret_cast<uint32_t *>(memory.shares[bin]) + word, amount);
        };
        const int column = 2 * (warp_lane() % ROW_WORDS);
        const int row = first / ROW_WORDS + warp_lane() / ROW_WORDS;
        const sift_gradient gradients[] = {memory.samples.gradient(column, row),
                                           memory.samples.gradient(column + 1, row)};
        UNROLL
        for (int half = 0; half < 2; half++) {
            const sift_shares shares = sift_shares_of(gradients[half]);
            add(shares.axis_bin, shares.axis << 16 * half);
            add(shares.diagonal_bin, shares.diagonal << 16 * half);
        }
    }
}

/* The totals of one bin in one column of cells. */
DEVICE_INLINE void weigh_shares(const uint4 *shares, int cell_column,
                                uint32_t (&totals)[SIFT_CELLS])
{
    uint32_t weights[SIFT_BLOCKS / 4] = {};
    UNROLL
    for (int cell = 0; cell < SIFT_CELLS; cell++) {
        uint32_t packed[SIFT_BLOCKS / 4] = {};
        UNROLL
        for (int block = 0; block < SIFT_BLOCKS; block++)
            put_byte(packed, block, sift_cell_weight(cell, block));
        UNROLL
        for (int i = 0; i < SIFT_BLOCKS / 4; i++)
            if (cell == cell_column) weights[i] = packed[i];
    }
    UNROLL
    for (int row = 0; row < SIFT_BLOCKS; row++) {
        uint32_t sum = 0;
        UNROLL
        for (int half = 0; half < 2; half++) {
            const uint4 eight = shares[2 * row + half];
            const uint32_t *four = &weights[2 * half];
            sum = __dp2a_hi(eight.y, four[0], __dp2a_lo(eight.x, four[0], sum));
            sum = __dp2a_hi(eight.w, four[1], __dp2a_lo(eight.z, four[1], sum));
        }
        UNROLL
        for (int cell = 0; cell < SIFT_CELLS; cell++)
            totals[cell] += sum * sift_cell_weight(cell, row);
    }
}

/* A lane has one total in each row of cells, and `out` is the byte of its first. */
DEVICE_INLINE void normalise(const uint32_t (&totals)[SIFT_CELLS], uint8_t *out)
{
    uint64_t squares = 0;
    UNROLL
    for (const uint32_t total : totals)
        squares += uint64_t{sift_height(total)} * sift_height(total);
    const uint32_t ceiling = sift_ceiling(warp_sum(squares));
    uint32_t sum = 0;
    UNROLL
    for (const uint32_t total : totals)
        sum += min(sift_height(total), ceiling);
    const float gain = sift_gain(warp_sum(sum));
    UNROLL
    for (int cell = 0; cell < SIFT_CELLS; cell++)
        out[cell * SIFT_CELLS * SIFT_BINS] =
            sift_byte(min(sift_height(totals[cell]), ceiling), gain);
}

/* The pooled patches' shares are added up block by block, and then weighed once. */
__global__ void __launch_bounds__(THREADS, 5) sift_descriptors_kernel(tile_list list)
{
    __shared__ descriptor_memory memories[SIFT_POINT_WARPS];
    descriptor_memory &memory = memories[warp_index()];
    const auto [record, column, row] = my_tile<sift_record>(list);
    const int index = column * SIFT_POINT_WARPS + warp_index();
    if (index >= *record.count) return;
    const sift_point point = record.described[index];

    UNROLL
    for (auto &bin : memory.shares)
        bin[warp_lane()] = make_uint4(0, 0, 0, 0);
    const int side_sizes = record.layout.pooling ? SIFT_POOLED_SIZES / 2 : 0;
    for (int size = -side_sizes; point.key && size <= side_sizes; size++) {
        const sift_patch patch = sift_descriptor_patch(&point, size, record.layout.octave_count);
        memory.samples.take(record, patch, [](int turn) { return descriptor_place(turn); });
        add_shares(memory);
    }
    __syncwarp();

    const int bin = warp_lane() / SIFT_CELLS;
    const int cell_column = warp_lane() % SIFT_CELLS;
    uint32_t totals[SIFT_CELLS] = {};
    weigh_shares(memory.shares[bin], cell_column, totals);
    normalise(totals, record.descriptors + index * SIFT_BYTES + cell_column * SIFT_BINS + bin);
}

} // namespace

LAUNCHER launch_sift_angles(tile_list list)
{
    launch(sift_angles_kernel, list, THREADS);
}

LAUNCHER launch_sift_descriptors(tile_list list)
{
    launch(sift_descriptors_kernel, list, THREADS);
}
