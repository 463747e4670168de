/* The files that a picture of disparities or depths is sent as. Private to this folder. */
#pragma once

#include "engine/call.h"

/* Each sets the `file` of the call's result from its `values`. */

/* The values have NPY_HEADER_BYTES of room before them, so nothing is copied. */
void disparity_to_npy(struct call *call);

/* It warns of values that do not fit. */
status disparity_to_png(struct call *call, problem *why);

/* The values are depths, and `colours` is the RGB picture that they belong to. */
status disparity_to_ply(struct call *call, const image *colours, problem *why);
