/* Features, as clients send them and as replies hold them. */
#pragma once

#include "formats/document.h"
#include "formats/json_input.h"

#define ANGLE_LIMIT 1e6 /* of orb_steering() */

/* Uninitialised room for `count` corners and their descriptors. out->count is left alone. */
status features_allocate(allocator memory, int count, int descriptor_bytes, features *out,
                         problem *why);

/* As pack_size(), but 0 for what is no size. */
static inline uint16_t pack_given_size(float size)
{
    return size >= LEAST_SIZE && size <= MOST_SIZE ? pack_size(size) : 0;
}

/* An earlier features reply, checked as JSON_OBJECT_OF_LISTS. Unknown members are ignored. */
status features_read(json_text text, allocator memory, feature_set *out, problem *why);

/* Sets the detector and descriptor of stored features by their names, which may be NULL. */
status features_name(feature_set *set, const char *detector, const char *descriptor, problem *why);

/* Checks all that features_read() does, for features that came by another way. */
status features_check(const feature_set *set, problem *why);

/* Adds the members of `set` to the open object. Where it has a text, that is left out, and the
 * document notes where it belongs. */
void features_write(document *doc, const feature_set *set);

/* Room enough for the text of that many usual corners, of an image of usual size. */
int feature_text_room(keypoint_fields fields, int corners, int descriptor_bytes);
