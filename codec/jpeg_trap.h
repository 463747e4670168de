/* Turns libjpeg's errors, its warnings of damage, and cancellation into a problem. */
#pragma once

#include "core/status.h"

#include <setjmp.h>
#include <stdbool.h>
#include <stdio.h>

#include <jpeglib.h>

typedef struct jpeg_trap {
    struct jpeg_error_mgr manager;    /* counts the harmless warnings */
    struct jpeg_progress_mgr monitor; /* for the object's `progress`, once it is created */
    jmp_buf escape;                   /* set this before any call; it is taken with `why` filled */
    problem *why;
    bool reached_end; /* libjpeg read past the file, and was given an end marker instead */
} jpeg_trap;

/* Returns the value for a libjpeg object's `err`. */
struct jpeg_error_mgr *jpeg_trap_init(jpeg_trap *trap, problem *why);

/* Refuses samples of other than 8 bits. */
status refuse_jpeg_precision(problem *why, int bits);
