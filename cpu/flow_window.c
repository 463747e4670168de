/* The samples of a tracker's windows, and their sums. */
#include "cpu/flow.h"

/* A template with the ring of samples around it that its gradients need. */
typedef struct ringed_window {
    int16_t at[MAX_FLOW_WINDOW + 2][MAX_FLOW_WINDOW + 2];
} ringed_window;

/* `out->counts` is filled already. */
static void finish_template(const ringed_window *samples, const flow_template *out,
                            template_sums *sums)
{
    int64_t tt = 0, xx = 0, xy = 0, yy = 0, tx = 0, ty = 0;
    *sums = (template_sums){0};
    for (int row = 0; row < out->window; row++) {
        const int16_t *above = samples->at[row], *here = samples->at[row + 1];
        const int16_t *below = samples->at[row + 2];
        for (int i = 0; i < out->pitch; i++) {
            const int at = row * out->pitch + i;
            out->values[at] = out->along_x[at] = out->along_y[at] = 0;
            if (!out->counts[at]) continue;
            const int64_t t = here[i + 1];
            const int64_t x =
                scharr(above[i + 2] - above[i], here[i + 2] - here[i], below[i + 2] - below[i]);
            const int64_t y = scharr(below[i] - above[i], below[i + 1] - above[i + 1],
                                     below[i + 2] - above[i + 2]);
            out->values[at] = (int16_t)t;
            out->along_x[at] = (int16_t)x;
            out->along_y[at] = (int16_t)y;
            sums->count++;
            sums->t += (int)t;
            sums->x += (int)x;
            sums->y += (int)y;
            tt += t * t;
            xx += x * x;
            xy += x * y;
            yy += y * y;
            tx += t * x;
            ty += t * y;
        }
    }
    sums->variance = covariance(sums->count, tt, sums->t, sums->t);
    sums->xx = (float)xx;
    sums->xy = (float)xy;
    sums->yy = (float)yy;
    sums->tx = (float)tx;
    sums->ty = (float)ty;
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
    for (int y = 0; y < out->window; y++)
        for (int x = 0; x < out->pitch; x++)
            out->counts[y * out->pitch + x] = (int16_t)-rect_holds(&part, x, y);
    finish_template(&samples, out, sums);
}

void take_warped_template(const image *level, flow_vector origin, const lattice *steps,
                          const flow_template *out, template_sums *sums)
{
    const rect inner = {0, 0, out->window, out->window};
    ringed_window samples;
    memset(out->counts, 0, (size_t)out->window * (size_t)out->pitch * sizeof *out->counts);
    for (int y = -1; y <= out->window; y++) {
        for (int x = -1; x <= out->window; x++) {
            bool counts;
            samples.at[y + 1][x + 1] =
                (int16_t)warped_sample(level, steps, origin, out->window, x, y, &counts);
            if (counts && rect_holds(&inner, x, y)) out->counts[y * out->pitch + x] = -1;
        }
    }
    finish_template(&samples, out, sums);
}

void compare_window_c(const image *level, flow_vector origin, const flow_template *with, int count,
                      moved_sums *sums)
{
    const blend_weights weights = weights_at(origin);
    const uint8_t *first = pixel_at(level, origin);
    int64_t total = 0, mm = 0, mx = 0, my = 0;
    for (int y = 0; y < with->window; y++) {
        for (int x = 0; x < with->window; x++) {
            const int at = y * with->pitch + x;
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
                with->values[y * with->pitch + x];
    return products;
}
