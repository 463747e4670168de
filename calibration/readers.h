/* The reader of each format, and what they share. Private to calibration/. */
#pragma once

#include "calibration/calibration.h"

/* Text is UTF-8 whose lines end in \n alone. This reader changes it. */
status calibration_read_colmap(calibration *set, const char *file, char *text, problem *why);

bool calibration_is_colmap_binary(span content);
status calibration_read_colmap_binary(calibration *set, const char *file, span content,
                                      problem *why);

/* Whether each line is a name and its whole value, with `=`, `:` or only blanks between. */
bool calibration_is_flat(const char *text);

/* Where the sections of ROS's ost.txt begin, or NULL. A copy from the calibrator's terminal has
 * other lines before them. */
const char *calibration_find_ost(const char *text, const char *first_line);

/* These three give YAML with the same lines, which the caller frees, or NULL without memory.
 * The first also tells about how many values there are. */
char *calibration_mend(const char *text, size_t *values);
char *calibration_flat_as_yaml(const char *text);
char *calibration_ost_as_yaml(const char *text);

/* The key under which the last puts the name of a camera's section. */
#define OST_SECTION_KEY "ost_section"

/* Checks a camera and adds a copy. With no name, it is `cam` and its position. */
status calibration_add(calibration *set, const camera *found, const char *name, problem *why);

status calibration_lacks_memory(problem *why);

/* Ends the refusal of a file with a calibration to copy. Returns its code. */
status calibration_show_example(problem *why);

/* True if all of `text` is one finite number. */
bool calibration_number(const char *text, double *out);

/* True if `number` can be an image's width or height. */
bool calibration_is_side(double number);
