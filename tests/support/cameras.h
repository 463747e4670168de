/* Calibrations of one made-up lens, and short ways to ask for views of them. */
#pragma once

#include "camera/camera_cache.h"
#include "tests/support/suite.h"

enum {
    LENS_WIDTH = 160,
    LENS_HEIGHT = 120
};

#define LENS_MATRIX "[105.5, 0, 80.75, 0, 104.25, 59.5, 0, 0, 1]"
#define LENS_TERMS "[-0.28, 0.07, 0.0002, -0.0004]"

/* The keys of a Kalibr camera, indented to stand under its name. */
#define KALIBR_LENS(model, terms)                                                                  \
    "  camera_model: pinhole\n  intrinsics: [105.5, 104.25, 80.75, 59.5]\n"                        \
    "  distortion_model: " model "\n  distortion_coeffs: " terms "\n  resolution: [160, 120]\n"
#define KALIBR_CAMERA(name) name ":\n" KALIBR_LENS("radtan", LENS_TERMS)
#define OPENCV_CAMERA "camera_matrix: " LENS_MATRIX "\ndistortion_coefficients: " LENS_TERMS "\n"

calibration_file text_file(const char *name, const char *text);

/* For an image of the made-up lens's size. */
camera_query query_for(const calibration_file *files, int count);

/* A .npy file of `header` and `size` bytes of numbers. Free its content's data. */
calibration_file npy_file(const char *header, const void *numbers, size_t size);

/* A float32 lookup map that adds `shift` to each pixel. Free its content's data. */
calibration_file shifting_map(int width, int height, vec2 shift);

/* The cache that the functions below use. It keeps up to 64 MiB, with no budget and no folder.
 * Adds a test case in which each test gets a new one. */
extern camera_cache *test_cameras;
TCase *camera_case(Suite *suite, const char *name);

/* Replaces that cache. */
void configure_test_cameras(const camera_cache_config *config);

/* The test fails unless there is a view. */
const camera_view *view_of(const camera_query *query);

/* The test fails unless the query gets `code`, with `expected` in the detail. */
void expect_camera_refusal(const camera_query *query, status code, const char *expected);

/* In whichever form the map holds it. */
map_entry entry_of(const lens_map *map, int x, int y);

/* The largest difference between two views' entries, in 1/32 pixel, where both have a source. It is
 * huge if they have sources for clearly different pixels. It releases both. */
int map_distance(const camera_view *a, const camera_view *b);
