/* The stage that writes the arrays of features as JSON, so that the host need not. */
#pragma once

#include "gpu/match.h"

typedef struct feature_text_record {
    device_features found;
    int descriptor_bytes;
    keypoint_fields fields;
    int room;
    char *text;
    int *size; /* gets 0 if the text does not fit, or needs a form that only the host writes */
} feature_text_record;

LAUNCHER launch_feature_text(tile_list list);
