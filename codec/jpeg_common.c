#include "codec/jpeg_common.h"

#include "codec/formats.h"

#include <jerror.h>

enum {
    BYTES_PER_POLL = 16384
};

static status refuse_jpeg_precision(problem *why, int bits)
{
    char kind[32];
    (void)snprintf(kind, sizeof kind, "%d-bit JPEG", bits);
    return refuse_unsupported(why, kind);
}

static status explain(j_common_ptr codec, const jpeg_trap *trap)
{
    if (trap->manager.msg_code == JERR_OUT_OF_MEMORY) return refuse_no_memory(trap->why);
    if (trap->reached_end) return refuse_cut_off(trap->why, "JPEG");
    switch (trap->manager.msg_code) {
    case JERR_IMAGE_TOO_BIG:
        return refuse_long_side(trap->why);
    case JERR_BUFFER_SIZE:
        return refuse_full_output(trap->why);
    case JERR_BAD_PRECISION:
        return refuse_jpeg_precision(trap->why, trap->manager.msg_parm.i[0]);
    case JERR_SOF_UNSUPPORTED:
        return refuse_unsupported(trap->why, "Lossless or hierarchical JPEG");
    case JERR_FRACT_SAMPLE_NOTIMPL:
        return refuse_unsupported(trap->why, "JPEG with fractional chroma sampling");
    default: {
        char cause[JMSG_LENGTH_MAX];
        trap->manager.format_message(codec, cause);
        return refuse_damaged(trap->why, "JPEG", cause);
    }
    }
}

static void escape(j_common_ptr codec)
{
    jpeg_trap *trap = (jpeg_trap *)codec->err;
    explain(codec, trap);
    longjmp(trap->escape, 1);
}

/* libjpeg calls its monitor for each row of pixels or of blocks, in every scan. */
static void escape_if_cancelled(j_common_ptr codec)
{
    jpeg_trap *trap = (jpeg_trap *)codec->err;
    if (check_cancelled(trap->why)) longjmp(trap->escape, 1);
}

/* Damage stops the decoder at once: left alone, it would go on to invent the rest of the image. */
static void handle_message(j_common_ptr codec, int level)
{
    if (level >= 0) return;
    jpeg_trap *trap = (jpeg_trap *)codec->err;
    trap->manager.num_warnings++;
    switch (trap->manager.msg_code) {
    case JWRN_JPEG_EOF:
        trap->reached_end = true;
        break;
    case JWRN_EXTRANEOUS_DATA:
    case JWRN_JFIF_MAJOR:
    case JWRN_ADOBE_XFORM:
    case JWRN_NOT_SEQUENTIAL:
        break;
    default:
        escape(codec);
    }
}

struct jpeg_error_mgr *jpeg_trap_init(jpeg_trap *trap, problem *why)
{
    jpeg_std_error(&trap->manager);
    trap->manager.error_exit = escape;
    trap->manager.emit_message = handle_message;
    trap->monitor = (struct jpeg_progress_mgr){.progress_monitor = escape_if_cancelled};
    trap->why = why;
    trap->reached_end = false;
    return &trap->manager;
}

/* Shows libjpeg at most `most` of the bytes that it has yet to read. */
static void limit_input(jpeg_reader *reader, size_t most)
{
    struct jpeg_source_mgr *source = reader->info.src;
    const span unread = {source->next_input_byte, source->bytes_in_buffer + reader->withheld.size};
    source->bytes_in_buffer = min_size(unread.size, most);
    reader->withheld = span_after(unread, most);
}

static boolean continue_input(j_decompress_ptr info)
{
    jpeg_reader *reader = (jpeg_reader *)info;
    escape_if_cancelled((j_common_ptr)info);
    if (!reader->withheld.size) return reader->end_input(info);
    info->src->next_input_byte = reader->withheld.data;
    info->src->bytes_in_buffer = 0;
    limit_input(reader, BYTES_PER_POLL);
    return TRUE;
}

/* Markers and padding may fill a file, and libjpeg calls no monitor among them, so it gets those in
 * pieces. A scan it gets whole: near the end of a piece, it would treat bad codes differently. */
static void monitor_input(j_common_ptr codec)
{
    jpeg_reader *reader = (jpeg_reader *)codec;
    escape_if_cancelled(codec);
    const bool between_scans = reader->info.input_iMCU_row == reader->info.total_iMCU_rows;
    limit_input(reader, between_scans ? BYTES_PER_POLL : SIZE_MAX);
}

status jpeg_reader_open(jpeg_reader *reader, span file, problem *why)
{
    struct jpeg_decompress_struct *info = &reader->info;
    info->err = jpeg_trap_init(&reader->trap, why);
    info->client_data = NULL;
    if (setjmp(reader->trap.escape)) return why->code;
    jpeg_create_decompress(info);
    reader->trap.monitor.progress_monitor = monitor_input;
    info->progress = &reader->trap.monitor;
    jpeg_mem_src(info, file.data, file.size);
    reader->end_input = info->src->fill_input_buffer;
    info->src->fill_input_buffer = continue_input;
    reader->withheld = (span){0};
    limit_input(reader, BYTES_PER_POLL);
    jpeg_read_header(info, TRUE);
    limit_input(reader, SIZE_MAX);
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
