/* libjpeg, set up for untrusted files and for cancellation. Private to codec/. */
#pragma once

#include "codec/jpeg_layout.h"
#include "core/status.h"

#include <setjmp.h>
#include <stdio.h>

#include <jpeglib.h>

/* Turns libjpeg's errors, its warnings of damage, and cancellation into a problem. */
typedef struct jpeg_trap {
    struct jpeg_error_mgr manager;    /* counts the harmless warnings */
    struct jpeg_progress_mgr monitor; /* for the object's `progress`, once it is created */
    jmp_buf escape;                   /* set this before any call; it is taken with `why` filled */
    problem *why;
    bool reached_end; /* libjpeg read past the file, and was given an end marker instead */
} jpeg_trap;

/* Returns the value for a libjpeg object's `err`. */
struct jpeg_error_mgr *jpeg_trap_init(jpeg_trap *trap, problem *why);

/* A decompressor over one file in memory. Each file gets a fresh one, because libjpeg keeps tables
 * from one file for the next. */
typedef struct jpeg_reader {
    struct jpeg_decompress_struct info;
    jpeg_trap trap;
    span withheld; /* the end of the file, which libjpeg has yet to be shown */
    boolean (*end_input)(j_decompress_ptr info);
} jpeg_reader;

/* Reads up to the first scan. Close the reader whether or not this fails. */
status jpeg_reader_open(jpeg_reader *reader, span file, problem *why);
void jpeg_reader_close(jpeg_reader *reader);

/* Fills all of `out` but its orientation, or returns false if the file has no layout.
 * Afterwards the reader can only be closed. */
bool jpeg_reader_layout(jpeg_reader *reader, bool in_colour, jpeg_layout *out);
