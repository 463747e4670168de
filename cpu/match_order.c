#include "cpu/match_order.h"

#include "cpu/ranking.h"

/* The key is higher the less `y` is. */
static uint64_t row_key(float y, int index)
{
    const uint32_t bits = float_bits(y);
    return (uint64_t)(bits >> 31 ? bits : bits ^ INT32_MAX) << 32 | (uint32_t)index;
}

corner_list list_corners(const feature_buffer *from, float band, arena *scratch)
{
    const bool banded = band >= 0;
    corner_list list = {&from->found, arena_take(scratch, (size_t)from->capacity, sizeof(uint64_t)),
                        0};
    if (!scratch->memory) return list;

    for (int i = 0; i < from->found.count; i++) {
        const keypoint *corner = &from->found.corners[i];
        if (!corner->undescribed && !(banded && isnan(corner->y)))
            list.keys[list.count++] = row_key(corner->y, i);
    }
    if (banded) keys_sort(list.keys, (size_t)list.count);
    return list;
}

/* These are the subtractions of pair_is_allowed(), and rounding keeps their order. */
void advance_reach(list_span *reach, const corner_list *list, const corner_list *others,
                   list_span part, float band)
{
    if (band < 0) {
        reach->end = list->count;
        return;
    }
    const float top = listed_corner(others, part.first)->y;
    const float bottom = listed_corner(others, part.end - 1)->y;
    while (reach->first < list->count && top - listed_corner(list, reach->first)->y > band)
        reach->first++;
    while (reach->end < list->count && !(listed_corner(list, reach->end)->y - bottom > band))
        reach->end++;
}
