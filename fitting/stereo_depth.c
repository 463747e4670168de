#include "fitting/stereo_depth.h"

#include "core/cancel.h"
#include "fitting/patch_align.h"

enum {
    GRID_SIDE = 8,
    CELLS = GRID_SIDE * GRID_SIDE,
    MATCHES_A_CELL = 31
};

static const double MIN_DISPARITY = 0.001; /* the least that a reply prints as positive */

/* A match that does not align keeps its corners. */
static point_pair aligned_pair(const matched_views *views, int index)
{
    const local_warp same_shape = {{1, 0}, {0, 1}};
    point_pair pair = matched_pair(views, index);
    patch_align(views, same_shape, &pair);
    return pair;
}

void stereo_disparities(const matched_views *views, float *disparities)
{
    for (int i = 0; i < views->a->count && !cancelled(); i++) {
        if (views->matches[i].partner < 0) continue;
        const point_pair pair = aligned_pair(views, i);
        *disparities++ = (float)fmax(pair.a.x - pair.b.x, MIN_DISPARITY);
    }
}

bool stereo_point(const double *q, const keypoint *left, float disparity, double point[3])
{
    double scaled[4];
    for (int row = 0; row < 4; row++, q += 4)
        scaled[row] = q[0] * left->x + q[1] * left->y + q[2] * disparity + q[3];
    const double found[3] = {scaled[0] / scaled[3], scaled[1] / scaled[3], scaled[2] / scaled[3]};
    if (!(found[2] > 0) || !isfinite(found[0] + found[1] + found[2])) return false;
    memcpy(point, found, sizeof found);
    return true;
}

/* Keeps `values` in ascending order. */
static void insert_sorted(float *values, int *count, float value)
{
    int place = (*count)++;
    for (; place > 0 && values[place - 1] > value; place--)
        values[place] = values[place - 1];
    values[place] = value;
}

/* Each cell of a grid has one vote, its own median. A chessboard or a keyboard has more corners
 * than the rest of a scene, and in so wide a band many of them match the wrong repeat. */
double stereo_row_error(const matched_views *views)
{
    float errors[CELLS][MATCHES_A_CELL];
    int counts[CELLS] = {0};
    for (int i = 0; i < views->a->count && !cancelled(); i++) {
        if (views->matches[i].partner < 0) continue;
        const int cell = cell_in_a(views, matched_pair(views, i).a, GRID_SIDE);
        if (counts[cell] == MATCHES_A_CELL) continue;
        const point_pair pair = aligned_pair(views, i);
        insert_sorted(errors[cell], &counts[cell], (float)fabs(pair.a.y - pair.b.y));
    }
    float votes[CELLS];
    int vote_count = 0;
    for (int cell = 0; cell < CELLS; cell++)
        if (counts[cell]) insert_sorted(votes, &vote_count, errors[cell][(counts[cell] - 1) / 2]);
    return vote_count ? votes[(vote_count - 1) / 2] : NAN;
}
