/* A thread's part of a tile of gpu/contrast.h: a group of samples in each of several rows. */
#pragma once

#include <type_traits>

#include "gpu/contrast.h"
#include "gpu/kernel.cuh"

template <int SAMPLE_BYTES>
struct sample_groups {
    int x, top; /* x counts samples */
    uint32_t words[GROUP_ROWS][GROUP_SAMPLES / 4 * SAMPLE_BYTES];

    DEVICE_INLINE sample_groups(int column, int row)
        : x(column * CONTRAST_TILE_WIDTH + GROUP_SAMPLES * warp_lane()),
          top(row * CONTRAST_TILE_HEIGHT + warp_index()), words()
    {
    }

    [[nodiscard]] DEVICE_INLINE int y_of(int row) const
    {
        return top + row * CONTRAST_WARPS;
    }

    /* All loads start before any is used. Rows past the last repeat it. */
    DEVICE_INLINE void load(const image &plane)
    {
        using group = std::conditional_t<SAMPLE_BYTES == 2, uint4, uint2>;
        UNROLL
        for (int row = 0; row < GROUP_ROWS; row++) {
            const uint8_t *start = image_row(&plane, min(y_of(row), plane.height - 1));
            const group loaded = __ldg(reinterpret_cast<const group *>(start + SAMPLE_BYTES * x));
            memcpy(words[row], &loaded, sizeof loaded);
        }
    }

    [[nodiscard]] DEVICE_INLINE int sample(int row, int index) const
    {
        if constexpr (SAMPLE_BYTES == 1) return byte_of(words[row], index);
        return static_cast<int>(words[row][index / 2] >> 16 * (index % 2) & 0xFFFF);
    }

    /* Stores the low byte of `value(index)` for each sample of a row that the plane has. */
    template <class Value>
    DEVICE_INLINE void store(const image &plane, int row, Value value) const
    {
        const auto four_from = [&](int first) {
            return __byte_perm(__byte_perm(value(first), value(first + 1), 0x0040),
                               __byte_perm(value(first + 2), value(first + 3), 0x0040), 0x5410);
        };
        const uint2 packed = make_uint2(four_from(0), four_from(4));
        if (y_of(row) < plane.height)
            *reinterpret_cast<uint2 *>(image_row(&plane, y_of(row)) + x) = packed;
    }
};
