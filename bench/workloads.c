#include "bench/workloads.h"

#include <stdlib.h>

#include "bench/match_workloads.h"
#include "cpu/cpu.h"

enum {
    MATCHED_CORNERS = 2000,
    SIFT_CORNERS = 8192
};

static operation *load_pixels(setup *self, image source)
{
    return task_load_pixels(&self->task, source, false);
}

static options *begin(setup *self, detector_kind detector, int corners)
{
    self->settings = options_for(detector);
    self->settings.max_corners = corners;
    return &self->settings;
}

static void drop_descriptor(options *settings)
{
    settings->descriptor = DESCRIPTOR_NONE;
    settings->descriptor_bytes = 0;
}

static const operation *detect(setup *self)
{
    const size_t corners = (size_t)self->settings.max_corners;
    features room = {.corners = allocate(self, corners * sizeof(keypoint))};
    room.descriptors = allocate(self, corners * MAX_DESCRIPTOR_BYTES);
    return task_detect(&self->task, load_pixels(self, self->grey), NULL,
                       (feature_arguments){&self->settings, NULL}, room);
}

static void keep(setup *self, operation *last)
{
    image *picture = &last->result.picture;
    *picture = allocate_image(self, picture->width, picture->height, picture->channels);
}

static void shi_tomasi(setup *self)
{
    begin(self, DETECTOR_SHI_TOMASI, 1000);
    detect(self);
}

static void harris(setup *self)
{
    begin(self, DETECTOR_HARRIS, 1000);
    detect(self);
}

static void subpixel(setup *self)
{
    begin(self, DETECTOR_SHI_TOMASI, 1000)->subpixel = true;
    detect(self);
}

static void fast(setup *self)
{
    drop_descriptor(begin(self, DETECTOR_FAST, 1000));
    detect(self);
}

static void orb(setup *self)
{
    begin(self, DETECTOR_ORB, MATCHED_CORNERS);
    detect(self);
}

static void orb_grid(setup *self)
{
    options *settings = begin(self, DETECTOR_ORB, 8000);
    settings->grid_columns = 8;
    settings->grid_rows = 6;
    settings->subpixel = true;
    detect(self);
}

static void sift(setup *self)
{
    begin(self, DETECTOR_SIFT, SIFT_CORNERS);
    detect(self);
}

static void sift_undoubled(setup *self)
{
    begin(self, DETECTOR_SIFT, SIFT_CORNERS)->first_octave = 0;
    detect(self);
}

static void corners_alone(setup *self)
{
    drop_descriptor(begin(self, DETECTOR_SHI_TOMASI, 1000));
    detect(self);
}

static void wide_block(setup *self)
{
    begin(self, DETECTOR_SHI_TOMASI, 1000)->block_size = 7;
    detect(self);
}

/* Without a later frame, the photo moves by whole pixels, which is an easy case. */
static void track_corners(setup *self, int window, int levels, bool is_warped)
{
    image later = self->later;
    if (!later.pixels)
        later = (image){image_row(&self->grey, 5) + 9, self->grey.stride, self->grey.width - 9,
                        self->grey.height - 5, 1};
    later = cut_image(self, &later, 752, 480, 0);
    self->grey = cut_image(self, &self->grey, 752, 480, 0);
    options *settings = begin(self, DETECTOR_SHI_TOMASI, 1000);
    drop_descriptor(settings);
    settings->quality = 0.001;
    settings->min_distance = 7;
    struct task *task = &self->task;
    const features *found = &detect(self)->result.features.found;
    cpu_run(task, allocate(self, cpu_scratch_bytes(task)));
    float(*points)[2] = allocate(self, (size_t)found->count * sizeof *points);
    affine_warp *warps = allocate(self, (size_t)found->count * sizeof *warps);
    for (int i = 0; i < found->count; i++) {
        warps[i] = (affine_warp){{1, 0}, {0, 1}};
        points[i][0] = found->corners[i].x;
        points[i][1] = found->corners[i].y;
    }
    const flow_starts starts = {.count = found->count,
                                .points = (const float(*)[2])points,
                                .warps = is_warped ? warps : NULL};
    const tracking rule = {.window = window, .levels = levels, .back_px = 1};
    task_clear(task);
    const operation *from = task_build_pyramid(task, load_pixels(self, self->grey), rule, 0);
    const operation *to = task_build_pyramid(task, load_pixels(self, later), rule, 0);
    task_track(task, from, to, NULL, rule, starts,
               allocate(self, (size_t)starts.count * sizeof(tracked_point)));
}

