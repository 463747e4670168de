/* The reader of each format, and what they share. Private to calibration/. */
#pragma once

#include "calibration/calibration.h"

/* These get a file as UTF-8 whose lines end in \n alone, and they may change it. */
status calibration_read_colmap(calibration *set, const char *file, char *text, problem *why);
status calibration_read_yaml(calibration *set, const char *file, char *text, problem *why);

/* Checks a camera and adds a copy. With no name, it is `cam` and its position. */
status calibration_add(calibration *set, const camera *found, const char *name, problem *why);

/* The file as a string for a reader, which the caller frees. NULL, with `why` filled, if it is not
 * text. */
char *calibration_text(const char *file, span content, problem *why);

/* Whether each line is a name and its whole value, with `=`, `:` or only blanks between. */
bool calibration_is_flat(const char *text);

/* Such a text as YAML with the same lines, which the caller frees. NULL without memory. */
char *calibration_flat_as_yaml(const char *text);

/* True if all of `text` is one finite number. */
bool calibration_number(const char *text, double *out);

/* True if `number` can be an image's width or height. */
bool calibration_is_side(double number);
