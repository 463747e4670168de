#include "bench/workloads.h"

#include <stdlib.h>

#include "cpu/cpu.h"

enum {
    MATCHED_CORNERS = 2000
};

static task_input *start_task(setup *self, detector_kind detector)
{
    self->work = (task){.settings = options_for(detector), .input_count = 1};
    self->work.inputs[0].source = self->grey;
    return &self->work.inputs[0];
}

static options *detect(setup *self, detector_kind detector, int corners)
{
    task_input *input = start_task(self, detector);
    input->wanted = FEATURES_DETECTED;
    input->found.corners = allocate(self, (size_t)corners * sizeof(keypoint));
    input->found.descriptors = allocate(self, (size_t)corners * MAX_DESCRIPTOR_BYTES);
    self->work.settings.max_corners = corners;
    return &self->work.settings;
}

static task_input *picture(setup *self, int factor)
{
    task_input *input = start_task(self, DETECTOR_SHI_TOMASI);
    self->work.settings.upsample = factor;
    input->picture = allocate_image(self, self->grey.width * factor, self->grey.height * factor, 1);
    return input;
}

static void shi_tomasi(setup *self)
{
    detect(self, DETECTOR_SHI_TOMASI, 1000);
}

static void harris(setup *self)
{
    detect(self, DETECTOR_HARRIS, 1000);
}

static void subpixel(setup *self)
{
    detect(self, DETECTOR_SHI_TOMASI, 1000)->subpixel = true;
}

static void fast(setup *self)
{
    options *settings = detect(self, DETECTOR_FAST, 1000);
    settings->descriptor = DESCRIPTOR_NONE;
    settings->descriptor_bytes = 0;
}

static void orb(setup *self)
{
    detect(self, DETECTOR_ORB, MATCHED_CORNERS);
}

static void orb_grid(setup *self)
{
    options *settings = detect(self, DETECTOR_ORB, 8000);
    settings->grid_columns = 8;
    settings->grid_rows = 6;
    settings->subpixel = true;
}

static void corners_alone(setup *self)
{
    options *settings = detect(self, DETECTOR_SHI_TOMASI, 1000);
    settings->descriptor = DESCRIPTOR_NONE;
    settings->descriptor_bytes = 0;
}

static void wide_block(setup *self)
{
    detect(self, DETECTOR_SHI_TOMASI, 1000)->block_size = 7;
}

static void matches(setup *self)
{
    orb(self);
    task *work = &self->work;
    cpu_run(work, allocate(self, cpu_scratch_bytes(work)));
    work->inputs[0].wanted = FEATURES_STORED;
    work->inputs[work->input_count++] = work->inputs[0];
    work->matchings[work->matching_count++] =
        (matching){.band = -1, .matches = allocate(self, MATCHED_CORNERS * sizeof(match))};
}

static void dense(setup *self)
{
    task_input *input = start_task(self, DETECTOR_SHI_TOMASI);
    input->source = cut_image(self, &self->grey, 640, 480, 0);
    input->dense = allocate(self, input_dense_bytes(input, &self->work.settings));
}

static void filter(setup *self)
{
    picture(self, 1)->source = self->colour;
    self->work.settings.filter = FILTER_BLUE;
}

static void upsample(setup *self)
{
    picture(self, 2);
}

static const lens_map *barrel_map(setup *self, int index, const image *size)
{
    const int width = size->width;
    const int height = size->height;
    map_entry *entries = allocate(self, image_area(size) * sizeof(map_entry));
    const uint64_t id = (uint64_t)index << 32 | (uint64_t)width << 16 | (uint64_t)height;
    self->maps[index] = (lens_map){id, width, height, entries, NULL, NULL};
    for (int y = 0; y < height; y++)
        for (int x = 0; x < width; x++) {
            const double u = x - width / 2.0;
            const double v = y - height / 2.0;
            const double bend = (0.25 + 0.02 * index) * (u * u + v * v) / ((double)width * width);
            *entries++ = (map_entry){(int32_t)(MAP_ONE * (x - u * bend)),
                                     (int32_t)(MAP_ONE * (y - v * bend))};
        }
    return &self->maps[index];
}

static void undistort(setup *self)
{
    picture(self, 1)->map = barrel_map(self, 0, &self->grey);
}

static task_input colour_input(setup *self, int flips)
{
    return (task_input){.source = cut_image(self, &self->colour, 1024, 768, flips),
                        .picture = allocate_image(self, 1024, 768, 3)};
}

static void colour_filter(setup *self)
{
    *start_task(self, DETECTOR_SHI_TOMASI) = colour_input(self, 0);
    self->work.settings.filter = FILTER_BLUE;
}

static void colour_pair(setup *self)
{
    task_input *inputs = start_task(self, DETECTOR_SHI_TOMASI);
    self->work.input_count = 2;
    for (int eye = 0; eye < 2; eye++) {
        inputs[eye] = colour_input(self, eye);
        inputs[eye].map = barrel_map(self, eye, &inputs[eye].source);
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
    {"match", matches, "those 2000 ORB descriptors against themselves, cross-checked"},
    {"dense", dense, "32-byte BRIEF at every pixel of 640x480"},
    {"filter", filter, "RGB through the blue filter to grey"},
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
