/* Names under --cameras, in a scratch folder and among the outside test files. */
#include "tests/support/cameras.h"

#include <ftw.h>
#include <limits.h>
#include <locale.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static char scratch[PATH_MAX / 2];

/* Valid until the next call. */
static const char *in_scratch(const char *name)
{
    static char path[PATH_MAX];
    (void)snprintf(path, sizeof path, "%s/%s", scratch, name);
    return path;
}

static void write_text(const char *name, const char *text)
{
    FILE *file = fopen(in_scratch(name), "w");
    ck_assert(file && fputs(text, file) >= 0 && fclose(file) == 0);
}

static void make_folder(void)
{
    static const char *const folders[] = {"cameras",       "cameras/rig",    "cameras/empty",
                                          "cameras/leaky", "cameras/..data", "cameras-private"};
    static const char *const links[][2] = {
        {"..data/mounted.yaml", "cameras/mounted.yaml"},
        {"../cameras-private/secret.yaml", "cameras/out.yaml"},
        {"../cameras-private", "cameras/away"},
        {"../../cameras-private/secret.yaml", "cameras/leaky/out.yaml"},
        {"loop.yaml", "cameras/loop.yaml"}};
    (void)snprintf(scratch, sizeof scratch, "%s/cornerd-cameras-XXXXXX", P_tmpdir);
    ck_assert_ptr_nonnull(mkdtemp(scratch));
    for (size_t i = 0; i < ARRAY_LEN(folders); i++)
        ck_assert_int_eq(mkdir(in_scratch(folders[i]), 0700), 0);
    for (size_t i = 0; i < ARRAY_LEN(links); i++)
        ck_assert_int_eq(symlink(links[i][0], in_scratch(links[i][1])), 0);
    ck_assert_int_eq(mkfifo(in_scratch("cameras/pipe.yaml"), 0600), 0);
    write_text("cameras-private/secret.yaml", OPENCV_CAMERA);
    write_text("cameras/..data/mounted.yaml", OPENCV_CAMERA);
    write_text("cameras/front.yml", OPENCV_CAMERA);
    write_text("cameras/notes.md", "not a calibration");
    write_text("cameras/rig/b.YAML", KALIBR_CAMERA("cam7"));
    write_text("cameras/rig/a.yml", OPENCV_CAMERA);
    write_text("cameras/rig/cameras.txt", "5 PINHOLE 160 120 90 90 80 60");
    write_text("cameras/rig/rigs.txt", "not read");
    write_text("cameras/rig/._a.yml", "not read");
    configure_test_cameras(&(camera_cache_config){in_scratch("cameras"), .keep_bytes = SIZE_MAX});
}

static int remove_entry(const char *path, const struct stat *about, int kind, struct FTW *walk)
{
    (void)about, (void)kind, (void)walk;
    return remove(path);
}

static void remove_folder(void)
{
    ck_assert_int_eq(nftw(scratch, remove_entry, 8, FTW_DEPTH | FTW_PHYS), 0);
}

static camera_query named(const char *name)
{
    return (camera_query){.name = name, .width = LENS_WIDTH, .height = LENS_HEIGHT};
}

START_TEST(a_name_gives_what_its_file_would)
{
    static const char *const names[] = {"front.yml", "rig/a.yml", "mounted.yaml"};
    const calibration_file file = text_file(NULL, OPENCV_CAMERA);
    const camera_query sent = query_for(&file, 1);
    for (size_t i = 0; i < ARRAY_LEN(names); i++) {
        const camera_query query = named(names[i]);
        ck_assert_int_eq(map_distance(view_of(&query), view_of(&sent)), 0);
    }
}
END_TEST

START_TEST(a_folder_is_its_calibrations_in_name_order)
{
    camera_query query = named("rig/");
    expect_camera_refusal(&query, STATUS_BAD_REQUEST,
                          "cam0 (in rig/a.yml), cam7 (in rig/b.YAML), 5 (in rig/cameras.txt)");
    query = named("empty");
    expect_camera_refusal(&query, STATUS_BAD_REQUEST, "has 0");
}
END_TEST

START_TEST(no_name_leaves_the_folder)
{
    static char long_name[2 * PATH_MAX];
    memset(long_name, 'a', sizeof long_name - 1);
    const char *const names[] = {"",
                                 ".",
                                 "..",
                                 "/",
                                 "absent.yml",
                                 "notes.md",
                                 "../cameras-private/secret.yaml",
                                 "rig/../../cameras-private/secret.yaml",
                                 in_scratch("cameras-private/secret.yaml"),
                                 "out.yaml",
                                 "away",
                                 "away/secret.yaml",
                                 "leaky",
                                 "loop.yaml",
                                 "pipe.yaml",
                                 "..data/mounted.yaml",
                                 "rig/._a.yml",
                                 long_name};
    for (size_t i = 0; i < ARRAY_LEN(names); i++) {
        const camera_query query = named(names[i]);
        expect_camera_refusal(&query, STATUS_NOT_FOUND, "there is no camera");
    }
}
END_TEST

static void append_name(void *context, const char *name)
{
    char *list = context;
    (void)snprintf(list + strlen(list), 32, "%s ", name);
}

START_TEST(the_list_has_what_a_name_can_mean)
{
    char list[512] = "";
    camera_cache_list(test_cameras, append_name, list);
    ck_assert_str_eq(list, "empty front.yml leaky mounted.yaml rig ");
}
END_TEST

