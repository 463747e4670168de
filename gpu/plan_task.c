#include "gpu/planning.h"

static device_features plan_stored(batch *work, const features *stored, int descriptor_bytes)
{
    const size_t count = (size_t)stored->count;
    return (device_features){
        .count = batch_record(work, &stored->count, sizeof stored->count),
        .corners = batch_upload(work, stored->corners, count * sizeof(keypoint)),
        .descriptors = batch_upload(work, stored->descriptors, count * (size_t)descriptor_bytes),
    };
}

static device_features plan_one_input(batch *work, const task *job, int index, task_report *outcome)
{
    const task_input *input = &job->inputs[index];
    if (input->wanted == FEATURES_STORED)
        return plan_stored(work, &input->found, job->settings.descriptor_bytes);

    prepared_input prepared = {.input = *input, .settings = &job->settings, .report = outcome};
    plan_preparation(work, &prepared);
    if (work->used.overflowed) return (device_features){0};
    if (input->picture.pixels) batch_download_plane(work, &input->picture, &prepared.pixels);
    if (input->dense) plan_dense(work, &prepared);
    if (input->wanted == FEATURES_NONE) return (device_features){0};
    return plan_features(work, &prepared, &outcome->corner_counts[index]);
}

static const match *plan_matching(batch *work, const task *job, const matching *wanted,
                                  const device_features *sides)
{
    const int most_a = input_capacity(&job->inputs[0], &job->settings);
    const int most_b = input_capacity(&job->inputs[1], &job->settings);
    const match_record matcher = {
        .a = sides[0],
        .b = sides[1],
        .descriptor_bytes = job->settings.descriptor_bytes,
        .band = wanted->band,
        .min_disparity = wanted->min_disparity,
        .ratio = job->settings.ratio,
        .cross_check = job->settings.cross_check,
        .nearest = batch_scratch(work, (size_t)most_a * sizeof(uint32_t)),
        .second = batch_scratch(work, (size_t)most_a * sizeof(uint32_t)),
        .nearest_back = batch_scratch(work, (size_t)most_b * sizeof(uint32_t)),
        .matches = batch_result(work, (size_t)most_a * sizeof(match)),
    };
    const void *record = batch_record(work, &matcher, sizeof matcher);
    const int columns = divide_up(most_a, MATCH_TILE_SIDE);
    const int rows = divide_up(most_b, MATCH_TILE_SIDE);
    batch_queue(work, STAGE_MATCH_CLEAR, record, max_int(columns, rows), 1);
    batch_queue(work, STAGE_MATCH, record, columns, rows);
    batch_queue(work, STAGE_MATCH_JUDGE, record, columns, 1);
    return matcher.matches;
}

task_results plan_task(batch *work, const task *job, int index)
{
    task_results results = {.report = batch_report(work, index)};
    for (int i = 0; i < job->input_count; i++)
        results.found[i] = plan_one_input(work, job, i, results.report);
    for (int i = 0; i < job->matching_count; i++)
        results.matches[i] = plan_matching(work, job, &job->matchings[i], results.found);
    return results;
}
