#include "cpu/fast.h"

#include "cpu/kernels.h"
#include "cpu/ranking.h"

enum {
    RING_RADIUS = 3,
    ARC = 9,
    HIGHEST_THRESHOLD = 255
};

static int ring_difference(const uint8_t *centre, ptrdiff_t stride, int index)
{
    return centre[fast_ring_y(index) * stride + fast_ring_x(index)] - *centre;
}

/* Every arc holds one of each two opposite pixels. */
static bool may_be_corner(const uint8_t *centre, ptrdiff_t stride, int threshold)
{
    bool brighter = true;
    bool darker = true;
    for (int i = 0; i < FAST_RING / 2 && (brighter || darker); i += 2) {
        const int one = ring_difference(centre, stride, i);
        const int opposite = ring_difference(centre, stride, i + FAST_RING / 2);
        brighter = brighter && max_int(one, opposite) > threshold;
        darker = darker && min_int(one, opposite) < -threshold;
    }
    return brighter || darker;
}

/* The most by which a whole arc is brighter, or darker, than the centre. */
static int arc_contrast(const uint8_t *centre, ptrdiff_t stride)
{
    int ring[FAST_RING + ARC - 1];
    for (int i = 0; i < (int)ARRAY_LEN(ring); i++)
        ring[i] = ring_difference(centre, stride, i % FAST_RING);
    int contrast = 0;
    for (int start = 0; start < FAST_RING; start++) {
        int lowest = ring[start];
        int highest = ring[start];
        for (int i = 1; i < ARC; i++) {
            lowest = min_int(lowest, ring[start + i]);
            highest = max_int(highest, ring[start + i]);
        }
        contrast = max_int(contrast, max_int(lowest, -highest));
    }
    return contrast;
}

void fast_row_c(const uint8_t *row, ptrdiff_t stride, int count, int threshold, uint8_t *out)
{
    for (int x = 0; x < count; x++) {
        const int contrast =
            may_be_corner(row + x, stride, threshold) ? arc_contrast(row + x, stride) : 0;
        out[x] = (uint8_t)(contrast > threshold ? contrast - 1 : 0);
    }
}

int fast_peaks_c(const uint8_t *above, const uint8_t *row, const uint8_t *below, int count,
                 int least, uint16_t *out)
{
    int found = 0;
    for (int x = 0; x < count; x++) {
        bool peak = row[x] >= least && row[x] > row[x - 1] && row[x] > row[x + 1];
        for (int i = x - 1; peak && i <= x + 1; i++)
            peak = row[x] > above[i] && row[x] > below[i];
        if (peak) out[found++] = (uint16_t)x;
    }
    return found;
}

typedef struct fast_scan {
    const level_view *level;
    int threshold;
    fast_ranking ranking;
    fast_rows *rows;
    candidates *pool;
    int left, right; /* the strip; its rows of scores have one more column on each side */
} fast_scan;

static uint8_t *scores_of(const fast_scan *scan, int y)
{
    return scan->rows->scores[y % 3];
}

/* A corner too weak for the pool cannot suppress one that is not, so it need not be scored. */
static int threshold_for(const fast_scan *scan, int y)
{
    if (scan->ranking == RANK_BY_HARRIS || !scan->pool->dropped) return scan->threshold;
    const uint32_t row_end = (uint32_t)(y + 1) * (uint32_t)scan->level->grey.width;
    return clamp_int((int)ceilf(candidates_least_score(scan->pool, row_end)), scan->threshold,
                     HIGHEST_THRESHOLD);
}

static void score_ring_row(const fast_scan *scan, int y)
{
    const image *grey = &scan->level->grey;
    uint8_t *scores = scores_of(scan, y);
    const int count = scan->right - scan->left + 2;
    if (y < RING_RADIUS || y >= grey->height - RING_RADIUS) {
        memset(scores, 0, (size_t)count);
        return;
    }
    const int first = max_int(scan->left - 1, RING_RADIUS);
    const int end = min_int(scan->right + 1, grey->width - RING_RADIUS);
    scan->level->kernels->fast_row(level_pixel(scan->level, first, y), grey->stride, end - first,
                                   threshold_for(scan, y + 1), scores + (first - scan->left + 1));
}

static float harris_at(const level_view *level, int x, int y)
{
    return orb_harris_score(
        level->kernels->orb_tensor(level_pixel(level, x, y), level->grey.stride));
}

static void collect_peaks(const fast_scan *scan, int y)
{
    const level_view *level = scan->level;
    const uint8_t *scores = scores_of(scan, y) + 1;
    const int found = level->kernels->fast_peaks(
        scores_of(scan, y - 1) + 1, scores, scores_of(scan, y + 1) + 1, scan->right - scan->left,
        max_int(threshold_for(scan, y), 1), scan->rows->peaks);
    for (int i = 0; i < found; i++) {
        const int x = scan->left + scan->rows->peaks[i];
        const uint32_t place = (uint32_t)y * (uint32_t)level->grey.width + (uint32_t)x;
        if (!region_allows(&level->allowed, x, y)) continue;
        const float score = scan->ranking == RANK_BY_HARRIS ? harris_at(level, x, y)
                                                            : (float)scores[x - scan->left];
        candidates_add(scan->pool, score, place);
    }
}

/* Goes upwards, because ties favour the later pixel: a full pool then turns the rest away. */
static void scan_strip(const fast_scan *scan)
{
    const rect *bounds = &scan->level->allowed.bounds;
    memset(scan->rows->scores, 0, sizeof scan->rows->scores);
    for (int y = bounds->bottom; y >= bounds->top - 1 && !cancelled_at_row(y); y--) {
        score_ring_row(scan, y);
        if (y + 1 < bounds->bottom) collect_peaks(scan, y + 1);
    }
}

void scan_fast(const level_view *level, int threshold, fast_ranking ranking, fast_rows *rows,
               candidates *pool)
{
    const rect *bounds = &level->allowed.bounds;
    fast_scan scan = {level, threshold, ranking, rows, pool, 0, 0};
    for (scan.left = bounds->left; scan.left < bounds->right && !cancelled();
         scan.left = scan.right) {
        scan.right = min_int(scan.left + FAST_COLUMNS - 2, bounds->right);
        scan_strip(&scan);
    }
}

static void rerank_by_harris(const level_view *level, float least, candidates *pool)
{
    const uint32_t width = (uint32_t)level->grey.width;
    size_t kept = 0;
    for (size_t i = 0; i < pool->count && !cancelled_at_key(i); i++) {
        if (rank_key_score(pool->keys[i]) < least) continue;
        const uint32_t place = (uint32_t)pool->keys[i];
        pool->keys[kept++] =
            rank_key(harris_at(level, (int)(place % width), (int)(place / width)), place);
    }
    pool->count = kept;
    pool->dropped = 0;
}

void shortlist_fast(const level_view *level, int threshold, fast_rows *rows, candidates *pool)
{
    const size_t listed = 2 * (size_t)level->quota;
    candidates_start(pool, listed + listed / 2); /* with room for those that tie with the last */
    scan_fast(level, threshold, RANK_BY_FAST, rows, pool);
    float least = 0;
    if (pool->count >= listed) {
        keys_split_at(pool->keys, pool->count, listed - 1);
        least = rank_key_score(pool->keys[listed - 1]);
    }
    if (pool->dropped && rank_key_score(pool->dropped) == least) {
        candidates_start(pool, (size_t)level->quota);
        scan_fast(level, (int)least, RANK_BY_HARRIS, rows, pool);
    } else {
        rerank_by_harris(level, least, pool);
    }
}
