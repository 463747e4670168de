/* The GPU decoder against libjpeg-turbo, in mixed batches. */
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>

#include "tests/support/decoded.h"
#include "tests/support/gpu_device.h"
#include "tests/support/jpeg_damage.h"
#include "tests/support/scenarios.h"
#include "tests/support/suite.h"

enum {
    BATCH_FILES = 24
};

typedef struct decoding {
    made_file file;
    decoded want;
    struct task task;
    bool must_decode;
    char name[256];
} decoding;

/* Takes the file. Returns false, having freed it, if it is not for the GPU. */
static bool start_decoding(decoding *self, made_file file, int channels, bool must_decode,
                           const char *name)
{
    *self = (decoding){file, decode_upright(file_span(file), channels), .must_decode = must_decode};
    snprintf(self->name, sizeof self->name, "%s", name);
    const image_header *header = &self->want.header;
    if (!header->has_layout) {
        free(self->want.picture.pixels);
        free(file.data);
        return false;
    }
    const image shape = {.width = header->width, .height = header->height, .channels = channels};
    image *picture =
        &task_load_file(&self->task, header, &self->want.layout, shape)->result.picture;
    picture->pixels = calloc(image_area(&shape), (size_t)channels);
    ck_assert_ptr_nonnull(picture->pixels);
    return true;
}

/* Returns how many the GPU decoded itself. */
static int check_batch(decoding *files, int count)
{
    struct task *tasks[BATCH_FILES] = {0};
    for (int i = 0; i < count; i++)
        tasks[i] = &files[i].task;
    test_gpu_run(count, tasks, count);
    int done = 0;
    for (decoding *one = files; one < files + count; one++) {
        const image *got = &one->task.operations[0].result.picture;
        if (one->task.outcome == TASK_DONE)
            ck_assert_msg(one->want.why.code == STATUS_OK && same_picture(&one->want.picture, got),
                          "differs: %s", one->name);
        else
            ck_assert_msg(one->task.outcome == TASK_NEEDS_PIXELS && !one->must_decode,
                          "handed back: %s", one->name);
        done += one->task.outcome == TASK_DONE;
        free(got->pixels);
        free(one->want.picture.pixels);
        free(one->file.data);
    }
    return done;
}

/* Without an end-of-block code or a restart in sight, a wrong guess may last too long. */
static bool resynchronises(const jpeg_recipe *recipe)
{
    return recipe->content == JPEG_SHAPES && recipe->quality <= 95;
}

static int check_seeded_batch(int seed, int max_side, bool damages)
{
    static decoding files[BATCH_FILES];
    rng random = {(uint64_t)seed};
    int count = 0;
    while (count < BATCH_FILES) {
        const jpeg_recipe recipe =
            random_layout_recipe(&random, count % 8 ? max_side / 4 : max_side);
        made_file file = make_jpeg(&recipe);
        const bool is_damaged = damages && count % 4;
        if (is_damaged) damage_jpeg_somehow(&file, &random);
        const bool must_decode = !is_damaged && (resynchronises(&recipe) || file.size < 8192);
        count += start_decoding(&files[count], file, (seed + count / 2) % 2 ? 3 : 1, must_decode,
                                describe_jpeg_recipe(&recipe));
    }
    return check_batch(files, count);
}

START_TEST(good_files_decode_exactly)
{
    const seed_range seeds = seeds_to_run(16);
    for (int seed = seeds.first; seed < seeds.end; seed++)
        ck_assert_int_gt(check_seeded_batch(seed, 900, false), BATCH_FILES / 2);
}
END_TEST

START_TEST(damaged_files_decode_exactly_or_not_at_all)
{
    const seed_range seeds = seeds_to_run(40);
    for (int seed = seeds.first; seed < seeds.end; seed++)
        ck_assert_int_lt(check_seeded_batch(seed, 500, true), BATCH_FILES);
}
END_TEST

static const jpeg_recipe LARGE_FILES[] = {
    {1920, 1080, JPEG_SHAPES, .orientation = 6},
    {1921, 1083, JPEG_SHAPES, .colour = JPEG_422, .restart_interval = 1, .orientation = 3},
    {4000, 3000, JPEG_SHAPES, .colour = JPEG_444, .tables = JPEG_OPTIMISED_TABLES},
    {1920, 1080, JPEG_NOISE, .quality = 90},
    {1920, 1080, JPEG_BLANK, .quality = 90},
    {65500, 9, JPEG_SHAPES, .colour = JPEG_GREY, .orientation = 8},
};

START_TEST(a_large_file_decodes_exactly)
{
    static decoding file;
    const jpeg_recipe *recipe = &LARGE_FILES[_i / 2];
    ck_assert(start_decoding(&file, make_jpeg(recipe), _i % 2 ? 3 : 1,
                             recipe->content == JPEG_SHAPES, describe_jpeg_recipe(recipe)));
    check_batch(&file, 1);
}
END_TEST

static made_file read_whole(const char *path)
{
    FILE *stream = fopen(path, "rb");
    ck_assert_msg(stream && fseek(stream, 0, SEEK_END) == 0, "cannot read %s", path);
    made_file file = {.size = (size_t)ftell(stream)};
    file.data = malloc(file.size);
    rewind(stream);
    ck_assert_uint_eq(fread(file.data, 1, file.size, stream), file.size);
    fclose(stream);
    return file;
}

START_TEST(real_files_decode_exactly)
{
    static decoding file;
    char pattern[1024];
    snprintf(pattern, sizeof pattern, "%s/{*,*/*}/*.jpg", suite_data_folder());
    glob_t found;
    ck_assert_int_eq(glob(pattern, GLOB_BRACE, NULL, &found), 0);
    int done = 0;
    for (char **path = found.gl_pathv; *path; path++) {
        if (start_decoding(&file, read_whole(*path), (path - found.gl_pathv) % 3 ? 1 : 3, true,
                           *path))
            done += check_batch(&file, 1);
        else
            printf("left to libjpeg: %s\n", *path);
    }
    ck_assert_int_gt(done, (int)found.gl_pathc / 2);
    globfree(&found);
}
END_TEST

SUITE(gpu_jpeg)
{
    if (!test_gpu_available("gpu_jpeg")) return;
    tcase_add_test(suite_case(suite, "good"), good_files_decode_exactly);
    tcase_add_test(suite_case(suite, "damaged"), damaged_files_decode_exactly_or_not_at_all);
    tcase_add_loop_test(suite_case(suite, "large"), a_large_file_decodes_exactly, 0,
                        2 * ARRAY_LEN(LARGE_FILES));
    if (suite_data_folder())
        tcase_add_test(suite_case(suite, "real"), real_files_decode_exactly);
    else
        suite_skip("gpu_jpeg on real files", "CORNERD_TEST_DATA is not set");
}
