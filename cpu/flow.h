/* The hot loops of tracking. */
#pragma once

#include "core/flow_math.h"

/* Makes `count` pixels of a pyramid's row. `from` is the pixel under the first, in a level with
 * margins. */
typedef void halve_row_fn(const uint8_t *from, ptrdiff_t stride, int count, uint8_t *out);
halve_row_fn halve_row_c;

enum {
    STRIP_COLUMNS = 16
};

/* Each plane is cut into strips, which follow each other, and are padded to an even number of rows.
 * All planes are 0 where a sample does not count. */
typedef struct flow_template {
    int window;
    int16_t *counts; /* -1 where it does */
    int16_t *values, *along_x, *along_y;
} flow_template;

static inline int template_index(const flow_template *self, int x, int y)
{
    const int rows = (self->window + 1) & -2;
    return (x & -STRIP_COLUMNS) * rows + y * STRIP_COLUMNS + (x & (STRIP_COLUMNS - 1));
}

static inline size_t template_plane_bytes(const flow_template *self)
{
    return (size_t)template_index(self, (int)round_up((size_t)self->window, STRIP_COLUMNS), 0) *
           sizeof(int16_t);
}

typedef enum template_term {
    TERM_T,
    TERM_X,
    TERM_Y,
    TERM_TT,
    TERM_XX,
    TERM_XY,
    TERM_YY,
    TERM_TX,
    TERM_TY,
    TEMPLATE_TERMS
} template_term;

static inline template_sums template_sums_from(int count, const int64_t totals[TEMPLATE_TERMS])
{
    const int t = (int)totals[TERM_T];
    return (template_sums){count,
                           t,
                           (int)totals[TERM_X],
                           (int)totals[TERM_Y],
                           covariance(count, totals[TERM_TT], t, t),
                           (float)totals[TERM_XX],
                           (float)totals[TERM_XY],
                           (float)totals[TERM_YY],
                           (float)totals[TERM_TX],
                           (float)totals[TERM_TY]};
}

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
