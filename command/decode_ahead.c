#include "command/decode_ahead.h"

#include "codec/decode.h"

#include <stdlib.h>

enum {
    MASK_SHARE = 16 /* of the host's budget */
};

static decode_settings settings_for(const struct engine *engine, const options *settings)
{
    decode_settings how = engine_decode_settings(engine);
    how.upright = !settings->ignore_exif;
    return how;
}

static image shape_of(const image_header *header)
{
    return (image){NULL, header->width, header->width, header->height, 1};
}

/* It leaves what needs more than 8-bit grey, and what a GPU decodes faster. */
void decode_frame_ahead(const struct engine *engine, const options *settings, size_t most_bytes,
                        input_file *frame)
{
    const decode_settings how = settings_for(engine, settings);
    image_header header;
    problem ignored;
    if (settings->range.kind != RANGE_NONE || settings->filter != FILTER_NONE ||
        image_probe(frame->content, &how, &header, NULL, &ignored) || header.white > UINT8_MAX ||
        (engine->device && header.format == IMAGE_JPEG))
        return;
    image grey = shape_of(&header);
    if (image_bytes(&grey) + header.working_bytes > most_bytes) return;
    grey.pixels = malloc(image_bytes(&grey));
    if (grey.pixels && image_decode(&header, &grey, &ignored) == STATUS_OK)
        frame->decoded = grey;
    else
        free(grey.pixels);
}

/* It leaves a mask that draws a warning, since only the file shows the cause. */
void decode_mask_ahead(struct engine *engine, const options *settings, input_file *mask)
{
    mask_survey survey = {0};
    decode_settings how = settings_for(engine, settings);
    how.as_mask = true;
    how.survey = &survey;
    image_header header;
    problem ignored;
    if (image_probe(mask->content, &how, &header, NULL, &ignored)) return;
    image grey = shape_of(&header);
    const size_t bytes = image_bytes(&grey);
    if (bytes + header.working_bytes > engine->settings.host_memory / MASK_SHARE) return;
    grey.pixels = budget_take(engine->memory, (budget_claim){.bytes = bytes}, &ignored);
    if (grey.pixels && image_decode(&header, &grey, &ignored) == STATUS_OK &&
        !mask_varies_but_allows_all(&survey))
        mask->decoded = grey;
    else
        budget_give(engine->memory, grey.pixels, bytes);
}
