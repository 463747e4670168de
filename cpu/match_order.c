#include "cpu/match_order.h"

#include "cpu/ranking.h"

/* It is higher the less `key` is. Adding 0 gives both zeros the same. */
static uint64_t rank_key(float key, int index)
{
    const uint32_t bits = float_bits(key + 0);
    return (uint64_t)(bits >> 31 ? bits : bits ^ INT32_MAX) << 32 | (uint32_t)index;
}

/* Broad ranges come first. The key's last bit gives way to that. */
static uint64_t range_key(key_range range, int index)
{
    return (uint64_t)range.is_broad << 63 | rank_key(range.low, 0) >> 33 << 32 | (uint32_t)index;
}

static corner_list empty_list(const operation *maker, arena *scratch)
{
    const feature_buffer *from = &maker->result.features;
    return (corner_list){&from->found,
                         arena_take(scratch, (size_t)from->capacity, sizeof(uint64_t)), 0};
}

match_order order_corners(const operation *matcher, arena *scratch)
{
    match_order order = {.sweep = sweep_for(&matcher->rule)};
    order.a = empty_list(matcher->inputs[0], scratch);
    order.b = empty_list(matcher->inputs[1], scratch);
    if (!scratch->memory) return order;

    const match_sweep *sweep = &order.sweep;
    for (int i = 0; i < order.a.set->count; i++) {
        const keypoint *corner = &order.a.set->corners[i];
        const float key = sweep_key(sweep, locus_of(&matcher->rule, corner->x, corner->y));
        if (corner->undescribed || isnan(key)) continue;
        order.a.keys[order.a.count++] = rank_key(key, i);
        order.ordered += !key_is_stray(sweep, key);
    }
    for (int i = 0; i < order.b.set->count; i++) {
        const keypoint *corner = &order.b.set->corners[i];
        if (!corner->undescribed && sweep_takes(sweep, corner->x, corner->y))
            order.b.keys[order.b.count++] = range_key(sweep_range(sweep, corner->x, corner->y), i);
    }
    if (sweep->gate.kind != GATE_OPEN) {
        keys_sort(order.a.keys, (size_t)order.a.count);
        keys_sort(order.b.keys, (size_t)order.b.count);
    }
    return order;
}

/* How many ordered corners of `a` have at least that rank key. */
static int count_from(const match_order *order, uint64_t least)
{
    int low = 0;
    for (int high = order->ordered; low < high;) {
        const int middle = (low + high) / 2;
        if (order->a.keys[middle] >= least)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

sweep_span span_for_block(const match_order *order, int first, int end)
{
    bool wraps = false;
    float low = INFINITY;
    float high = -INFINITY;
    for (int place = first; place < end; place++) {
        const keypoint *corner = listed_corner(&order->b, place);
        const key_range range = sweep_range(&order->sweep, corner->x, corner->y);
        if (range.low < low) low = range.low;
        const bool also_wraps = range.low > range.high;
        if (also_wraps == wraps ? range.high > high : also_wraps) {
            high = range.high;
            wraps = also_wraps;
        }
    }
    const int below = count_from(order, rank_key(low, INT32_MAX));
    const int up_to = count_from(order, rank_key(high, 0));
    return span_between(below, up_to + (wraps ? order->ordered : 0), order->ordered,
                        order->a.count);
}
