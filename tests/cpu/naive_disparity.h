/* Dense stereo as its definition reads, with whole volumes and a flood fill. */
#pragma once

#include "core/disparity.h"
#include "core/image.h"

/* Returns a value for each pixel, which the caller frees. */
float *naive_disparity(const image pictures[2], const disparity_search *search);
