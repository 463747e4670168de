/* What the YAML and COLMAP readers share: a file's text, and the numbers in it. */
#pragma once

#include "core/image.h"
#include "core/status.h"

/* The file as a string that the caller frees: UTF-8, with no byte-order mark and with \n alone at
 * the ends of lines. NULL, with `why` filled, if it is not text. */
char *calibration_text(const char *file, span content, problem *why);

/* True if all of `text` is one finite number. */
bool calibration_number(const char *text, double *out);

/* True if `number` can be an image's width or height. */
bool calibration_is_side(double number);
