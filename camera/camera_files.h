/* A request's files, read as calibrations or as lookup maps. */
#pragma once

#include "camera/camera_cache.h"
#include "camera/lookup_map.h"

/* Refuses files past the limits, whatever their size, at once. Call it before the others. */
status camera_files_check(const camera_query *request, named_limit max_text, problem *why);

bool camera_files_are_maps(const camera_query *request);

/* Puts the size of the map that they would give to request->admit. It reads only headers. */
status camera_files_admit(const camera_query *request, problem *why);

/* `chain` starts empty, and then points into the files. */
status camera_files_chain(const camera_query *request, lookup_chain *chain, problem *why);

/* As camera_choose(), but chosen->file is NULL. */
status camera_files_choose(const camera_query *request, const camera_budget *budget, camera *chosen,
                           rectification *rig, problem *why);
