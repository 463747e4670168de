#include "codec/formats.h"
#include "codec/jpeg_common.h"

#include <jerror.h>

enum {
    QUALITY = 95
};

typedef struct jpeg_writer {
    struct jpeg_compress_struct info;
    struct jpeg_destination_mgr destination;
    jpeg_trap trap;
} jpeg_writer;

static void leave_destination(j_compress_ptr info)
{
    (void)info;
}

static boolean fail_when_full(j_compress_ptr info)
{
    ERREXIT(info, JERR_BUFFER_SIZE);
    return FALSE;
}

static status write_picture(jpeg_writer *writer, const image *picture, problem *why)
{
    struct jpeg_compress_struct *info = &writer->info;
    info->err = jpeg_trap_init(&writer->trap, why);
    if (setjmp(writer->trap.escape)) return why->code;
    jpeg_create_compress(info);
    info->progress = &writer->trap.monitor;
    info->dest = &writer->destination;
    /* libjpeg writes a byte before it looks for room. */
    if (info->dest->free_in_buffer == 0) fail_when_full(info);
    info->image_width = (JDIMENSION)picture->width;
    info->image_height = (JDIMENSION)picture->height;
    info->input_components = picture->channels;
    info->in_color_space = picture->channels == 1 ? JCS_GRAYSCALE : JCS_RGB;
    jpeg_set_defaults(info);
    jpeg_set_quality(info, QUALITY, TRUE);
    /* Full chroma keeps the colour of thin marks. */
    info->comp_info[0].h_samp_factor = info->comp_info[0].v_samp_factor = 1;
    jpeg_start_compress(info, TRUE);
    for (int y = 0; y < picture->height; y++) {
        JSAMPROW row = image_row(picture, y);
        jpeg_write_scanlines(info, &row, 1);
    }
    jpeg_finish_compress(info);
    return STATUS_OK;
}

status encode_jpeg(const image *picture, output_buffer *out, problem *why)
{
    jpeg_writer writer = {.destination = {.next_output_byte = out->data,
                                          .free_in_buffer = out->capacity,
                                          .init_destination = leave_destination,
                                          .empty_output_buffer = fail_when_full,
                                          .term_destination = leave_destination}};
    const status result = write_picture(&writer, picture, why);
    out->size = out->capacity - writer.destination.free_in_buffer;
    jpeg_destroy_compress(&writer.info);
    return result;
}
