/* Decoding that the engine would do too late, or too often. Each of these sets the file's
 * `decoded`, or leaves the file to the engine, as it does any that is wrong: the engine words the
 * refusal. */
#pragma once

#include "command/input_file.h"
#include "engine/engine.h"

/* A tracker's frame, while the tracker is busy with earlier ones. Its pixels are for free(). */
void decode_frame_ahead(const struct engine *engine, const options *settings, size_t most_bytes,
                        input_file *frame);

/* A mask that many items share, which would cost the host far more than each of their photos. Its
 * pixels last as long as the engine, and lie where a GPU reads them directly. */
void decode_mask_ahead(struct engine *engine, const options *settings, input_file *mask);
