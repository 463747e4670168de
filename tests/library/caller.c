/* Makes the calls that test_routes.py asks for, in the user's locale, through the shared library.
 *
 * The arguments are the engine's options. A line of input is a route's name, then options as
 * name=value and files as part@path. The answer has a line for each member of the result, with its
 * name, its numpy type and its bytes in hex, and ends in an empty line. */
#include <cornerd.h>
#include <locale.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOST_IMAGES = 16
};

static char prefix[32];

static void put(const char *name, const char *type, const void *data, size_t size)
{
    if (!data) return;
    printf("%s%s %s ", prefix, name, type);
    for (const uint8_t *byte = data; size--; byte++)
        printf("%02x", *byte);
    putchar('\n');
}

static void put_text(const char *name, const char *text)
{
    if (text) put(name, "text", text, strlen(text));
}

#define PUT_NUMBER(member) put(#member, "i4", &result->member, sizeof result->member)
#define PUT_ROWS(member, type, columns)                                                            \
    put(#member, type, result->member, (size_t)result->count * sizeof *result->member * (columns))

static void put_error(const cornerd_error *error)
{
    put_text("error/type", cornerd_status_name(error->status));
    put_text("error/detail", error->message);
}

static void put_features(const cornerd_features *result)
{
    if (result->width) PUT_NUMBER(width);
    if (result->height) PUT_NUMBER(height);
    if (result->exif_orientation) PUT_NUMBER(exif_orientation);
    PUT_NUMBER(count);
    PUT_NUMBER(descriptor_bytes);
    put_text("detector", result->detector);
    put_text("descriptor", result->descriptor);
    PUT_ROWS(corners, "f4", 2);
    PUT_ROWS(scores, "f4", 1);
    PUT_ROWS(descriptors, "u1", result->descriptor_bytes);
    PUT_ROWS(angles, "f4", 1);
    PUT_ROWS(levels, "u2", 1);
    PUT_ROWS(sizes, "f4", 1);
    PUT_ROWS(valid, "?", 1);
    PUT_ROWS(undistorted, "f4", 2);
}

static void put_side(const char *name, const cornerd_features *side)
{
    (void)snprintf(prefix, sizeof prefix, "%s/", name);
    put_features(side);
    prefix[0] = '\0';
}

static void put_images(const char *name, const cornerd_batch *result)
{
    for (int i = 0; i < result->count; i++) {
        (void)snprintf(prefix, sizeof prefix, "%s/%d/", name, i);
        if (result->features[i]) put_features(result->features[i]);
        if (result->errors[i]) put_error(result->errors[i]);
    }
    prefix[0] = '\0';
}

static void put_batch(const cornerd_batch *result)
{
    put_images("results", result);
}

static void put_picture(const cornerd_picture *result)
{
    PUT_NUMBER(width);
    PUT_NUMBER(height);
    put("pixels", "u1", result->pixels, (size_t)result->width * result->height * result->channels);
    put("file", "u1", result->file, result->file_size);
}

static void put_dense(const cornerd_dense *result)
{
    PUT_NUMBER(rows);
    PUT_NUMBER(columns);
    put("array", "u1", result->descriptors,
        (size_t)result->rows * result->columns * result->descriptor_bytes);
}

/* A cornerd_matches and a cornerd_pair both have these. */
#define PUT_MATCHES_AND_MODEL()                                                                    \
    do {                                                                                           \
        PUT_ROWS(matches, "i4", 2);                                                                \
        PUT_ROWS(distances, "i4", 1);                                                              \
        put_text("model/type", result->model);                                                     \
        put("model/matrix", "f8", result->matrix, sizeof(double[3][3]));                           \
        put("model/inliers", "?", result->inliers, (size_t)result->count);                         \
        put("model/rotation", "f8", result->rotation, sizeof(double[3][3]));                       \
        put("model/translation", "f8", result->translation, sizeof(double[3]));                    \
    } while (0)

static void put_matches(const cornerd_matches *result)
{
    put_side("a", result->a);
    put_side("b", result->b);
    PUT_MATCHES_AND_MODEL();
}

static void put_pairs(const cornerd_pairs *all)
{
    put_images("features",
               &(cornerd_batch){all->image_count, all->features, .errors = all->errors});
    const size_t ranks = (size_t)all->image_count * (size_t)all->neighbor_count;
    put("neighbors", "i4", all->neighbors, ranks * sizeof(int32_t));
    put("votes", "i4", all->votes, ranks * sizeof(int32_t));
    for (int i = 0; i < all->count; i++) {
        const cornerd_pair *result = all->pairs[i];
        (void)snprintf(prefix, sizeof prefix, "pairs/%d/", i);
        PUT_NUMBER(a);
        PUT_NUMBER(b);
        PUT_MATCHES_AND_MODEL();
    }
    prefix[0] = '\0';
}

static void put_stereo(const cornerd_stereo *result)
{
    put_side("left", result->left);
    put_side("right", result->right);
    PUT_ROWS(matches, "i4", 2);
    PUT_ROWS(distances, "i4", 1);
    PUT_ROWS(disparities, "f4", 1);
    PUT_ROWS(points, "f4", 3);
    put("row_error_px", "f4", &result->row_error_px, sizeof(float));
    const cornerd_rectification *rig = result->rectification;
    if (!rig) return;
    put("rectification/R1", "f8", rig->R1, sizeof rig->R1);
    put("rectification/R2", "f8", rig->R2, sizeof rig->R2);
    put("rectification/P1", "f8", rig->P1, sizeof rig->P1);
    put("rectification/P2", "f8", rig->P2, sizeof rig->P2);
    put("rectification/Q", "f8", rig->Q, sizeof rig->Q);
}

static void put_disparity(const cornerd_disparity *result)
{
    put("file", "u1", result->file, result->file_size);
    if (result->file) return;
    PUT_NUMBER(width);
    PUT_NUMBER(height);
    put("values", "f4", result->values, sizeof(float) * result->width * result->height);
}

static void put_flow(const cornerd_flow *result)
{
    PUT_NUMBER(width);
    PUT_NUMBER(height);
    PUT_ROWS(corners, "f4", 2);
    PUT_ROWS(tracked, "f4", 2);
    PUT_ROWS(undistorted, "f4", 2);
    PUT_ROWS(disparities, "f4", 1);
    const size_t bytes = (size_t)result->added_count * sizeof(float);
    put("added", "f4", result->added, 2 * bytes);
    put("added_undistorted", "f4", result->added_undistorted, 2 * bytes);
    put("added_disparities", "f4", result->added_disparities, bytes);
    printf("lost text ");
    for (int i = 0; i < result->count; i++) {
        printf("%02x", ',');
        for (const char *letter = cornerd_loss_name(result->lost[i]); letter && *letter; letter++)
            printf("%02x", *letter);
    }
    putchar('\n');
}

static void put_camera(const cornerd_camera *result)
{
    put_text("name", result->name);
    put_text("model", result->model);
    if (result->width) PUT_NUMBER(width);
    if (result->height) PUT_NUMBER(height);
    put("camera_matrix", "f8", result->camera_matrix, sizeof result->camera_matrix);
    put("distortion", "f8", result->distortion, result->distortion_count * sizeof(double));
    if (!isnan(result->xi)) put("xi", "f8", &result->xi, sizeof result->xi);
    if (!isnan(result->alpha)) put("alpha", "f8", &result->alpha, sizeof result->alpha);
    if (!isnan(result->beta)) put("beta", "f8", &result->beta, sizeof result->beta);
}

typedef struct request {
    cornerd_options *options;
    cornerd_input images[MOST_IMAGES];
    size_t count;
} request;

static bool is_image_part(const request *self, const char *name)
{
    return !strcmp(name, "image") || !strcmp(name, "a") || !strcmp(name, "b") ||
           !strcmp(name, "left") || (!strcmp(name, "right") && self->count < 2);
}

static cornerd_status read_word(request *self, char *word, cornerd_error *error)
{
    char *mark = strpbrk(word, "=@");
    const bool is_option = *mark == '=';
    *mark = '\0';
    if (is_option) return cornerd_options_set(self->options, word, mark + 1, error);
    const cornerd_input file = cornerd_from_path(mark + 1);
    if (!is_image_part(self, word)) return cornerd_options_attach(self->options, word, file, error);
    if (self->count == MOST_IMAGES) abort();
    self->images[self->count++] = file;
    return CORNERD_OK;
}

#define ROUTE(name, type, put_result, function, ...)                                               \
    if (!strcmp(route, name)) {                                                                    \
        cornerd_##type *result = NULL;                                                             \
        if (function(engine, __VA_ARGS__, &result, error)) return error->status;                   \
        put_result(result);                                                                        \
        cornerd_free(result);                                                                      \
    }

static cornerd_status call(cornerd_engine *engine, const char *route, const request *given,
                           cornerd_error *error)
{
    const cornerd_input *images = given->images;
    const cornerd_options *options = given->options;
    ROUTE("features", features, put_features, cornerd_find_features, *images, options)
    ROUTE("batch", batch, put_batch, cornerd_find_batch, images, given->count, options)
    ROUTE("image", picture, put_picture, cornerd_prepare_image, *images, options)
    ROUTE("dense", dense, put_dense, cornerd_describe_densely, *images, options)
    ROUTE("match", matches, put_matches, cornerd_match, images[0], images[1], options)
    ROUTE("pairs", pairs, put_pairs, cornerd_match_pairs, images, given->count, options)
    ROUTE("stereo", stereo, put_stereo, cornerd_match_stereo, images[0], images[1], options)
    ROUTE("disparity", disparity, put_disparity, cornerd_find_disparity, images[0], images[1],
          options)
    ROUTE("track", flow, put_flow, cornerd_track, images[0], images[1], options)
    ROUTE("camera", camera, put_camera, cornerd_read_camera, options)
    return CORNERD_OK;
}

static void answer(cornerd_engine *engine, char *line)
{
    request given = {.options = cornerd_options_create(), .images[1] = cornerd_from_right_half()};
    cornerd_error error;
    cornerd_status status = CORNERD_OK;
    const char *route = strsep(&line, "\t");
    while (line && !status)
        status = read_word(&given, strsep(&line, "\t"), &error);
    if (status || call(engine, route, &given, &error)) put_error(&error);
    cornerd_options_destroy(given.options);
}

int main(int count, char **arguments)
{
    if (!setlocale(LC_ALL, "")) return EXIT_FAILURE;
    request settings = {.options = cornerd_options_create()};
    cornerd_engine *engine = NULL;
    cornerd_error error = {0};
    for (int i = 1; i < count && !error.status; i++)
        read_word(&settings, arguments[i], &error);
    if (error.status || cornerd_engine_open(settings.options, &engine, &error)) {
        (void)fprintf(stderr, "%s\n", error.message);
        return EXIT_FAILURE;
    }
    cornerd_options_destroy(settings.options);
    printf("%.1f\n", 0.5); /* shows the locale */
    char line[4096];
    while (fflush(stdout) == 0 && fgets(line, sizeof line, stdin)) {
        line[strcspn(line, "\n")] = '\0';
        answer(engine, line);
        putchar('\n');
    }
    cornerd_engine_close(engine);
    return EXIT_SUCCESS;
}
