/* Counts the matches between every two previews, by matching them. */
#include "core/cancel.h"
#include "cpu/operations.h"

static operation preview_of(const operation *whole, int group)
{
    operation preview = *whole;
    feature_buffer *set = &preview.result.features;
    const ptrdiff_t first = (ptrdiff_t)group * PREVIEW_CORNERS;
    set->found.count = set->capacity = PREVIEW_CORNERS;
    set->found.corners += first;
    set->found.descriptors += first * set->descriptor_bytes;
    return preview;
}

static void match_previews(const cpu_operands *on, int row, int column, match *matches,
                           arena *scratch)
{
    const operation a = preview_of(on->self->inputs[0], row);
    const operation b = preview_of(on->self->inputs[1], column);
    operation pair = {OPERATION_MATCH, {&a, &b}, .rule = on->self->rule};
    pair.result.matches = matches;
    cpu_match(&(cpu_operands){.kernels = on->kernels, .self = &pair}, scratch);
}

void cpu_count_matches(const cpu_operands *on, arena *scratch)
{
    const int rows = preview_count(on->self->inputs[0]);
    const int columns = preview_count(on->self->inputs[1]);
    if (!rows || !columns) return;
    match *matches = arena_take(scratch, PREVIEW_CORNERS, sizeof *matches);
    if (!scratch->memory) {
        match_previews(on, 0, 0, matches, scratch);
        return;
    }
    for (int pair = 0; pair < rows * columns; pair++) {
        arena working = *scratch;
        match_previews(on, pair / columns, pair % columns, matches, &working);
        if (cancelled()) return;
        int count = 0;
        for (int i = 0; i < PREVIEW_CORNERS; i++)
            count += matches[i].partner >= 0;
        on->self->result.match_counts[pair] = (uint16_t)count;
    }
}
