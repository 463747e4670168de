/* The workloads that match features. The table in workloads.c describes them. */
#pragma once

#include "bench/setup.h"

void match_orb(setup *self);
void match_sift(setup *self);
void match_l2(setup *self);
void match_l2_all(setup *self);
void match_stereo(setup *self);
void match_band(setup *self);
void match_sideways(setup *self);
void match_forwards(setup *self);
void match_plane(setup *self);
void count_l2(setup *self);
void count_hamming(setup *self);
