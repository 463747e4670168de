#include "tests/library/user.h"

#include "tests/support/random.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    MOST_OWNED = 1024
};

cornerd_engine *engine;
cornerd_error failure;

static struct {
    void *object;
    void (*release)(void *object);
} owned[MOST_OWNED];
static int owned_count;

static void *own(void *object, void (*release)(void *object))
{
    ck_assert(object && owned_count < MOST_OWNED);
    owned[owned_count].object = object;
    owned[owned_count++].release = release;
    return object;
}

static void release_options(void *options)
{
    cornerd_options_destroy(options);
}

static void release_result(void *result)
{
    cornerd_free(result);
}

static void release_file(void *path)
{
    unlink(path);
    free(path);
}

static void set_up(void)
{
    engine = open_engine("");
}

void release_all(void)
{
    cornerd_engine_close(engine);
    while (owned_count--)
        owned[owned_count].release(owned[owned_count].object);
    owned_count = 0;
}

TCase *library_case(Suite *suite, const char *name)
{
    TCase *tests = suite_case(suite, name);
    tcase_add_checked_fixture(tests, set_up, release_all);
    return tests;
}

cornerd_engine *open_engine(const char *words)
{
    char all[256];
    (void)snprintf(all, sizeof all, "host_memory=512MiB gpu_memory=512MiB threads=3 backend=%s %s",
                   getenv("CORNERD_REQUIRE_GPU") ? "cuda" : "auto", words);
    cornerd_engine *opened = NULL;
    ASSERT_OK(cornerd_engine_open(options_of(all), &opened, &failure));
    return opened;
}

void reopen_engine(const char *words)
{
    cornerd_engine_close(engine);
    engine = open_engine(words);
}

cornerd_options *options_of(const char *words)
{
    cornerd_options *options = own(cornerd_options_create(), release_options);
    char name[64];
    char value[64];
    for (int used = 0; sscanf(words, " %63[^=]=%63s%n", name, value, &used) == 2; words += used)
        ASSERT_OK(cornerd_options_set(options, name, value, &failure));
    return options;
}

cornerd_options *attaching(const char *words, const char *part, cornerd_input input)
{
    cornerd_options *options = options_of(words);
    ASSERT_OK(cornerd_options_attach(options, part, input, &failure));
    return options;
}

const cornerd_features *features_of(cornerd_input image, const cornerd_options *options)
{
    cornerd_features *found = NULL;
    ASSERT_OK(cornerd_find_features(engine, image, options, &found, &failure));
    return own(found, release_result);
}

const cornerd_matches *matches_of(cornerd_input a, cornerd_input b, const cornerd_options *options)
{
    cornerd_matches *found = NULL;
    ASSERT_OK(cornerd_match(engine, a, b, options, &found, &failure));
    return own(found, release_result);
}

const char *path_of(cornerd_input bytes)
{
    char *path = own(strdup(P_tmpdir "/cornerd-test-XXXXXX"), release_file);
    const int file = mkstemp(path);
    ck_assert_int_eq(write(file, bytes.data, bytes.size), bytes.size);
    close(file);
    return path;
}

static size_t whole_pages(size_t size)
{
    const size_t page = (size_t)getpagesize();
    return (size + page - 1) / page * page;
}

void *guarded(size_t size)
{
    const size_t usable = whole_pages(size);
    uint8_t *start = mmap(NULL, usable + 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    ck_assert(start != MAP_FAILED && mprotect(start, usable, PROT_READ | PROT_WRITE) == 0);
    return start + usable - size;
}

void revoke_guarded(const void *memory, size_t size)
{
    const size_t usable = whole_pages(size);
    ck_assert_int_eq(mprotect((uint8_t *)memory + size - usable, usable, PROT_NONE), 0);
}

cornerd_input scene(cornerd_pixel_format format, int width, int height, int seed)
{
    const size_t channels = format == CORNERD_GREY ? 1 : 3;
    uint8_t *pixels = guarded((size_t)width * height * channels);
    rng random = {(uint64_t)seed};
    for (int shapes = width * height / 60; shapes > 0; shapes--) {
        const int left = rng_between(&random, 0, width - 1);
        const int top = rng_between(&random, 0, height - 1);
        const int right = left + rng_between(&random, 3, 20);
        const int bottom = top + rng_between(&random, 3, 20);
        const uint64_t colour = rng_next(&random);
        for (int y = top; y < bottom && y < height; y++)
            for (int x = left; x < right && x < width; x++)
                memcpy(pixels + ((size_t)y * width + x) * channels, &colour, channels);
    }
    return cornerd_from_pixels(pixels, format, width, height, 0);
}

cornerd_input pnm_of(cornerd_input pixels)
{
    const bool is_grey = pixels.format == CORNERD_GREY;
    const size_t size = (size_t)pixels.width * pixels.height * (is_grey ? 1 : 3);
    char header[32];
    const size_t start = (size_t)snprintf(header, sizeof header, "P%d %d %d 255\n", is_grey ? 5 : 6,
                                          pixels.width, pixels.height);
    uint8_t *file = guarded(start + size);
    memcpy(mempcpy(file, header, start), pixels.data, size);
    return cornerd_from_bytes(file, start + size);
}

cornerd_input text_of(const char *text)
{
    const size_t size = strlen(text);
    return cornerd_from_bytes(memcpy(guarded(size), text, size), size);
}

static bool rows_equal(const void *a, const void *b, int count, size_t row_bytes)
{
    return a && b ? memcmp(a, b, (size_t)count * row_bytes) == 0 : a == b;
}

#define SAME(member, columns)                                                                      \
    rows_equal(a->member, b->member, a->count, (columns) * sizeof *a->member)

bool features_equal(const cornerd_features *a, const cornerd_features *b)
{
    return a->width == b->width && a->height == b->height && a->count == b->count &&
           a->descriptor_bytes == b->descriptor_bytes && !strcmp(a->descriptor, b->descriptor) &&
           SAME(corners, 2) && SAME(scores, 1) && SAME(descriptors, a->descriptor_bytes) &&
           SAME(angles, 1) && SAME(levels, 1) && SAME(valid, 1) && SAME(undistorted, 2) &&
           SAME(sizes, 1);
}

bool matches_equal(const cornerd_matches *a, const cornerd_matches *b)
{
    return a->count == b->count && SAME(matches, 2) && SAME(distances, 1);
}