START_TEST(an_edit_or_a_removal_shows_after_a_second)
{
    const camera_query edited = named("front.yml");
    const camera_query removed = named("rig/a.yml");
    const camera_query unchanged = named("mounted.yaml");
    const camera_view *before = view_of(&edited);
    camera_view_release(view_of(&removed));
    camera_view_release(view_of(&unchanged));
    write_text("cameras/front.yml", "fisheye_model: 1\n" OPENCV_CAMERA);
    ck_assert_int_eq(remove(in_scratch("cameras/rig/a.yml")), 0);
    sleep(1);

    ck_assert_ptr_null(camera_cache_find(test_cameras, &edited));
    ck_assert_int_gt(map_distance(before, view_of(&edited)), MAP_ONE);
    expect_camera_refusal(&removed, STATUS_NOT_FOUND, "rig/a.yml");
    camera_view_release(view_of(&unchanged));
    ck_assert_uint_eq(camera_cache_count(test_cameras).builds, 4);
}
END_TEST

/* Made here, since most machines have no locale with decimal commas installed. */
static void use_decimal_commas(void)
{
    write_text("charmap", "CHARMAP\n<U002C> \\x2c\nEND CHARMAP\n");
    write_text("numbers", "LC_NUMERIC\ndecimal_point \"<U002C>\"\ngrouping -1\nEND LC_NUMERIC\n");
    const char *command[] = {"env",          "-C",          scratch,    "localedef", "--quiet",
                             "-cf./charmap", "-i./numbers", "./commas", NULL};
    pid_t child = 0;
    ck_assert_int_eq(posix_spawnp(&child, *command, NULL, NULL, (char **)command, environ), 0);
    ck_assert_int_eq(waitpid(child, NULL, 0), child);
    setenv("LOCPATH", scratch, 1);
    ck_assert_ptr_nonnull(setlocale(LC_NUMERIC, "commas"));
    unsetenv("LOCPATH");
}

START_TEST(numbers_ignore_the_callers_locale)
{
    use_decimal_commas();
    const camera_query query = named("front.yml");
    camera found;
    problem why;
    const status outcome = camera_cache_read_camera(test_cameras, &query, &found, &why);
    const double callers_half = strtod("0,5", NULL);
    (void)setlocale(LC_NUMERIC, "C");
    ck_assert_msg(outcome == STATUS_OK, "%s", why.detail);
    ck_assert_double_eq(found.lens.sensor.fx, 105.5);
    ck_assert_double_eq(callers_half, 0.5);
}
END_TEST

START_TEST(names_need_a_folder_that_exists)
{
    camera_cache *cache = NULL;
    problem why;
    const camera_cache_config absent = {.folder = in_scratch("absent"), .folder_name = "cameras"};
    ck_assert_int_eq(camera_cache_create(&absent, &cache, &why), STATUS_NOT_FOUND);
    configure_test_cameras(&(camera_cache_config){0});
    const camera_query query = named("front.yml");
    expect_camera_refusal(&query, STATUS_NOT_FOUND, "no cameras folder");
}
END_TEST

static const struct {
    const char *name, *camera_id;
    int width, height;
    double fx;
} real_cameras[] = {
    {"colmap_fisheye_stereo", "1", 848, 800, 284.468},
    {"colmap_fisheye_stereo", "2", 848, 800, 283.999},
    {"euroc_stereo/cam0_sensor.yaml", "cam0", 752, 480, 458.654},
    {"euroc_stereo/cam1_sensor.yaml", "cam1", 752, 480, 457.587},
    {"euroc_stereo/kalibr_imucam_chain.yaml", "cam0", 752, 480, 458.654},
    {"euroc_stereo/kalibr_imucam_chain.yaml", "cam1", 752, 480, 457.587},
    {"opencv_chessboard", "1", 640, 480, 533.291},
    {"opencv_chessboard", "2", 640, 480, 537.061},
    {"opencv_chessboard/left_intrinsics.yml", NULL, 640, 480, 535.916},
    {"ros_camera_info", "narrow_stereo", 1024, 768, 514.328},
    {"tumvi_fisheye", "cam0", 512, 512, 190.978},
    {"tumvi_fisheye", "cam1", 512, 512, 190.442},
};

START_TEST(a_real_camera_loads)
{
    char folder[PATH_MAX];
    (void)snprintf(folder, sizeof folder, "%s/calibration", suite_data_folder());
    configure_test_cameras(&(camera_cache_config){.folder = folder});
    const camera_query query = {.name = real_cameras[_i].name,
                                .camera_id = real_cameras[_i].camera_id,
                                .width = real_cameras[_i].width,
                                .height = real_cameras[_i].height};
    camera found;
    problem why;
    ck_assert_msg(!camera_cache_read_camera(test_cameras, &query, &found, &why), "%s", why.detail);
    ck_assert_double_eq_tol(found.lens.sensor.fx, real_cameras[_i].fx, 0.001);
    camera_view_release(view_of(&query));
}
END_TEST

SUITE(camera_folder)
{
    TCase *tests = camera_case(suite, "names");
    tcase_add_checked_fixture(tests, make_folder, remove_folder);
    tcase_add_test(tests, a_name_gives_what_its_file_would);
    tcase_add_test(tests, a_folder_is_its_calibrations_in_name_order);
    tcase_add_test(tests, no_name_leaves_the_folder);
    tcase_add_test(tests, the_list_has_what_a_name_can_mean);
    tcase_add_test(tests, an_edit_or_a_removal_shows_after_a_second);
    tcase_add_test(tests, names_need_a_folder_that_exists);
    tcase_add_test(tests, numbers_ignore_the_callers_locale);
    if (suite_data_folder())
        tcase_add_loop_test(camera_case(suite, "real"), a_real_camera_loads, 0,
                            ARRAY_LEN(real_cameras));
    else
        suite_skip("real calibrations", "CORNERD_TEST_DATA names no folder");
}
