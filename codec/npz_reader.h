/* Finds arrays in an npz file, as numpy.savez and savez_compressed write it. An array that is not
 * compressed is read in place, since descriptors are most of what a request for pairs uploads. */
#pragma once

#include "codec/npy_array.h"
#include "core/allocator.h"

/* Told by the first bytes. */
bool looks_like_npz(span content);

typedef struct npz_archive {
    span content, directory;
} npz_archive;

status npz_open(span content, npz_archive *out, problem *why);

/* Takes the first array off `rest`, which starts as an archive's directory, and gives its name.
 * False if there are no more. */
bool npz_next_name(span *rest, span *name);

/* The bytes that the member of that name has once it is expanded, or 0 if there is none. */
size_t npz_member_bytes(const npz_archive *archive, const char *name);

/* For a member that is there, and whose size the caller accepts. A fault of the file gives
 * STATUS_BAD_REQUEST. */
status npz_read_member(const npz_archive *archive, const char *name, allocator memory,
                       npy_array *out, problem *why);
