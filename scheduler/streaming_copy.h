/* Copying bytes that this core will not read again. */
#pragma once

#include "core/portable.h"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

/* memcpy(), but past the cache where the processor can. A busy server is bound by memory traffic,
 * and this neither reads the destination nor evicts the connections' buffers. */
static inline void streaming_copy(uint8_t *to, const uint8_t *from, size_t bytes)
{
    size_t done = 0;
#ifdef __SSE2__
    enum {
        PAGE = 4096
    };
    done = min_size(bytes, -(uintptr_t)to % CACHE_LINE);
    memcpy(to, from, done);
    for (; bytes - done >= CACHE_LINE; done += CACHE_LINE) {
        /* The processor's own prefetching stops at the end of each page. */
        _mm_prefetch((const char *)from + min_size(done + PAGE, bytes), _MM_HINT_T1);
        for (size_t at = done; at < done + CACHE_LINE; at += sizeof(__m128i))
            _mm_stream_si128((__m128i *)(to + at), _mm_loadu_si128((const __m128i *)(from + at)));
    }
    _mm_sfence();
#endif
    memcpy(to + done, from + done, bytes - done);
}