static void track(setup *self)
{
    track_corners(self, 11, 5, false);
}

static void track_warped(setup *self)
{
    track_corners(self, 11, 5, true);
}

static void track_21(setup *self)
{
    track_corners(self, 21, 4, false);
}

static void track_31(setup *self)
{
    track_corners(self, 31, 4, false);
}

static void dense(setup *self)
{
    const options *settings = begin(self, DETECTOR_SHI_TOMASI, 1000);
    const operation *source = load_pixels(self, cut_image(self, &self->grey, 640, 480, 0));
    task_describe_densely(&self->task, source, (feature_arguments){settings, NULL},
                          allocate(self, dense_bytes(640, 480, settings)));
}

/* Without a right view, the photo is a road: its disparity grows by one every 12 rows. */
static void match_densely(setup *self, int width, int height)
{
    const image left = cut_image(self, &self->grey, width, height, 0);
    const image right =
        cut_image(self, self->later.pixels ? &self->later : &left, width, height, 0);
    for (int y = 0; !self->later.pixels && y < height; y++)
        memcpy(image_row(&right, y), image_row(&left, y) + y / 12, (size_t)(width - y / 12));
    const operation *first = load_pixels(self, left);
    task_disparity(&self->task, first, load_pixels(self, right), (disparity_search){.count = 128},
                   allocate(self, image_area(&left) * sizeof(float)));
}

static void disparity(setup *self)
{
    match_densely(self, 1024, 440);
}

static void disparity_1080(setup *self)
{
    match_densely(self, 1920, 1080);
}

static void filter(setup *self)
{
    keep(self, task_filter(&self->task, load_pixels(self, self->colour), FILTER_BLUE, 1));
}

static void equalize_picture(setup *self, image source, equalize_kind kind)
{
    equalization how = options_for(DETECTOR_SHI_TOMASI).equalize;
    how.kind = kind;
    keep(self, task_equalize(&self->task, load_pixels(self, source), how));
}

/* Nearly all of its pixels fall on a few counters of a histogram. */
static image darkened(setup *self)
{
    const image dark = cut_image(self, &self->grey, self->grey.width, self->grey.height, 0);
    for (int y = 0; y < dark.height; y++)
        for (int x = 0; x < dark.width; x++)
            image_row(&dark, y)[x] /= 128;
    return dark;
}

static void equalize(setup *self)
{
    equalize_picture(self, self->grey, EQUALIZE_GLOBAL);
}

static void equalize_dark(setup *self)
{
    equalize_picture(self, darkened(self), EQUALIZE_GLOBAL);
}

static void clahe(setup *self)
{
    equalize_picture(self, self->grey, EQUALIZE_CLAHE);
}

static void clahe_dark(setup *self)
{
    equalize_picture(self, darkened(self), EQUALIZE_CLAHE);
}

static void range_wide_grey(setup *self, sample_range range)
{
    const image wide = allocate_image(self, self->grey.width, self->grey.height, 2);
    for (int y = 0; y < wide.height; y++)
        for (int x = 0; x < wide.width; x++)
            ((uint16_t *)image_row(&wide, y))[x] = (uint16_t)(16 * image_row(&self->grey, y)[x]);
    keep(self, task_range(&self->task, load_pixels(self, wide),
                          (range_arguments){range, .sample_bytes = 2}));
}

static void range_given(setup *self)
{
    range_wide_grey(self, (sample_range){RANGE_GIVEN, {0, 4095}});
}

static void range_auto(setup *self)
{
    range_wide_grey(self, (sample_range){.kind = RANGE_AUTO});
}

static void upsample(setup *self)
{
    keep(self, task_upsample(&self->task, load_pixels(self, self->grey), false));
}

static const lens_map *barrel_map(setup *self, int index, const image *size)
{
    const int width = size->width;
    const int height = size->height;
    map_offset *offsets = allocate(self, image_area(size) * sizeof(map_offset));
    const uint64_t id = (uint64_t)index << 32 | (uint64_t)width << 16 | (uint64_t)height;
    self->maps[index] = (lens_map){id, width, height, .offsets = offsets};
    for (int y = 0; y < height; y++)
        for (int x = 0; x < width; x++) {
            const double u = x - width / 2.0;
            const double v = y - height / 2.0;
            const double bend = (0.25 + 0.02 * index) * (u * u + v * v) / ((double)width * width);
            *offsets++ = (map_offset){(int16_t)floor(-MAP_ONE * u * bend),
                                      (int16_t)floor(-MAP_ONE * v * bend)};
        }
    return &self->maps[index];
}

