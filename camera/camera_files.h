/* A query's files, read as calibrations or as lookup maps. */
#pragma once

#include "camera/camera_cache.h"
#include "camera/lookup_map.h"

struct calibration;

/* Refuses files past the limits, whatever their size, at once. Call it before the others. */
status camera_files_check(const camera_query *query, named_limit max_text, problem *why);

bool camera_files_are_maps(const camera_query *query);

/* Puts the size of the map that they would give to query->admit. It reads only headers. */
status camera_files_admit(const camera_query *query, problem *why);

/* `chain` starts empty, and then points into the files. */
status camera_files_chain(const camera_query *query, lookup_chain *chain, problem *why);

/* Copies the camera that the query means, with its `output` set. `rig` is written only if the query
 * has a side. A query with no side may leave its size 0, and then any camera fits. */
status camera_choose(const struct calibration *set, const camera_query *query, camera *chosen,
                     rectification *rig, problem *why);

/* Reads the files, and goes on as camera_choose(), but chosen->file is NULL. */
status camera_files_choose(const camera_query *query, const camera_budget *budget, camera *chosen,
                           rectification *rig, problem *why);
