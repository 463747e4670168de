#include "command/summary.h"

#include <stdarg.h>
#include <stdio.h>

__attribute__((format(printf, 2, 3))) static void add(result_summary *out, const char *format, ...)
{
    const size_t used = strlen(out->text);
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(out->text + used, sizeof out->text - used, format, arguments);
    va_end(arguments);
}

static void summarize_pair(const pair_result *pair, result_summary *out)
{
    add(out, "corners: %d and %d, matches: %d", pair->sides[0].found.count,
        pair->sides[1].found.count, pair->matched.count);
}

static void summarize_model(const match_result *result, result_summary *out)
{
    if (result->model.kind == MODEL_NONE) {
        add(out, ", no model fits");
        return;
    }
    int inliers = 0;
    for (int i = 0; i < result->pair.matched.count; i++)
        inliers += result->inliers[i];
    add(out, ", inliers: %d", inliers);
}

static void summarize_tracks(const track_result *result, result_summary *out)
{
    int lost = 0;
    for (int i = 0; i < result->tracked.count; i++)
        lost += result->losses[i] != 0;
    add(out, "tracked: %d, lost: %d", result->tracked.count - lost, lost);
    if (result->added.count) add(out, ", added: %d", result->added.count);
}

static void summarize_values(const disparity_result *result, result_summary *out)
{
    const size_t count = (size_t)result->width * (size_t)result->height;
    size_t known = 0;
    for (size_t i = 0; i < count; i++)
        known += isfinite(result->values[i]) != 0;
    add(out, "pixels: %dx%d, known: %.0f%%", result->width, result->height,
        100 * (double)known / (double)count);
}

void summarize_result(const struct call *call, result_summary *out)
{
    *out = (result_summary){0};
    switch (call->kind) {
    case CALL_MATCH:
        summarize_pair(&call->result.match.pair, out);
        if (call->settings.model != MODEL_NONE) summarize_model(&call->result.match, out);
        break;
    case CALL_STEREO:
        summarize_pair(&call->result.stereo.pair, out);
        if (isfinite(call->result.stereo.row_error))
            add(out, ", row error: %.2f px", (double)call->result.stereo.row_error);
        break;
    case CALL_PAIRS:
        add(out, "pairs%s: %d", call->settings.model != MODEL_NONE ? " with a model" : "",
            call->result.pairs.count);
        break;
    case CALL_TRACK:
        summarize_tracks(&call->result.track, out);
        break;
    case CALL_DISPARITY:
        summarize_values(&call->result.disparity, out);
        break;
    default:
        add(out, "corners: %d", call->result.features.found.count);
    }
}
