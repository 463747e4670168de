/* What the formats provide to decode.c and encode.c, and what they share. Private to codec/. */
#pragma once

#include "codec/decode.h"
#include "codec/row_sink.h"
#include "core/cancel.h"
#include "core/text.h"

typedef struct output_buffer {
    uint8_t *data;
    size_t size, capacity;
} output_buffer;

/* Returns false, and writes nothing, if the bytes do not fit. */
static inline bool output_append(output_buffer *out, const void *bytes, size_t count)
{
    if (count > out->capacity - out->size) return false;
    memcpy(out->data + out->size, bytes, count);
    out->size += count;
    return true;
}

/* Tells the format by the file's first bytes. Fails with STATUS_UNSUPPORTED_IMAGE, naming the
 * format where it can. */
status identify_format(span file, image_format *out, problem *why);

/* These get a header with its file and settings, and add the stored size, the orientation tag and
 * the working memory of their own decoder. They correct `pixel_bytes` and `white`. */
status probe_jpeg(image_header *header, jpeg_layout *layout, problem *why);
status probe_png(image_header *header, problem *why);
status probe_pnm(image_header *header, problem *why);

/* For a JPEG that has failed with `why`. If a DNL marker after its pixels gives it another height
 * than its header does, that becomes the failure. Returns why->code. */
status blame_late_height(span file, problem *why);

status decode_jpeg(span file, const row_sink *sink, problem *why);
status decode_png(const image_header *header, const row_sink *sink, problem *why);
status decode_pnm(const image_header *header, const row_sink *sink, problem *why);

status encode_jpeg(const image *picture, output_buffer *out, problem *why);
status encode_png(const image *picture, output_buffer *out, problem *why);
status encode_pnm(const image *picture, output_buffer *out, problem *why);

/* Failures that every format reports alike. Each fills `why` and returns its status. */
status refuse_unsupported(problem *why, const char *kind);
status refuse_cut_off(problem *why, const char *format);
status refuse_damaged(problem *why, const char *format, const char *cause);
status refuse_long_side(problem *why);
status refuse_full_output(problem *why);
status refuse_no_memory(problem *why);
