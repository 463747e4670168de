/* Requests as keys of the cache. The slot is quick to compare, and the files settle a hit. */
#pragma once

#include "camera/camera_cache.h"

/* Covers what camera_same_slot() compares and, without a name, all of each text file and a sample
 * of each lookup map. */
uint32_t camera_key_digest(const camera_query *request);

/* Compares everything but the files. */
bool camera_same_slot(const camera_query *a, const camera_query *b);

/* Compares every byte of the files, but not their names. */
bool camera_same_files(const camera_query *a, const camera_query *b);

/* A copy that owns all it points to, for camera_free(); or NULL, with `why` filled. */
camera_query *camera_key_copy(const camera_query *request, const camera_budget *budget,
                              problem *why);
