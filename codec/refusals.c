/* The failures that every format reports alike. */
#include "codec/formats.h"

status refuse_unsupported(problem *why, const char *kind)
{
    return problem_set(why, STATUS_UNSUPPORTED_IMAGE,
                       "%s is not supported; convert it to an 8-bit JPEG, a PNG or a binary PGM",
                       kind);
}

status refuse_cut_off(problem *why, const char *format)
{
    return problem_set(why, STATUS_DAMAGED_IMAGE,
                       "the %s is cut off before its last pixel; send the whole file", format);
}

status refuse_damaged(problem *why, const char *format, const char *cause)
{
    return problem_set(why, STATUS_DAMAGED_IMAGE, "the %s is damaged (%s); send an intact copy",
                       format, cause);
}

status refuse_long_side(problem *why)
{
    return problem_set(why, STATUS_TOO_LARGE,
                       "a side of the image is past the limit of %d pixels; scale it down or "
                       "cut it into tiles",
                       MAX_IMAGE_SIDE);
}

status refuse_full_output(problem *why)
{
    return problem_set(why, STATUS_TOO_LARGE,
                       "the encoded picture does not fit its buffer; ask for a smaller one");
}

status refuse_no_memory(problem *why)
{
    return problem_set(why, STATUS_OVERLOADED, "there is no memory for the image now; try again");
}
