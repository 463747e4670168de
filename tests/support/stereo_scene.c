#include "tests/support/stereo_scene.h"

#include <stdlib.h>

enum {
    BOARDS = 5 /* the first is the wall */
};

/* In the left picture, with u along the search and v across it. */
typedef struct board {
    double first_u, end_u, first_v, end_v;
    double disparity, along, across; /* at the origin, and its slopes */
} board;

static double lattice_value(uint64_t seed, double u, double v)
{
    rng random = {seed ^ (uint64_t)(int64_t)u * 0x10001000193ULL ^ (uint64_t)(int64_t)v << 44};
    return rng_unit(&random);
}

static double smooth_noise(uint64_t seed, double u, double v)
{
    const double left = floor(u);
    return (1 - (u - left)) * lattice_value(seed, left, floor(v)) +
           (u - left) * lattice_value(seed, left + 1, floor(v));
}

/* The nearest board at that place of a picture. `left_u` gets the place in the left one. */
static int board_seen(const board *boards, int side, double u, double v, double *left_u)
{
    for (int i = BOARDS - 1;; i--) {
        const board *one = &boards[i];
        *left_u = side ? (u + one->disparity + one->across * v) / (1 - one->along) : u;
        if (i == 0 || (*left_u >= one->first_u && *left_u < one->end_u && v >= one->first_v &&
                       v < one->end_v))
            return i;
    }
}

static void place_boards(const disparity_search *search, int length, int breadth, rng *random,
                         board *boards)
{
    const double step = (search->count - 1.0) / (BOARDS + 1);
    for (int i = 0; i < BOARDS; i++) {
        const double u = 0.75 * length * rng_unit(random);
        const double v = 0.75 * breadth * rng_unit(random);
        boards[i] = (board){u,
                            u + length / 4.0,
                            v,
                            v + breadth / 3.0,
                            search->min_disparity + (i + 0.5 + i / (BOARDS - 1.0)) * step,
                            fmin(0.4 * step / length, 0.05),
                            fmin(0.4 * step / breadth, 0.05)};
    }
}

/* The right camera has another exposure, and both have noise. */
static void render(stereo_scene *self, rng *random)
{
    const bool is_vertical = self->search.is_vertical;
    const int width = self->pictures[0].width;
    const int height = self->pictures[0].height;
    const int length = is_vertical ? height : width;
    const uint64_t seed = rng_next(random);
    board boards[BOARDS];
    place_boards(&self->search, length, is_vertical ? width : height, random, boards);
    for (int at = 0; at < width * height; at++) {
        const int x = at % width;
        const int y = at / width;
        const double u = is_vertical ? y : x;
        const double v = is_vertical ? x : y;
        double left_u;
        int seen = 0;
        for (int side = 1; side >= 0; side--) {
            seen = board_seen(boards, side, u, v, &left_u);
            const double grey = 25 * seen + 70 * smooth_noise(seed + seen, left_u / 2, v / 2) +
                                70 * smooth_noise(~seed + seen, left_u / 7, v / 5);
            image_row(&self->pictures[side], y)[x] =
                (uint8_t)((side ? 20 + 0.8 * grey : grey) + rng_between(random, 0, 4));
        }
        const double d = boards[seen].disparity + boards[seen].along * u + boards[seen].across * v;
        const bool is_shown =
            u - d >= 0 && u - d <= length - 1 && board_seen(boards, 1, u - d, v, &left_u) == seen;
        self->truth[at] = is_shown ? (float)d : NAN;
    }
}

stereo_scene *stereo_scene_create(int width, int height, disparity_search search, uint64_t seed)
{
    stereo_scene *self = calloc(1, sizeof *self);
    if (!self) abort();
    const size_t area = (size_t)width * (size_t)height;
    self->buffers = fixture_create(DETECTOR_FAST, seed);
    self->search = search;
    for (int side = 0; side < 2; side++)
        self->pictures[side] =
            fixture_add_image(self->buffers, PICTURE_FLAT, width, height, 1)->source;
    self->truth = fixture_input_buffer(self->buffers, "truth", area * sizeof(float));
    self->found = fixture_input_buffer(self->buffers, "disparities", area * sizeof(float));
    render(self, &self->buffers->random);
    return self;
}

void stereo_scene_destroy(stereo_scene *self)
{
    fixture_destroy(self->buffers);
    free(self);
}

void stereo_scene_empty(stereo_scene *self, int side, rect part)
{
    static uint64_t last_id = 0x57E4E0ULL << 32;
    const image *picture = &self->pictures[side];
    uint16_t *clearance =
        fixture_input_buffer(self->buffers, "clearance", image_area(picture) * sizeof *clearance);
    self->maps[side] =
        (lens_map){++last_id, picture->width, picture->height, .clearance = clearance};
    self->search.maps[side] = &self->maps[side];
    for (int y = 0; y < picture->height; y++)
        for (int x = 0; x < picture->width; x++) {
            const int distance = max_int(max_int(part.left - x, x + 1 - part.right),
                                         max_int(part.top - y, y + 1 - part.bottom));
            *clearance++ = (uint16_t)max_int(distance, 0);
            if (distance <= 0) image_row(picture, y)[x] = 0;
        }
}

struct task *stereo_scene_task(stereo_scene *self)
{
    struct task *task = &self->buffers->task;
    task_clear(task);
    const operation *left = task_load_pixels(task, self->pictures[0], false);
    const operation *right = task_load_pixels(task, self->pictures[1], false);
    task_disparity(task, left, right, self->search, self->found);
    return task;
}
