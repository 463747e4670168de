/* Writes grey and RGB pictures as PNG, JPEG or binary PGM and PPM. A PNG may also have 2
 * `channels`: the high and the low byte of a 16-bit grey. Safe from any thread. */
#pragma once

#include "codec/decode.h"

const char *image_media_type(image_format format);

/* The room that always holds the file. Like the next function, it reads no pixels. */
size_t image_encoded_bound(image_format format, const image *picture);

/* The most that image_encode() allocates, and frees before it returns. */
size_t image_encode_working_bytes(image_format format, const image *picture);

/* Writes the file to `out` and its length to `size`. Fails with STATUS_TOO_LARGE (past `capacity`,
 * or a JPEG past MAX_IMAGE_SIDE), STATUS_OVERLOADED (an allocation failed) or STATUS_CANCELLED. */
status image_encode(image_format format, const image *picture, uint8_t *out, size_t capacity,
                    size_t *size, problem *why);
