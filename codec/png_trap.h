/* Turns libpng's errors into a problem, and keeps its warnings off stderr. */
#pragma once

#include "core/status.h"

#include <png.h>
#include <stdbool.h>

typedef struct png_trap {
    problem *why; /* filled when png_jmpbuf() is taken */
    bool allocation_failed;
} png_trap;

/* Takes png_jmpbuf() once cancelled. */
void escape_png_if_cancelled(png_structp png);

/* Both return NULL if there is no memory. `trap` must outlive the result. */
png_structp create_png_reader(png_trap *trap);
png_structp create_png_writer(png_trap *trap);
