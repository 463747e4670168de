/* Steps through a JPEG's markers in place, finding the ones that libjpeg would. */
#pragma once

#include "core/image.h"

enum {
    MARKER_TEM = 0x01,
    MARKER_SOF0 = 0xC0,
    MARKER_DHT = 0xC4,
    MARKER_RST0 = 0xD0,
    MARKER_SOI = 0xD8,
    MARKER_EOI = 0xD9,
    MARKER_SOS = 0xDA,
    MARKER_DQT = 0xDB,
    MARKER_DNL = 0xDC,
    MARKER_DRI = 0xDD,
    MARKER_APP1 = 0xE1
};

typedef struct jpeg_segment {
    int marker;
    const uint8_t *start; /* the marker's 0xFF */
    span payload;         /* what follows the length; shorter than that says if the file ends */
} jpeg_segment;

/* Takes the next segment off `rest`, passing over entropy-coded data and padding.
 * Returns false at the end marker, at the end of the file, or once cancelled. */
bool next_jpeg_segment(span *rest, jpeg_segment *out);
