/* The samples of a tracker's windows, and their sums. */
#include "cpu/flow.h"

/* A template with the ring of samples around it that its gradients need. */
typedef struct ringed_window {
    int16_t at[MAX_FLOW_WINDOW + 2][MAX_FLOW_WINDOW + 2];
} ringed_window;

static void clear_template(const flow_template *out)
{
    int16_t *const planes[] = {out->counts, out->values, out->along_x, out->along_y};
    for (size_t i = 0; i < ARRAY_LEN(planes); i++)
        memset(planes[i], 0, template_plane_bytes(out));
}

/* `out->counts` is filled already, and the other planes are clear. */
static template_sums finish_template(const ringed_window *samples, const flow_template *out)
{
    int64_t totals[TEMPLATE_TERMS] = {0};
    int count = 0;
    for (int row = 0; row < out->window; row++) {
        const int16_t *above = samples->at[row], *here = samples->at[row + 1];
        const int16_t *below = samples->at[row + 2];
        for (int i = 0; i < out->window; i++) {
            const int at = template_index(out, i, row);
            if (!out->counts[at]) continue;
            const int t = here[i + 1];
            const int x =
                scharr(above[i + 2] - above[i], here[i + 2] - here[i], below[i + 2] - below[i]);
            const int y = scharr(below[i] - above[i], below[i + 1] - above[i + 1],
                                 below[i + 2] - above[i + 2]);
            out->values[at] = (int16_t)t;
            out->along_x[at] = (int16_t)x;
            out->along_y[at] = (int16_t)y;
            const int terms[TEMPLATE_TERMS] = {t, x, y, t * t, x * x, x * y, y * y, t * x, t * y};
#pragma GCC unroll 9
            for (int term = 0; term < TEMPLATE_TERMS; term++)
                totals[term] += terms[term];
            count++;
        }
    }
    return template_sums_from(count, totals);
}

void take_template_c(const image *level, flow_vector origin, const flow_template *out,
                     template_sums *sums)
{
    const blend_weights weights = weights_at(origin);
    const uint8_t *first = pixel_at(level, origin);
    ringed_window samples;
    for (int y = -1; y <= out->window; y++)
        for (int x = -1; x <= out->window; x++)
            samples.at[y + 1][x + 1] =
                (int16_t)blended_sample(first + y * level->stride + x, level->stride, weights);
    const rect part = counted_part(origin, out->window, level->width, level->height);
    clear_template(out);
    for (int y = part.top; y < part.bottom; y++)
        for (int x = part.left; x < part.right; x++)
            out->counts[template_index(out, x, y)] = -1;
    *sums = finish_template(&samples, out);
}

void take_warped_template(const image *level, flow_vector origin, const lattice *steps,
                          const flow_template *out, template_sums *sums)
{
    const rect inner = {0, 0, out->window, out->window};
    ringed_window samples;
    clear_template(out);
    for (int y = -1; y <= out->window; y++) {
        for (int x = -1; x <= out->window; x++) {
            bool counts;
            samples.at[y + 1][x + 1] =
                (int16_t)warped_sample(level, steps, origin, out->window, x, y, &counts);
            if (counts && rect_holds(&inner, x, y)) out->counts[template_index(out, x, y)] = -1;
        }
    }
    *sums = finish_template(&samples, out);
}

void compare_window_c(const image *level, flow_vector origin, const flow_template *with, int count,
                      moved_sums *sums)
{
    const blend_weights weights = weights_at(origin);
    const uint8_t *first = pixel_at(level, origin);
    int64_t total = 0, mm = 0, mx = 0, my = 0;
    for (int y = 0; y < with->window; y++) {
        for (int x = 0; x < with->window; x++) {
            const int at = template_index(with, x, y);
            const int64_t m =
                blended_sample(first + y * level->stride + x, level->stride, weights) &
                with->counts[at];
            total += m;
            mm += m * m;
            mx += m * with->along_x[at];
            my += m * with->along_y[at];
        }
    }
    *sums = (moved_sums){(int)total, covariance(count, mm, (int)total, (int)total), (float)mx,
                         (float)my};
}

int64_t window_products_c(const image *level, flow_vector origin, const flow_template *with)
{
    const blend_weights weights = weights_at(origin);
    const uint8_t *first = pixel_at(level, origin);
    int64_t products = 0;
    for (int y = 0; y < with->window; y++)
        for (int x = 0; x < with->window; x++)
            products +=
                (int64_t)blended_sample(first + y * level->stride + x, level->stride, weights) *
                with->values[template_index(with, x, y)];
    return products;
}
