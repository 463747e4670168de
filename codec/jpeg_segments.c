#include "codec/jpeg_segments.h"

#include "core/cancel.h"
#include "core/text.h"

/* Leaves `rest` after the marker that it returns. */
static int next_marker(span *rest)
{
    while (rest->size >= 2 && !cancelled()) {
        const uint8_t *found = memchr(rest->data, 0xFF, rest->size - 1);
        if (!found) break;
        const uint8_t *end = rest->data + rest->size;
        do
            found++;
        while (*found == 0xFF && found + 1 < end);
        *rest = span_after(*rest, (size_t)(found + 1 - rest->data));
        if (*found != 0 && *found != 0xFF) return *found;
    }
    return MARKER_EOI;
}

bool next_jpeg_segment(span *rest, jpeg_segment *out)
{
    const int marker = next_marker(rest);
    if (marker == MARKER_EOI) return false;
    *out = (jpeg_segment){marker, rest->data - 2, {rest->data, 0}};
    if (marker == MARKER_TEM || (marker >= MARKER_RST0 && marker <= MARKER_SOI)) return true;
    if (rest->size < 2) return false;

    const size_t length = max_size((size_t)rest->data[0] << 8 | rest->data[1], 2);
    out->payload = (span){rest->data + 2, min_size(length, rest->size) - 2};
    *rest = span_after(*rest, length);
    return true;
}
