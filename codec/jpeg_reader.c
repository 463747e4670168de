#include "codec/jpeg_reader.h"

#include "codec/refusals.h"

status jpeg_reader_open(jpeg_reader *reader, span file, problem *why)
{
    struct jpeg_decompress_struct *info = &reader->info;
    info->err = jpeg_trap_init(&reader->trap, why);
    info->client_data = NULL;
    if (setjmp(reader->trap.escape)) return why->code;
    jpeg_create_decompress(info);
    info->progress = &reader->trap.monitor;
    jpeg_mem_src(info, file.data, file.size);
    jpeg_read_header(info, TRUE);
    if (reader->trap.reached_end) return refuse_cut_off(why, "JPEG");
    /* From version 3 on, libjpeg-turbo reads these headers without complaint. */
    if (info->data_precision != 8) return refuse_jpeg_precision(why, info->data_precision);
    if (info->jpeg_color_space == JCS_UNKNOWN)
        return refuse_unsupported(why, "JPEG with other than 1, 3 or 4 colour components");
    info->dct_method = JDCT_ISLOW;
    return STATUS_OK;
}

void jpeg_reader_close(jpeg_reader *reader)
{
    jpeg_destroy_decompress(&reader->info);
}
