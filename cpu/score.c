#include "cpu/score.h"

#include "cpu/kernels.h"

void sobel_row_c(const uint8_t *above, const uint8_t *row, const uint8_t *below, int count,
                 int16_t *out_x, int16_t *out_y)
{
    for (int x = 0; x < count; x++) {
        const gradient slope = sobel(above, row, below, x - 1, x, x + 1);
        out_x[x] = (int16_t)slope.x;
        out_y[x] = (int16_t)slope.y;
    }
}

void slide_tensors_c(tensor_row *sums, const gradient_row *entering, const gradient_row *leaving,
                     int count)
{
    for (int i = 0; i < count; i++) {
        sums->xx[i] += entering->x[i] * entering->x[i] - leaving->x[i] * leaving->x[i];
        sums->xy[i] += entering->x[i] * entering->y[i] - leaving->x[i] * leaving->y[i];
        sums->yy[i] += entering->y[i] * entering->y[i] - leaving->y[i] * leaving->y[i];
    }
}

float score_row_c(const tensor_row *sums, const options *settings, int count, float *out)
{
    float highest = 0;
    for (int x = 0; x < count; x++) {
        tensor block = {0, 0, 0};
        for (int i = x; i < x + settings->block_size; i++)
            block = tensor_sum(block, (tensor){sums->xx[i], sums->xy[i], sums->yy[i]});
        out[x] = detector_of(settings)->response == RESPONSE_HARRIS
                     ? harris_score(block, settings->harris_k)
                     : shi_tomasi_score(block);
        if (out[x] > highest) highest = out[x];
    }
    return highest;
}

int score_peaks_c(const float *above, const float *row, const float *below, int count, float least,
                  uint16_t *out)
{
    int found = 0;
    for (int x = 0; x < count; x++) {
        bool peak = row[x] >= least;
        for (int i = x - 1; peak && i <= x + 1; i++)
            peak = row[x] >= above[i] && row[x] >= row[i] && row[x] >= below[i];
        if (peak) out[found++] = (uint16_t)x;
    }
    return found;
}

typedef struct score_scan {
    const level_view *level;
    const options *settings;
    score_rows *rows;
    candidates *pool;
    float strongest;
    int left, right; /* the strip; its rows of scores have one more column on each side */
} score_scan;

static void mirrored_gradients(const image *grey, int y, int first, int from, int to,
                               gradient_row *out)
{
    for (int x = from; x < to; x++) {
        const gradient slope = gradient_at(grey, x, y);
        out->x[x - first] = (int16_t)slope.x;
        out->y[x - first] = (int16_t)slope.y;
    }
}

static void fill_gradients(const level_view *level, int y, int first, int count, gradient_row *out)
{
    const image *grey = &level->grey;
    const int end = first + count;
    const int inner = clamp_int(1, first, end);
    const int inner_end = clamp_int(grey->width - 1, inner, end);
    y = mirror_index(y, grey->height);
    mirrored_gradients(grey, y, first, first, inner, out);
    level->kernels->sobel_row(
        level_pixel(level, inner, mirror_index(y - 1, grey->height)), level_pixel(level, inner, y),
        level_pixel(level, inner, mirror_index(y + 1, grey->height)), inner_end - inner,
        out->x + (inner - first), out->y + (inner - first));
    mirrored_gradients(grey, y, first, inner_end, end, out);
}

/* Brings image row `y` into the blocks; `step` counts the rows before it. */
static void slide_blocks(const score_scan *scan, int y, int step)
{
    const int block = scan->settings->block_size;
    const int count = scan->right - scan->left + 1 + block;
    gradient_row *entering = &scan->rows->gradients[step % (block + 1)];
    const gradient_row *leaving = &scan->rows->gradients[(step + 1) % (block + 1)];
    fill_gradients(scan->level, y, scan->left - 1 - block / 2, count, entering);
    scan->level->kernels->slide_tensors(&scan->rows->sums, entering, leaving, count);
}

/* Row `y`, from -1 up, starting at the column before the strip. */
static float *scores_of(const score_scan *scan, int y)
{
    return scan->rows->scores[(y + 1) % 3];
}

static void raise_strongest(score_scan *scan, int y)
{
    const float *scores = scores_of(scan, y);
    for (int x = scan->left; x < scan->right; x++) {
        const float score = scores[x - scan->left + 1];
        if (score > scan->strongest && region_allows(&scan->level->allowed, x, y))
            scan->strongest = score;
    }
    candidates_set_threshold(scan->pool,
                             quality_threshold(scan->strongest, scan->settings->quality));
}

static void collect_peaks(const score_scan *scan, int y)
{
    const level_view *level = scan->level;
    const int width = level->grey.width;
    if (y < 1 || y > level->grey.height - 2) return;
    const uint32_t row_start = (uint32_t)y * (uint32_t)width;
    const float *scores = scores_of(scan, y) + 1;
    const int found = level->kernels->score_peaks(
        scores_of(scan, y - 1) + 1, scores, scores_of(scan, y + 1) + 1, scan->right - scan->left,
        candidates_least_score(scan->pool, row_start + (uint32_t)width), scan->rows->peaks);
    for (int i = 0; i < found; i++) {
        const int x = scan->left + scan->rows->peaks[i];
        const uint32_t place = row_start + (uint32_t)x;
        if (x >= 1 && x <= width - 2 && region_allows(&level->allowed, x, y))
            candidates_add(scan->pool, scores[x - scan->left], place);
    }
}

/* Goes upwards, because ties favour the later pixel: a full pool then turns the rest away. */
static void scan_strip(score_scan *scan)
{
    const rect *bounds = &scan->level->allowed.bounds;
    const int block = scan->settings->block_size;
    const bool first_pass = !scan->pool->chosen;
    memset(scan->rows, 0,
           offsetof(score_rows, gradients) + (size_t)(block + 1) * sizeof(gradient_row));
    for (int y = bounds->bottom + block - 1, step = 0; y >= bounds->top - 1; y--, step++) {
        if (cancelled_at_row(step)) return;
        slide_blocks(scan, y - block / 2, step);
        if (y > bounds->bottom) continue;
        const float highest = scan->level->kernels->score_row(
            &scan->rows->sums, scan->settings, scan->right - scan->left + 2, scores_of(scan, y));
        if (first_pass && highest > scan->strongest) raise_strongest(scan, y);
        if (y + 1 < bounds->bottom) collect_peaks(scan, y + 1);
    }
}

void scan_scores(const level_view *level, const options *settings, score_rows *rows,
                 candidates *pool)
{
    const rect *bounds = &level->allowed.bounds;
    const int strip_width = TENSOR_COLUMNS - 1 - settings->block_size;
    score_scan scan = {.level = level, .settings = settings, .rows = rows, .pool = pool};
    if (!pool->chosen) candidates_set_threshold(pool, 0);
    for (scan.left = bounds->left; scan.left < bounds->right && !cancelled();
         scan.left = scan.right) {
        scan.right = min_int(scan.left + strip_width, bounds->right);
        scan_strip(&scan);
    }
}
