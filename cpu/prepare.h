/* The kernels that filter, remap and upsample a row. */
#pragma once

#include "core/image.h"
#include "core/lens_map.h"
#include "core/options.h"

typedef void grey_row_fn(const uint8_t *colours, int count, filter_kind filter, uint8_t *out);
grey_row_fn grey_row_c;

/* The entries of `count` pixels of row `y`, from column `left` on. */
typedef void widen_offsets_fn(const map_offset *offsets, int left, int y, int count,
                              map_entry *out);
widen_offsets_fn widen_offsets_c;

typedef void remap_row_fn(const image *source, const map_entry *from, int count, uint8_t *out);
remap_row_fn remap_row_c;

/* Doubles the row `nearer`, blended with the one above or below it. */
typedef void upsample_row_fn(const uint8_t *nearer, const uint8_t *farther, int width, int channels,
                             uint8_t *out);
upsample_row_fn upsample_row_c;
