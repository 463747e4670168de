#include "api/matched_pair.h"

#include "api/input_results.h"
#include "api/problems.h"

status pair_attach_image(input_slot slot, const form *parts, const char *name, problem *why)
{
    if (input_attach_image(slot, *form_find(parts, name), false, why)) return blame_part(why, name);
    return STATUS_OK;
}

status pair_want_corners(input_slot slot, const char *name, const camera_query *wanted,
                         bool keep_picture, problem *why)
{
    if (input_fix_frame(slot, wanted, why))
        return why->code == STATUS_SIZE_MISMATCH ? blame_part(why, name) : why->code;
    if (keep_picture && input_want_picture(slot, 1, why)) return why->code;
    return input_want_detection(slot, why);
}

status pair_add_matching(request *self, float band, float min_disparity, problem *why)
{
    task *work = &self->work->tasks[0].work;
    const size_t capacity = (size_t)input_capacity(&work->inputs[0], &work->settings);
    match *matches = job_alloc(self->work, capacity * sizeof(match), why);
    if (!matches) return why->code;
    work->matchings[work->matching_count++] = (matching){band, min_disparity, matches};
    request_expect_corners(self,
                           capacity + (size_t)input_capacity(&work->inputs[1], &work->settings));
    return STATUS_OK;
}

matched_views pair_views(const request *self, int matching_index)
{
    const task *done = &self->work->tasks[0].work;
    return (matched_views){
        .a = &done->inputs[0].found,
        .b = &done->inputs[1].found,
        .matches = done->matchings[matching_index].matches,
        .picture_a = done->inputs[0].picture,
        .picture_b = done->inputs[1].picture,
        .upsample = done->settings.upsample,
    };
}

status pair_collect(request *self, const char *const names[2], matched_pair *out, problem *why)
{
    if (request_outcome(self, names, why) ||
        input_results(slot_of(self, 0, 0), &out->sides[0], why) ||
        input_results(slot_of(self, 0, 1), &out->sides[1], why))
        return why->code;
    const matched_views views = pair_views(self, 0);
    out->names = names;
    out->count = matched_count(&views);
    out->indices =
        job_alloc(self->work, (size_t)out->count * (sizeof *out->indices + sizeof(int32_t)), why);
    if (!out->indices) return why->code;
    out->distances = (int32_t *)(out->indices + out->count);
    for (int i = 0, next = 0; next < out->count; i++) {
        if (views.matches[i].partner < 0) continue;
        out->indices[next][0] = i;
        out->indices[next][1] = views.matches[i].partner;
        out->distances[next++] = views.matches[i].distance;
    }
    return STATUS_OK;
}

void describe_pair(document *doc, const matched_pair *pair)
{
    for (int side = 0; side < 2; side++) {
        document_open_object(doc, pair->names[side]);
        describe_features(doc, &pair->sides[side]);
        document_close(doc);
    }
    document_table(doc, "matches", packed_table(ELEMENT_INT32, pair->indices, pair->count, 2));
    document_table(doc, "distances", packed_table(ELEMENT_INT32, pair->distances, pair->count, 0));
}
