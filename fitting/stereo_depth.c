#include "fitting/stereo_depth.h"

#include "fitting/point_pairs.h"

enum {
    GRID_SIDE = 8,
    CELLS = GRID_SIDE * GRID_SIDE,
    MATCHES_A_CELL = 31,
    MIN_SWAPPED_MATCHES = 15
};

const tracking STEREO_TRACKING = {.window = 9, .levels = 2, .back_px = 1, .min_correlation = 0.85F};

static const double PRINTED_STEP = 0.001; /* of a disparity in a reply */
/* A corner is found to about a pixel, so its end may lie that much further out. */
static const double CORNER_ERROR = 1;

typedef struct displacement {
    float disparity, aside;
} displacement;

/* It is NaN for a lost track. */
static displacement displacement_of(const stereo_tracks *tracks, int index)
{
    const keypoint *corner = &tracks->left->corners[index];
    const float across = corner->x - tracks->ends[index].x;
    const float down = corner->y - tracks->ends[index].y;
    return tracks->is_vertical ? (displacement){down, across} : (displacement){across, down};
}

void stereo_keep_verified(const stereo_tracks *tracks, stereo_limits limits, match *matches,
                          float *disparities)
{
    for (int i = 0; i < tracks->left->count; i++) {
        const displacement moved = displacement_of(tracks, i);
        if (fabsf(moved.aside) <= limits.band + CORNER_ERROR &&
            moved.disparity >= limits.min_disparity + PRINTED_STEP &&
            moved.disparity <= limits.max_disparity)
            *disparities++ = moved.disparity;
        else
            matches[i] = (match){-1, 0};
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
double stereo_row_error(const stereo_tracks *tracks, const image *left_picture)
{
    float errors[CELLS][MATCHES_A_CELL];
    int counts[CELLS] = {0};
    for (int i = 0; i < tracks->left->count; i++) {
        if (tracks->ends[i].lost) continue;
        const keypoint *corner = &tracks->left->corners[i];
        const int cell = cell_holding(left_picture, (vec2){corner->x, corner->y}, GRID_SIDE);
        if (counts[cell] < MATCHES_A_CELL)
            insert_sorted(errors[cell], &counts[cell], fabsf(displacement_of(tracks, i).aside));
    }
    float votes[CELLS];
    int vote_count = 0;
    for (int cell = 0; cell < CELLS; cell++)
        if (counts[cell]) insert_sorted(votes, &vote_count, errors[cell][(counts[cell] - 1) / 2]);
    return vote_count ? votes[(vote_count - 1) / 2] : NAN;
}

bool stereo_looks_swapped(const stereo_tracks *tracks, double least)
{
    int found = 0, behind = 0;
    for (int i = 0; i < tracks->left->count; i++) {
        found += !tracks->ends[i].lost;
        behind += displacement_of(tracks, i).disparity < least - CORNER_ERROR;
    }
    return behind >= MIN_SWAPPED_MATCHES && 2 * behind > found;
}
