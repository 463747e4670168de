/* Reads JPEG, PNG and binary PGM and PPM. Safe from any thread; no call depends on another. */
#pragma once

#include "codec/jpeg_layout.h"
#include "codec/mask_survey.h"
#include "core/options.h"
#include "core/status.h"

enum {
    DEFAULT_MAX_JPEG_SCANS = 500,
    MAX_IMAGE_SIDE = 65500 /* that of libjpeg, held for every format */
};

typedef struct decode_settings {
    int channels; /* 1 for grey or 3 for RGB, whatever the file holds */
    bool upright; /* apply the EXIF orientation */
    bool as_mask; /* grey that is 0 only where all of a PNG's or PNM's samples are */
    /* A PNG or PNM keeps its own channels, apart from alpha, and its samples as they are stored. */
    bool keeps_samples;
    sample_extent *measured; /* gets that of a file with two bytes a sample; or NULL */
    mask_survey *survey;     /* gets every row of a mask, with its alpha; or NULL */
    named_limit max_pixels, max_jpeg_scans;
} decode_settings;

/* What a file's header says. It points into the file, which must outlive it. */
typedef struct image_header {
    span file;
    decode_settings settings;
    image_format format;
    int width, height;    /* as decoded: exchanged where an applied orientation turns the image */
    int pixel_bytes;      /* as decoded; two-byte samples are in the host's order */
    int white;            /* the file's greatest possible sample; above 255, it takes two bytes */
    int exif_orientation; /* the file's tag, applied or not; 1 if it is missing or unreadable */
    size_t working_bytes; /* the most that image_decode() allocates, and frees before it returns */
    bool has_layout;      /* image_probe() filled its `layout` */
    image in_place;       /* the file's own grey or RGB pixels, if they need no decoding */
} image_header;

/* Reads the header of `file`, and allocates nothing large. If `layout` is not NULL and the
 * file has a layout, it fills that too; the status never depends on `layout`.
 * Fails with STATUS_BAD_REQUEST (no bytes), STATUS_UNSUPPORTED_IMAGE, STATUS_DAMAGED_IMAGE,
 * STATUS_TOO_LARGE, STATUS_OVERLOADED (an allocation failed) or STATUS_CANCELLED. */
status image_probe(span file, const decode_settings *settings, image_header *out,
                   jpeg_layout *layout, problem *why);

/* Whether `file` starts like an HTML form's fields, or like bytes that were escaped for a URL. */
bool is_url_encoded(span file);

/* The limits that image_probe() puts on a size. It reads only the size and the settings. */
status image_check_size(const image_header *header, problem *why);

/* Fills the pixels of `out`, which has the header's size, `pixel_bytes` channels and any stride.
 * Fails as image_probe() does, and the pixels are then undefined. */
status image_decode(const image_header *header, const image *out, problem *why);
