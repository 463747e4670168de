/* The part of a fixture that tracks points from its first image to its second. Both are grey. */
#pragma once

#include "core/task.h"

enum {
    MAX_FIXTURE_HOPS = 2
};

typedef struct fixture_flow {
    tracking rule;
    flow_starts starts; /* of the first hop; the last matching, or else the first input's corners,
                           take over */
    bool recalls_first; /* its pyramid comes from a twin */
    int hop_count, capacity;
    tracked_point *hops[MAX_FIXTURE_HOPS]; /* the second follows the first one's ends back again */
} fixture_flow;

struct fixture;

void add_flow_operations(struct fixture *self);

/* Words the first difference in `report`, which holds `room` bytes. */
bool flows_differ(const fixture_flow *want, const fixture_flow *got, char *report, size_t room);

void flow_scenario(struct fixture *self);
void flow_window_scenario(struct fixture *self);
void flow_warp_scenario(struct fixture *self);
void flow_match_scenario(struct fixture *self);
void flow_deep_scenario(struct fixture *self);
