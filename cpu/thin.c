/* Ends the tracks that have come too near an earlier one. */
#include "core/cancel.h"
#include "core/refill_math.h"
#include "cpu/operations.h"
#include "cpu/select.h"

void cpu_thin(const cpu_operands *on, arena *scratch)
{
    const thinning *rule = &on->self->thin;
    const track_buffer *from = &on->self->inputs[0]->result.tracks;
    const int room = max_int(from->capacity, 1);
    const plan layout = {.level_count = 1,
                         .levels = {{rule->width, rule->height, .quota = room}},
                         .spacing = rule->spacing,
                         .spacing_squared = rule->squared};
    selection kept = selection_take(scratch, &layout);
    if (!scratch->memory) return;

    selection_start(&kept, rule->width, rule->height, room);
    track_buffer *out = &on->self->result.tracks;
    for (out->count = 0; out->count < from->count && !cancelled(); out->count++) {
        const tracked_point track = from->points[out->count];
        out->points[out->count] = track;
        if (track.lost) continue;
        const uint32_t place =
            (uint32_t)nearest_pixel(track.y, rule->height) * (uint32_t)rule->width +
            (uint32_t)nearest_pixel(track.x, rule->width);
        if (selection_is_open_at(&kept, place))
            selection_offer(&kept, place);
        else
            out->points[out->count] = crowded_out();
    }
}
