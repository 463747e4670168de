#include "codec/decode.h"

#include "codec/formats.h"

static int applied_orientation(const image_header *header)
{
    return header->settings.upright ? header->exif_orientation : 1;
}

static status probe_format(image_header *header, jpeg_layout *layout, problem *why)
{
    if (header->format == IMAGE_JPEG) return probe_jpeg(header, layout, why);
    return header->format == IMAGE_PNG ? probe_png(header, why) : probe_pnm(header, why);
}

static status decode_format(const image_header *header, const row_sink *sink, problem *why)
{
    if (header->format == IMAGE_JPEG) return decode_jpeg(header->file, sink, why);
    return header->format == IMAGE_PNG ? decode_png(header, sink, why)
                                       : decode_pnm(header, sink, why);
}

status image_check_size(const image_header *header, problem *why)
{
    const named_limit limit = header->settings.max_pixels;
    if ((uint64_t)header->width * (uint64_t)header->height > limit.most)
        return problem_set(why, STATUS_TOO_LARGE,
                           "the image has %dx%d pixels, past the limit of %zu pixels; scale it "
                           "down, or raise %s",
                           header->width, header->height, limit.most, limit.name);
    if (max_int(header->width, header->height) > MAX_IMAGE_SIDE) return refuse_long_side(why);
    return STATUS_OK;
}

status image_probe(span file, const decode_settings *settings, image_header *out,
                   jpeg_layout *layout, problem *why)
{
    *out = (image_header){.file = file,
                          .settings = *settings,
                          .pixel_bytes = settings->channels,
                          .white = UINT8_MAX,
                          .exif_orientation = 1};
    if (file.size == 0)
        return problem_set(why, STATUS_BAD_REQUEST,
                           "the image is empty; send the bytes of a JPEG, PNG or PGM file");
    status result = identify_format(file, &out->format, why);
    if (result == STATUS_OK) result = probe_format(out, layout, why);
    if (result == STATUS_OK) result = check_cancelled(why);
    if (result == STATUS_OK) result = image_check_size(out, why);
    if (result != STATUS_OK) return result;

    const int orientation = applied_orientation(out);
    if (out->has_layout) layout->orientation = orientation;
    out->working_bytes += row_sink_bytes(out->width, out->pixel_bytes, orientation);
    if (orientation_transposes(orientation)) {
        const int stored_width = out->width;
        out->width = out->height;
        out->height = stored_width;
    }
    return STATUS_OK;
}

status image_decode(const image_header *header, const image *out, problem *why)
{
    if (out->width != header->width || out->height != header->height ||
        out->channels != header->pixel_bytes)
        return problem_set(why, STATUS_INTERNAL, "an image and its buffer differ in shape");
    if (header->settings.measured && header->white > UINT8_MAX)
        *header->settings.measured = (sample_extent){UINT16_MAX, 0};
    row_sink sink;
    if (!row_sink_open(&sink, out, applied_orientation(header))) return refuse_no_memory(why);
    sink.as_mask = header->settings.as_mask;
    sink.survey = header->settings.survey;
    const status result = decode_format(header, &sink, why);
    row_sink_close(&sink);
    return result;
}
