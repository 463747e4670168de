#include "core/pixel_math.h"
#include "gpu/collective.cuh"
#include "gpu/prepare.h"

namespace
{

constexpr int ENTRIES = PLANE_TILE_WIDTH / WARP;

DEVICE_INLINE bool taps_are_inside(const image &from, map_entry entry)
{
    return static_cast<unsigned>(entry.x >> MAP_FRACTION_BITS) < from.width - 1U &&
           static_cast<unsigned>(entry.y >> MAP_FRACTION_BITS) < from.height - 1U;
}

template <int CHANNELS>
DEVICE_INLINE void sample_inside(const image &from, map_entry entry, int (&out)[CHANNELS])
{
    const uint8_t *upper =
        image_row(&from, entry.y >> MAP_FRACTION_BITS) + (entry.x >> MAP_FRACTION_BITS) * CHANNELS;
    const uint8_t *lower = upper + from.stride;
    if constexpr (CHANNELS == 1) {
        out[0] = remap_blend(__ldg(upper), __ldg(upper + 1), __ldg(lower), __ldg(lower + 1), entry);
    } else {
        uint32_t top[2];
        uint32_t bottom[2];
        load_unaligned(upper, top);
        load_unaligned(lower, bottom);
        UNROLL
        for (int c = 0; c < CHANNELS; c++)
            out[c] = remap_blend(byte_of(top, c), byte_of(top, c + CHANNELS), byte_of(bottom, c),
                                 byte_of(bottom, c + CHANNELS), entry);
    }
}

/* `place` counts entries, or offsets, from the map's start. */
template <bool HAS_OFFSETS>
DEVICE_INLINE map_entry load_entry(const void *map, ptrdiff_t place, int x, int y)
{
    if constexpr (HAS_OFFSETS) {
        const uint32_t both = __ldg(static_cast<const uint32_t *>(map) + place);
        return entry_from_offset({static_cast<int16_t>(both), static_cast<int16_t>(both >> 16)}, x,
                                 y);
    } else {
        const int2 both = __ldg(static_cast<const int2 *>(map) + place);
        return {both.x, both.y};
    }
}

template <int CHANNELS, bool HAS_OFFSETS>
DEVICE_INLINE void remap_tile(const plane_record &record, const void *map, int left, int top)
{
    image from = record.from;
    from.channels = CHANNELS;
    const image to = record.to;
    const int bottom = min(top + PLANE_TILE_HEIGHT, to.height);
    for (int y = top + warp_index(); y < bottom; y += PLANE_WARPS) {
        const ptrdiff_t row = static_cast<ptrdiff_t>(y) * to.width;
        map_entry entry[ENTRIES];
        bool inside = true;
        UNROLL
        for (int i = 0; i < ENTRIES; i++) {
            const int x = min(left + i * WARP, to.width - 1);
            entry[i] = load_entry<HAS_OFFSETS>(map, row + x, x, y);
            inside &= taps_are_inside(from, entry[i]);
        }
        int values[ENTRIES][CHANNELS];
        if (__all_sync(ALL_LANES, inside)) {
            UNROLL
            for (int i = 0; i < ENTRIES; i++)
                sample_inside(from, entry[i], values[i]);
        } else {
            UNROLL
            for (int i = 0; i < ENTRIES; i++)
                UNROLL
            for (int c = 0; c < CHANNELS; c++)
                values[i][c] = remap_sample(&from, entry[i], c);
        }
        uint8_t *out = image_row(&to, y) + left * CHANNELS;
        UNROLL
        for (int i = 0; i < ENTRIES; i++)
            UNROLL
        for (int c = 0; c < CHANNELS; c++)
            if (left + i * WARP < to.width)
                out[i * WARP * CHANNELS + c] = static_cast<uint8_t>(values[i][c]);
    }
}

/* Resamples through a lens map. Neighbouring lanes take neighbouring pixels, so that their taps
 * share cache lines. */
template <int CHANNELS>
__global__ void remap_kernel(tile_list list)
{
    const auto [record, column, row] = my_tile<plane_record>(list);
    const int left = column * PLANE_TILE_WIDTH + warp_lane();
    if (record.offsets)
        remap_tile<CHANNELS, true>(record, record.offsets, left, row * PLANE_TILE_HEIGHT);
    else
        remap_tile<CHANNELS, false>(record, record.entries, left, row * PLANE_TILE_HEIGHT);
}

} // namespace

LAUNCHER launch_remap(tile_list list)
{
    launch(remap_kernel<1>, list, PLANE_THREADS);
}

LAUNCHER launch_remap_colour(tile_list list)
{
    launch(remap_kernel<3>, list, PLANE_THREADS);
}
