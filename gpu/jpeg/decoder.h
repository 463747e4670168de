/* The stages that decode a JPEG. See pieces.h for the method. */
#pragma once

#include "gpu/jpeg/block.h"
#include "gpu/jpeg/markers.h"
#include "gpu/jpeg/rgb.h"
#include "gpu/tile_list.h"

enum {
    MAX_SCAN_BYTES = 256 << 20, /* so that bit positions fit 32 bits */
    CHUNK_THREADS = 256,
    CHUNK_RUNS = 2, /* for each thread */
    CHUNK_BYTES = CHUNK_THREADS * CHUNK_RUNS * RUN_BYTES,
    /* A block of threads takes a group of pieces, and some before them to warm up on. */
    GROUP_THREADS = 256,
    WARM_UP_PIECES = 16,
    GROUP_PIECES = GROUP_THREADS - WARM_UP_PIECES,
    PIXEL_THREADS = INTERLEAVED_BLOCKS,
    RGB_TILE_SIDE = 64
};

/* It starts as zeros. */
typedef struct scan_state {
    uint32_t inverse_end; /* the complement of the first marker's offset, so that 0 is none */
    uint32_t piece_count; /* stays 0 if the markers are irregular */
} scan_state;

typedef struct __attribute__((aligned(8))) stored_piece {
    handover entry;
    piece_result result;
} stored_piece;

typedef struct component_record {
    image plane;
    int across, down, first_block;
    zigzag_entry zigzag[BLOCK_COEFFICIENTS];
} component_record;

typedef struct jpeg_record {
    span scan;
    scan_shape shape;
    int table_count;
    const huffman_spec *specs;
    scan_state *state;
    task_report *report;

    huffman_table *tables;
    uint64_t *chunk_counts;   /* data bytes below, and restarts above */
    uint32_t *words;          /* the data alone */
    cut *cuts;                /* one for each piece, and the end */
    uint32_t *segment_pieces; /* each segment's first, and the end */
    stored_piece *pieces;
    tally *tallies; /* of all pieces before each */
    block_entry *entries;

    int orientation; /* that the planes get; for colour, they stay as stored */
    int mcu_columns;
    component_record components[JPEG_MAX_COMPONENTS]; /* the table holds only those in use */
} jpeg_record;

typedef struct rgb_record {
    image luma, chroma[2]; /* a grey file's chroma has no pixels */
    chroma_scale scales[2];
    image upright;
    int orientation;
} rgb_record;

/* These come after the transposition that orientations from 5 on have. */
SHARED_INLINE bool orientation_flips_x(int orientation)
{
    return orientation % 4 >= 2;
}

SHARED_INLINE bool orientation_flips_y(int orientation)
{
    return orientation % 4 == 3 || orientation % 4 == 0;
}

LAUNCHER launch_jpeg_tables(tile_list list);
LAUNCHER launch_jpeg_count(tile_list list);
LAUNCHER launch_jpeg_unstuff(tile_list list);
LAUNCHER launch_jpeg_synchronise(tile_list list);
LAUNCHER launch_jpeg_repair(tile_list list);
LAUNCHER launch_jpeg_tally(tile_list list);
LAUNCHER launch_jpeg_index(tile_list list);
LAUNCHER launch_jpeg_chroma_dc(tile_list list);
LAUNCHER launch_jpeg_pixels(tile_list list);
LAUNCHER launch_jpeg_rgb(tile_list list);
