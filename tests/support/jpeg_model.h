/* The GPU decoder's logic (gpu/jpeg), driven one piece at a time on the host. Every buffer has its
 * exact size, so that sanitizers see any stray access. */
#pragma once

#include "codec/jpeg_layout.h"

typedef enum model_result {
    MODEL_NO_LAYOUT,
    MODEL_HANDED_BACK,
    MODEL_AGREES,
    MODEL_DIFFERS /* it gave other pixels than libjpeg, or libjpeg refused the file */
} model_result;

/* Piece number `misled`, if there is one, is left with a wrong guess of where it starts. */
model_result compare_model(span file, int channels, int misled);
