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

template <int CHANNELS>
DEVICE_INLINE void remap_tile(const plane_record &record, int left, int top)
{
    image from = record.from;
    from.channels = CHANNELS;
    const image to = record.to;
    const auto *entries = reinterpret_cast<const int2 *>(record.entries);
    const int bottom = min(top + PLANE_TILE_HEIGHT, to.height);
    for (int y = top + warp_index(); y < bottom; y += PLANE_WARPS) {
        const int2 *row = entries + static_cast<ptrdiff_t>(y) * to.width;
        map_entry entry[ENTRIES];
        bool inside = true;
        UNROLL
        for (int i = 0; i < ENTRIES; i++) {
            const int2 loaded = __ldg(row + min(left + i * WARP, to.width - 1));
            entry[i] = {loaded.x, loaded.y};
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
    remap_tile<CHANNELS>(record, column * PLANE_TILE_WIDTH + warp_lane(), row * PLANE_TILE_HEIGHT);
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