static void undistort(setup *self)
{
    keep(self,
         task_remap(&self->task, load_pixels(self, self->grey), barrel_map(self, 0, &self->grey)));
}

static void colour_filter(setup *self)
{
    const operation *source = load_pixels(self, cut_image(self, &self->colour, 1024, 768, 0));
    keep(self, task_filter(&self->task, source, FILTER_BLUE, 3));
}

static void colour_pair(setup *self)
{
    for (int eye = 0; eye < 2; eye++) {
        const image source = cut_image(self, &self->colour, 1024, 768, eye);
        keep(self,
             task_remap(&self->task, load_pixels(self, source), barrel_map(self, eye, &source)));
    }
}

const workload workloads[] = {
    {"shi-tomasi", shi_tomasi, "1000 corners with BRIEF: the standard request"},
    {"harris", harris, "1000 corners with BRIEF"},
    {"corners", corners_alone, "1000 Shi-Tomasi corners, up to the edge, with no descriptor"},
    {"block-7", wide_block, "the standard request with a block size of 7"},
    {"subpixel", subpixel, "the standard request, refined"},
    {"fast", fast, "the strongest 1000 corners"},
    {"orb", orb, "2000 points with descriptors"},
    {"orb-grid", orb_grid, "8000 points on an 8x6 grid, refined"},
    {"sift", sift, "8192 points with pooled descriptors"},
    {"sift-undoubled", sift_undoubled, "the same with first_octave=0"},
    {"match", match_orb, "those 2000 ORB descriptors against themselves, cross-checked"},
    {"match-l2", match_l2, "8192 descriptors of 128 bytes against 8192, of which 40% match"},
    {"match-all", match_l2_all, "the same, where all match"},
    {"match-sift", match_sift, "the frame's 8192 SIFT points against those of a sheared copy"},
    {"guide-side", match_sideways, "match-l2 within 3 px of lines from a far epipole"},
    {"guide-ahead", match_forwards, "the same with the epipole in the middle"},
    {"guide-plane", match_plane, "the same within 3 px of a homography"},
    {"match-eyes", match_stereo, "1000 of 32 bytes against as many, within 3 of 1080 rows"},
    {"match-band", match_band, "18,500 of 32 bytes against as many, within 2 of 1080 rows"},
    {"count-l2", count_l2, "16 previews against 16, of 128 bytes: 256 counts"},
    {"count-32", count_hamming, "the same of 32 bytes"},
    {"track", track, "1000 corners of 752x480 there and back, with both pyramids"},
    {"track-warp", track_warped, "the same with an affine warp for each point"},
    {"track-21", track_21, "with no warps, and OpenCV's window of 21 on four levels"},
    {"track-31", track_31, "the same with a window of 31"},
    {"dense", dense, "32-byte BRIEF at every pixel of 640x480"},
    {"disparity", disparity, "dense stereo of 1024x440, with 128 disparities"},
    {"disparity-1080", disparity_1080, "the same of 1920x1080"},
    {"filter", filter, "RGB through the blue filter to grey"},
    {"range", range_given, "16-bit grey through range=0,4095"},
    {"range-auto", range_auto, "the same through range=auto"},
    {"equalize", equalize, "equalize=global"},
    {"equalize-dark", equalize_dark, "the same on a frame of two grey levels"},
    {"clahe", clahe, "equalize=clahe, in 8x8 tiles"},
    {"clahe-dark", clahe_dark, "the same on a frame of two grey levels"},
    {"upsample", upsample, "2x, linear"},
    {"undistort", undistort, "grey"},
    {"rgb-filter", colour_filter, "1024x768 RGB through the blue filter"},
    {"rgb-pair", colour_pair, "two of 1024x768 RGB, each through its own composed map"},
};

bool workload_is_wanted(const workload *load)
{
    const char *only = getenv("CORNERD_BENCH_ONLY");
    return !only || strcmp(only, load->name) == 0;
}
