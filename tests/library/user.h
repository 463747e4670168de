/* What the tests of the library share. Like a user's program, they know only cornerd.h. */
#pragma once

#include "tests/support/suite.h"

#include <cornerd.h>
#include <string.h>

enum {
    WIDTH = 161,
    HEIGHT = 123
};

/* Each test of a library_case() has an engine on the default back end. */
extern cornerd_engine *engine;
extern cornerd_error failure;

TCase *library_case(Suite *suite, const char *name);

/* Ends a test: closes `engine`, and frees what the functions below made. */
void release_all(void);

/* `words` are options, as in "threads=1 backend=cpu". The caller closes the engine. */
cornerd_engine *open_engine(const char *words);
void reopen_engine(const char *words);

/* What the next functions return is freed at the test's end. */
cornerd_options *options_of(const char *words);
cornerd_options *attaching(const char *words, const char *part, cornerd_input input);
const cornerd_features *features_of(cornerd_input image, const cornerd_options *options);
const cornerd_matches *matches_of(cornerd_input a, cornerd_input b, const cornerd_options *options);
const char *path_of(cornerd_input bytes);

/* Zeroed memory that ends where a page begins that cannot be read. */
void *guarded(size_t size);

/* Makes guarded memory unreadable, as freeing it might. */
void revoke_guarded(const void *memory, size_t size);

/* Pixels of overlapping rectangles, in CORNERD_GREY or CORNERD_RGB. */
cornerd_input scene(cornerd_pixel_format format, int width, int height, int seed);

/* The PGM or PPM of a scene, and the bytes of a text. */
cornerd_input pnm_of(cornerd_input pixels);
cornerd_input text_of(const char *text);

bool features_equal(const cornerd_features *a, const cornerd_features *b);
bool matches_equal(const cornerd_matches *a, const cornerd_matches *b);

#define ASSERT_OK(call) ck_assert_msg((call) == CORNERD_OK, "%s: %s", #call, failure.message)

/* The call must have been given `&failure`. */
#define ASSERT_FAILS(call, wanted, mention)                                                        \
    do {                                                                                           \
        failure = (cornerd_error){0};                                                              \
        const cornerd_status returned = (call);                                                    \
        ck_assert_msg(returned == (wanted) && failure.status == returned && failure.message[0] &&  \
                          strstr(failure.message, mention),                                        \
                      "%s gave %s: %s", #call, cornerd_status_name(returned), failure.message);    \
    } while (0)

#define COUNT_OF(array) (int)(sizeof(array) / sizeof *(array))
