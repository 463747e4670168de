/* Calls that load and prove the decoder and each detector before anyone depends on them. */
#include "codec/encode.h"
#include "core/text.h"
#include "engine/call.h"

enum {
    WIDTH = 320,
    HEIGHT = 240,
    TILE = 16,
    TIMEOUT_MS = 600000
};

/* Tiles of scattered brightness, whose junctions every detector finds. */
static status draw_jpeg(struct call *call, problem *why)
{
    image picture = {NULL, WIDTH, WIDTH, HEIGHT, 1};
    const size_t room = image_encoded_bound(IMAGE_JPEG, &picture);
    picture.pixels = job_alloc(call->job, image_area(&picture) + room, why);
    if (!picture.pixels) return why->code;
    for (int y = 0; y < HEIGHT; y++)
        for (int x = 0; x < WIDTH; x++) {
            const int tile = y / TILE * WIDTH + x / TILE;
            image_row(&picture, y)[x] = (uint8_t)(tile * tile % 241 + (x * y) % 13);
        }
    uint8_t *file = picture.pixels + image_area(&picture);
    call_input input = {.name = span_of("image"), .kind = INPUT_FILE, .file = {file, 0}};
    if (image_encode(IMAGE_JPEG, &picture, file, room, &input.file.size, why)) return why->code;
    return call_add_input(call, input, why);
}

static status expect_corners(struct call *call, problem *why)
{
    if (call->result.features.found.count > 0) return STATUS_OK;
    return problem_set(why, STATUS_INTERNAL, "it found no corner in its test image");
}

static status detect_once(struct engine *engine, detector_kind detector, problem *why)
{
    static const call_client client = {draw_jpeg, expect_corners};
    options settings = options_for(detector);
    settings.timeout_ms = TIMEOUT_MS;
    struct job *job = job_create(engine->memory, why);
    const bool is_made = job && call_create(engine, job, CALL_FEATURES, &settings, &client, why);
    const status result = is_made ? scheduler_run(engine->scheduler, job, why) : why->code;
    job_release(job);
    return result;
}

status engine_warm_up(struct engine *engine, problem *why)
{
    /* The operator's limits are for clients. */
    const size_t max_pixels = engine->settings.max_pixels;
    engine->settings.max_pixels = WIDTH * HEIGHT;
    /* Sleeping lanes are woken in turn, so each tends to get a round. */
    const int rounds = max_int(engine->device ? engine->device->lane_count : 0, DETECTOR_COUNT);
    problem cause = {0};
    for (int round = 0; round < rounds; round++)
        if (detect_once(engine, (detector_kind)(round % DETECTOR_COUNT), &cause))
            return problem_set(why, cause.code, "warm-up failed: %s", cause.detail);
    engine->settings.max_pixels = max_pixels;
    scheduler_reset_counters(engine->scheduler);
    return STATUS_OK;
}
