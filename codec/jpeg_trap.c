#include "codec/jpeg_trap.h"

#include "codec/refusals.h"
#include "core/cancel.h"

#include <jerror.h>

status refuse_jpeg_precision(problem *why, int bits)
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
    if (level >= 0) {
        escape_if_cancelled(codec); /* Between scans there is no monitor, but markers are traced. */
        return;
    }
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
