/* What each format provides to decode.c and encode.c. Private to codec/. */
#pragma once

#include "codec/decode.h"
#include "codec/output_buffer.h"
#include "codec/row_sink.h"
#include "core/cancel.h"
#include "core/text.h"

/* These get a header with its file and settings, and add the stored size, the orientation tag and
 * the working memory of their own decoder. */
status probe_jpeg(image_header *header, jpeg_layout *layout, problem *why);
status probe_png(image_header *header, problem *why);
status probe_pnm(image_header *header, problem *why);

status decode_jpeg(span file, const row_sink *sink, problem *why);
status decode_png(span file, const row_sink *sink, problem *why);
status decode_pnm(span file, const row_sink *sink, problem *why);

status encode_jpeg(const image *picture, output_buffer *out, problem *why);
status encode_png(const image *picture, output_buffer *out, problem *why);
status encode_pnm(const image *picture, output_buffer *out, problem *why);
