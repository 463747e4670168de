/* All that the GPU decoder needs to know of a JPEG, taken from its header. */
#pragma once

#include "core/image.h"

enum {
    JPEG_MAX_COMPONENTS = 3,
    JPEG_MAX_TABLES = 4,
    JPEG_MAX_MCU_BLOCKS = 10
};

/* A Huffman table that libjpeg accepts: the counts fit their lengths and add up to at most 256,
 * and a DC table's symbols are at most 15. */
typedef struct huffman_spec {
    uint8_t counts[16]; /* of codes 1 to 16 bits long */
    uint8_t symbols[256];
    bool is_dc;
} huffman_spec;

/* Luma, or one of the two chroma planes. */
typedef struct jpeg_component {
    int across, down;        /* blocks in an MCU; 1 and 1 for grey, whatever the header says */
    int first_block;         /* in an MCU */
    uint16_t quantisers[64]; /* in row order */
} jpeg_component;

/* Only these files have a layout: 8-bit, sequential, Huffman-coded, grey or YCbCr, with every
 * component in the first scan, luma first and at full resolution, at most JPEG_MAX_TABLES distinct
 * tables, and nothing in the header that makes libjpeg warn or fail. For colour, the components
 * must also come in order, and each chroma sample must cover whole pixels. */
typedef struct jpeg_layout {
    span scan;            /* from the first entropy-coded byte to the end of the file */
    int width, height;    /* as stored */
    int orientation;      /* 1 to 8: the EXIF transform to apply */
    int mcu_blocks;       /* luma, then chroma */
    int restart_interval; /* in MCUs, or 0 */
    uint8_t dc_table[JPEG_MAX_MCU_BLOCKS], ac_table[JPEG_MAX_MCU_BLOCKS]; /* for each block */
    int table_count;
    huffman_spec tables[JPEG_MAX_TABLES];
    int component_count; /* to decode: 3 if the file has colour and that is wanted, or else 1 */
    jpeg_component components[JPEG_MAX_COMPONENTS];
} jpeg_layout;
