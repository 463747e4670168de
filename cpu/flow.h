/* The hot loops of tracking. */
#pragma once

#include "core/flow_math.h"

enum {
    FLOW_ROW_LANES = 16 /* a template's rows are padded to a multiple of this */
};

/* Makes `count` pixels of a pyramid's row. `from` is the pixel under the first, in a level with
 * margins. It may write up to 15 pixels more. */
typedef void halve_row_fn(const uint8_t *from, ptrdiff_t stride, int count, uint8_t *out);
halve_row_fn halve_row_c;

/* Planes of `window` rows, `pitch` apart. All are 0 where a sample does not count. */
typedef struct flow_template {
    int window, pitch;
    int16_t *counts; /* -1 where it does */
    int16_t *values, *along_x, *along_y;
} flow_template;

/* Fills the planes from the window whose first sample lies at `origin`. */
typedef void take_template_fn(const image *level, flow_vector origin, const flow_template *out,
                              template_sums *sums);
take_template_fn take_template_c;

/* Compares the window at `origin` with a template of `count` samples. */
typedef void compare_window_fn(const image *level, flow_vector origin, const flow_template *with,
                               int count, moved_sums *sums);
compare_window_fn compare_window_c;

/* The sum of that window's products with the template's values. */
typedef int64_t window_products_fn(const image *level, flow_vector origin,
                                   const flow_template *with);
window_products_fn window_products_c;

void take_warped_template(const image *level, flow_vector origin, const lattice *steps,
                          const flow_template *out, template_sums *sums);
