/* Takes a decoder's rows in stored order and leaves them oriented in the destination. Rows that
 * keep their direction are decoded in place; the others pass through a small strip. */
#pragma once

#include "codec/mask_survey.h"

typedef struct row_sink {
    int width, height, channels; /* as stored */
    uint8_t *origin;             /* where stored pixel (0, 0) goes */
    ptrdiff_t step_x, step_y;    /* bytes in the destination for one stored pixel right or down */
    bool transposes;
    bool as_mask;        /* this and `survey` are for the opener to set */
    mask_survey *survey; /* or NULL */
    image strip;         /* no pixels where rows are decoded in place */
} row_sink;

static inline bool orientation_transposes(int orientation)
{
    return orientation >= 5;
}

/* What row_sink_open() allocates. */
size_t row_sink_bytes(int stored_width, int channels, int orientation);

/* `orientation` is EXIF's, 1 to 8. Returns false if an allocation fails. */
bool row_sink_open(row_sink *sink, const image *out, int orientation);
void row_sink_close(row_sink *sink);

/* For each y in turn: write stored row y at row_sink_row(), then call row_sink_commit(). */
uint8_t *row_sink_row(const row_sink *sink, int y);
void row_sink_commit(const row_sink *sink, int y);

/* Both steps, for a grey or RGB row that is converted to the sink's channels on the way.
 * A pixel of the sink's own size is copied, whatever it holds.
 * For a mask, a pixel may have any number of bytes, and is 0 only if all of them are. */
void row_sink_put(const row_sink *sink, int y, const uint8_t *row, int row_channels);

/* Likewise for a mask whose pixels may end in alpha, which only the survey heeds. */
void row_sink_put_mask(const row_sink *sink, int y, const uint8_t *row, int pixel_bytes,
                       int colour_bytes);
