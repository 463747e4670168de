/* What can be known of a JPEG without decoding it. */
#include "codec/exif.h"
#include "codec/formats.h"
#include "codec/jpeg_common.h"
#include "codec/jpeg_segments.h"

enum {
    FIXED_BYTES = 128 * 1024, /* libjpeg's tables and the slack in its pools */
    ROWS_PER_SAMPLING = 12    /* a block row, its context above and below, upsampling and CMYK */
};

/* The markers that begin a frame header in ITU-T T.81, T.87 and T.870. */
static const struct frame_kind {
    int first_marker, last_marker;
    const char *unsupported; /* or NULL */
} frame_kinds[] = {
    {0xC0, 0xC2, NULL},
    {0xC3, 0xC3, "A lossless JPEG"},
    {0xC5, 0xC7, "A hierarchical JPEG"},
    {0xC9, 0xCA, NULL},
    {0xCB, 0xCB, "A lossless JPEG"},
    {0xCD, 0xCF, "A hierarchical JPEG"},
    {0xDE, 0xDE, "A hierarchical JPEG"},
    {0xF7, 0xF7, "JPEG-LS"},
    {0xF9, 0xF9, "JPEG-LS"},
};

typedef struct frame_header {
    const struct frame_kind *kind; /* NULL if there is no whole header before the first scan */
    int height;
} frame_header;

static int number_at(const uint8_t *bytes)
{
    return bytes[0] << 8 | bytes[1];
}

/* Its length must suit its count of components, so that damage does not pass for a header. */
static bool has_frame_layout(span payload)
{
    return payload.size >= 6 && payload.size == 6 + 3 * (size_t)payload.data[5];
}

static frame_header find_frame_header(span rest)
{
    jpeg_segment segment;
    while (next_jpeg_segment(&rest, &segment) && segment.marker != MARKER_SOS)
        for (size_t i = 0; has_frame_layout(segment.payload) && i < ARRAY_LEN(frame_kinds); i++)
            if (segment.marker >= frame_kinds[i].first_marker &&
                segment.marker <= frame_kinds[i].last_marker)
                return (frame_header){&frame_kinds[i], number_at(segment.payload.data + 1)};
    return (frame_header){0};
}

static status refuse_late_height(problem *why)
{
    return refuse_unsupported(why, "A JPEG that leaves its height to a DNL marker");
}

/* libjpeg calls some of these damaged, and which ones depends on its version. */
static status check_frame_kind(span file, problem *why)
{
    const frame_header frame = find_frame_header(file);
    if (!frame.kind) return STATUS_OK;
    if (frame.kind->unsupported) return refuse_unsupported(why, frame.kind->unsupported);
    return frame.height ? STATUS_OK : refuse_late_height(why);
}

status blame_late_height(span file, problem *why)
{
    const frame_header frame = find_frame_header(file);
    jpeg_segment segment;
    while (frame.kind && next_jpeg_segment(&file, &segment))
        if (segment.marker == MARKER_DNL && segment.payload.size == 2 &&
            number_at(segment.payload.data) != frame.height)
            return refuse_late_height(why);
    return why->code;
}

static status find_orientation(image_header *header, problem *why)
{
    span rest = header->file;
    jpeg_segment segment;
    while (next_jpeg_segment(&rest, &segment) && segment.marker != MARKER_SOS)
        if (segment.marker == MARKER_APP1 &&
            span_starts_with(segment.payload, LITERAL_SPAN(EXIF_PREFIX)))
            return read_exif_orientation(segment.payload, &header->exif_orientation, why);
    return STATUS_OK;
}

/* Each scan costs a pass over the whole image, so they are counted before any is decoded. */
static status check_scan_count(const image_header *header, problem *why)
{
    const named_limit limit = header->settings.max_jpeg_scans;
    span rest = header->file;
    jpeg_segment segment;
    size_t scans = 0;
    while (next_jpeg_segment(&rest, &segment))
        if (segment.marker == MARKER_SOS && scans++ == limit.most)
            return problem_set(why, STATUS_TOO_LARGE,
                               "the JPEG is past the limit of %zu scans; save it again as an "
                               "ordinary baseline or progressive JPEG, or raise %s",
                               limit.most, limit.name);
    return STATUS_OK;
}

static size_t row_buffer_bytes(const struct jpeg_decompress_struct *info)
{
    const size_t padded_width = info->image_width + 2 * DCTSIZE * MAX_SAMP_FACTOR;
    return padded_width * info->num_components * info->max_v_samp_factor * ROWS_PER_SAMPLING;
}

/* With several scans, libjpeg holds every coefficient of every component, wanted or not. */
static size_t coefficient_bytes(const struct jpeg_decompress_struct *info)
{
    size_t total = 0;
    for (int i = 0; i < info->num_components; i++) {
        const jpeg_component_info *component = &info->comp_info[i];
        const size_t across = round_up(component->width_in_blocks, component->h_samp_factor);
        const size_t down = round_up(component->height_in_blocks, component->v_samp_factor);
        total += down * (across * sizeof(JBLOCK) + sizeof(JBLOCKROW));
    }
    return total;
}

static status fill_header(jpeg_reader *reader, image_header *header, problem *why)
{
    header->width = (int)reader->info.image_width;
    header->height = (int)reader->info.image_height;
    header->working_bytes = FIXED_BYTES + row_buffer_bytes(&reader->info);
    const status result = find_orientation(header, why);
    if (result != STATUS_OK || !jpeg_has_multiple_scans(&reader->info)) return result;
    header->working_bytes += coefficient_bytes(&reader->info);
    return check_scan_count(header, why);
}

status probe_jpeg(image_header *header, jpeg_layout *layout, problem *why)
{
    if (check_frame_kind(header->file, why)) return why->code;
    jpeg_reader reader;
    status result = jpeg_reader_open(&reader, header->file, why);
    /* Until their DNL marker, some writers claim the greatest height that a header can hold. */
    if (result == STATUS_TOO_LARGE) result = blame_late_height(header->file, why);
    if (result == STATUS_OK) result = fill_header(&reader, header, why);
    if (result == STATUS_OK && layout)
        header->has_layout = jpeg_reader_layout(&reader, header->settings.channels == 3, layout);
    jpeg_reader_close(&reader);
    return result;
}
