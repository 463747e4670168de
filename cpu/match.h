/* The kernel that compares one descriptor with a block of others. */
#pragma once

#include "core/match_math.h"
#include "core/task.h"

enum {
    MATCH_BLOCK = 512,
    MAX_DESCRIPTOR_WORDS = MAX_DESCRIPTOR_BYTES / 4
};

/* A part of the second set, one corner to a column. */
typedef struct match_block {
    uint32_t words[MAX_DESCRIPTOR_WORDS][MATCH_BLOCK + 16]; /* rows fall in different cache sets */
    float x[MATCH_BLOCK], y[MATCH_BLOCK];
    uint32_t index[MATCH_BLOCK]; /* NO_NEIGHBOUR for an undescribed corner, and for padding */
    uint32_t nearest_back[MATCH_BLOCK];
    int count; /* padded */
    int word_count;
} match_block;

/* A corner of the first set. */
typedef struct match_query {
    uint32_t words[MAX_DESCRIPTOR_WORDS];
    float x, y;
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
typedef void match_row_fn(match_block *block, const match_query *query, const matching *rule,
                          neighbours *best);
match_row_fn match_row_c;
