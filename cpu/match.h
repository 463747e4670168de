/* The kernels that compare descriptors with a block of others. */
#pragma once

#include "core/match_gate.h"
#include "core/task.h"

enum {
    MATCH_BLOCK = 512,
    MAX_HAMMING_WORDS = MAX_HAMMING_BYTES / 4,
    L2_WORDS = L2_BYTES / 4,
    L2_BLOCK = 64,
    L2_QUERIES = 4
};

/* A part of the second set, one corner to a column. */
typedef struct match_block {
    uint32_t words[MAX_HAMMING_WORDS][MATCH_BLOCK + 16]; /* rows fall in different cache sets */
    float x[MATCH_BLOCK], y[MATCH_BLOCK];
    uint32_t index[MATCH_BLOCK]; /* NO_NEIGHBOUR for padding */
    uint32_t nearest_back[MATCH_BLOCK];
    int count; /* padded */
    int word_count;
} match_block;

/* A corner of the first set. */
typedef struct match_query {
    uint32_t words[MAX_HAMMING_WORDS];
    locus expected;
    int index;
} match_query;

typedef struct neighbours {
    uint32_t nearest, second;
} neighbours;

static inline void neighbours_add(neighbours *best, uint32_t key)
{
    const uint32_t loser = key < best->nearest ? best->nearest : key;
    if (key < best->nearest) best->nearest = key;
    if (loser < best->second) best->second = loser;
}

/* Updates `best` and the block's nearest_back. */
typedef void match_row_fn(match_block *block, const match_query *query, const match_gate *gate,
                          neighbours *best);
match_row_fn match_row_c;

/* Descriptors with 128 taken from each byte, since processors multiply unsigned by signed bytes. */
typedef struct l2_block {
    int8_t words[L2_WORDS][L2_BLOCK][4];
    int32_t squared_lengths[L2_BLOCK];
    float x[L2_BLOCK], y[L2_BLOCK];
} l2_block;

typedef struct l2_query {
    const uint8_t *descriptor;
    int32_t bias; /* the sum of byte * (byte - 256): its squared length, and the block's 128s */
    best_two found;
} l2_query;

typedef struct l2_row {
    int32_t distances[L2_BLOCK];
    uint64_t near; /* a bit for each that is at most the query's second nearest so far */
} l2_row;

/* Compares L2_QUERIES queries with a whole block, and fills a row for each. */
typedef void l2_rows_fn(const l2_block *block, const l2_query *queries, l2_row *rows);
l2_rows_fn l2_rows_c;

/* A bit for each corner of the block that the gate allows. The gate is not open. */
typedef uint64_t l2_allowed_fn(const l2_block *block, const match_gate *gate, locus expected);
l2_allowed_fn l2_allowed_c;
