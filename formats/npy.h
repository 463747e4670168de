/* Writes the header of numpy's .npy format, version 1.0. codec/npy_array.h reads such files. */
#pragma once

#include <stddef.h>

enum {
    NPY_HEADER_BYTES = 128 /* a multiple of 64, so that the data is aligned */
};

/* `type` is numpy's, such as "<f4". The elements follow the header, in row order. */
void npy_write_header(char out[NPY_HEADER_BYTES], const char *type, const int *shape,
                      int dimensions);
