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

/* remap_blend() multiplied out, so that each row's two taps take one dot product. */
struct tap_weights {
    uint32_t top, bottom; /* left in the lower half, and right in the upper */

    DEVICE_INLINE explicit tap_weights(map_entry entry)
    {
        const uint32_t across = MAP_ONE + (entry.x & (MAP_ONE - 1)) * 0xFFFF;
        bottom = across * (entry.y & (MAP_ONE - 1));
        top = across * MAP_ONE - bottom;
    }

    /* Each has a row's taps in its two lowest bytes. */
    DEVICE_INLINE int blend(uint32_t upper, uint32_t lower) const
    {
        const uint32_t half = MAP_ONE * MAP_ONE / 2;
        return static_cast<int>(__dp2a_lo(top, upper, __dp2a_lo(bottom, lower, half)) >>
                                2 * MAP_FRACTION_BITS);
    }
};

template <int CHANNELS>
DEVICE_INLINE void sample_inside(const image &from, map_entry entry, int (&out)[CHANNELS])
{
    /* The limit on pixels keeps any plane under 4 GiB, and 32 bits make cheaper addresses. */
    const auto stride = static_cast<uint32_t>(from.stride);
    const uint32_t place =
        (entry.y >> MAP_FRACTION_BITS) * stride + (entry.x >> MAP_FRACTION_BITS) * CHANNELS;
    const uint8_t *upper = from.pixels + place;
    const uint8_t *lower = upper + stride;
    const tap_weights weights(entry);
    if constexpr (CHANNELS == 1) {
        out[0] = weights.blend(__ldg(upper) + 256 * __ldg(upper + 1),
                               __ldg(lower) + 256 * __ldg(lower + 1));
    } else {
        uint32_t top[2];
        uint32_t bottom[2];
        load_unaligned(upper, top);
        load_unaligned(lower, bottom);
        UNROLL
        for (int c = 0; c < CHANNELS; c++) {
            const int neighbours = c | (c + CHANNELS) << 4;
            out[c] = weights.blend(__byte_perm(top[0], top[1], neighbours),
                                   __byte_perm(bottom[0], bottom[1], neighbours));
        }
    }
}

template <int CHANNELS>
DEVICE_INLINE void sample_anywhere(const image &from, map_entry entry, int (&out)[CHANNELS])
{
    /* The branch pays only where it saves the checks of several channels. */
    if (CHANNELS > 1 && taps_are_inside(from, entry)) {
        sample_inside(from, entry, out);
        return;
    }
    UNROLL
    for (int c = 0; c < CHANNELS; c++)
        out[c] = remap_sample(&from, entry, c);
}

/* A map's own form of an entry. Most warps read only inside the image, and skip the exact form. */
template <bool HAS_OFFSETS>
struct stored_entry {
    int2 both;

    DEVICE_INLINE map_entry exact(int /*x*/, int /*y*/) const
    {
        return {both.x, both.y};
    }

    DEVICE_INLINE bool unless_nowhere(int x, int y, map_entry &out) const
    {
        out = exact(x, y);
        return true;
    }
};

template <>
struct stored_entry<true> {
    int both;

    DEVICE_INLINE map_entry exact(int x, int y) const
    {
        return entry_from_offset({static_cast<int16_t>(both), static_cast<int16_t>(both >> 16)}, x,
                                 y);
    }

    DEVICE_INLINE bool unless_nowhere(int x, int y, map_entry &out) const
    {
        const int across = static_cast<int16_t>(both);
        out = {x * MAP_ONE + across, y * MAP_ONE + (both >> 16)};
        return across != OFFSET_NOWHERE;
    }
};

template <int CHANNELS, bool HAS_OFFSETS>
DEVICE_INLINE void remap_tile(const plane_record &record, const void *map, int left, int top)
{
    image from = record.from;
    from.channels = CHANNELS;
    const image to = record.to;
    const int bottom = min(top + PLANE_TILE_HEIGHT, to.height);
    for (int y = top + warp_index(); y < bottom; y += PLANE_WARPS) {
        using stored = stored_entry<HAS_OFFSETS>;
        const auto *row =
            static_cast<const decltype(stored::both) *>(map) + static_cast<ptrdiff_t>(y) * to.width;
        stored loaded[ENTRIES];
        map_entry entry[ENTRIES];
        bool inside = true;
        UNROLL
        for (int i = 0; i < ENTRIES; i++) {
            const int x = min(left + i * WARP, to.width - 1);
            loaded[i] = {__ldg(row + x)};
            inside &= loaded[i].unless_nowhere(x, y, entry[i]);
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
                sample_anywhere(from, loaded[i].exact(left + i * WARP, y), values[i]);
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
    remap_tile<CHANNELS, true>(record, record.offsets, left, row * PLANE_TILE_HEIGHT);
}

/* The same for the few maps that have whole entries. */
__global__ void remap_entries_kernel(tile_list list)
{
    const auto [record, column, row] = my_tile<plane_record>(list);
    const int left = column * PLANE_TILE_WIDTH + warp_lane();
    if (record.to.channels == 1)
        remap_tile<1, false>(record, record.entries, left, row * PLANE_TILE_HEIGHT);
    else
        remap_tile<3, false>(record, record.entries, left, row * PLANE_TILE_HEIGHT);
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

LAUNCHER launch_remap_entries(tile_list list)
{
    launch(remap_entries_kernel, list, PLANE_THREADS);
}
