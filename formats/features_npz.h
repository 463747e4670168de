/* Stored features as npz: a reply of format=npz, or the same arrays as numpy saves them. */
#pragma once

#include "codec/npz_reader.h"
#include "formats/features.h"

/* As features_read(). It expands no more than `points` corners can need. The descriptors may point
 * into the file. */
status features_read_npz(span content, named_limit points, allocator memory, feature_set *out,
                         problem *why);
