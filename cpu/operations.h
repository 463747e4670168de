/* What each kind of operation provides to cpu.c. Private to this folder. */
#pragma once

#include "core/arena.h"
#include "core/task.h"
#include "cpu/kernels.h"

/* An operation, with the places of the pictures that it reads and makes. */
typedef struct cpu_operands {
    const cpu_kernels *kernels;
    operation *self;
    image inputs[MAX_OPERATION_INPUTS], output;
} cpu_operands;

/* Takes its working memory from `scratch`. If that only counts, it then returns. */
typedef void cpu_method(const cpu_operands *on, arena *scratch);

/* prepare.c. These need no working memory, and are never called to count. */
cpu_method cpu_load, cpu_crop, cpu_unpack, cpu_filter, cpu_remap, cpu_upsample;

/* range.c and equalize.c. Of these, only cpu_equalize is called to count. */
cpu_method cpu_range, cpu_equalize, cpu_relight;

/* detect.c */
cpu_method cpu_detect, cpu_describe, cpu_describe_densely;

/* sift.c, to which those hand SIFT */
cpu_method cpu_detect_sift, cpu_describe_sift;

/* match.c, match_l2.c and match_count.c */
cpu_method cpu_match, cpu_match_l2, cpu_count_matches;

/* flow_pyramid.c, which makes a picture, flow.c and thin.c */
cpu_method cpu_flow_pyramid, cpu_track, cpu_thin;

/* disparity.c */
cpu_method cpu_disparity;
