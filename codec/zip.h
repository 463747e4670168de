/* The records of a zip archive, from PKWARE's APPNOTE, sections 4.3.7 and 4.3.12 to 4.3.16. */
#pragma once

#include <stdint.h>

#define PACKED __attribute__((packed))

enum {
    LOCAL_SIGNATURE = 0x04034B50,
    CENTRAL_SIGNATURE = 0x02014B50,
    END_SIGNATURE = 0x06054B50,
    ZIP64_END_SIGNATURE = 0x06064B50,
    ZIP64_LOCATOR_SIGNATURE = 0x07064B50
};

typedef struct PACKED zip_file {
    uint16_t version_needed, flags, method, time, date;
    uint32_t crc, compressed_size, size;
    uint16_t name_size, extra_size;
} zip_file;

typedef struct PACKED local_record {
    uint32_t signature;
    zip_file file;
} local_record;

typedef struct PACKED central_record {
    uint32_t signature;
    uint16_t version_made;
    zip_file file;
    uint16_t comment_size, disk, internal_attributes;
    uint32_t external_attributes, offset;
} central_record;

typedef struct PACKED end_record {
    uint32_t signature;
    uint16_t disk, directory_disk, files_on_disk, files;
    uint32_t directory_size, directory_offset;
    uint16_t comment_size;
} end_record;

/* These two hold the numbers that are too large for the records above, which then have all ones. */

typedef struct PACKED zip64_offset {
    uint16_t tag, size;
    uint64_t offset;
} zip64_offset;

typedef struct PACKED zip64_end {
    uint32_t signature;
    uint64_t rest_size;
    uint16_t version_made, version_needed;
    uint32_t disk, directory_disk;
    uint64_t files_on_disk, files, directory_size, directory_offset;
    struct PACKED {
        uint32_t signature, disk;
        uint64_t offset;
        uint32_t disks;
    } locator;
} zip64_end;
