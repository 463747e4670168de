/* Copying bytes that this core will not read again. */
#pragma once

#include "core/portable.h"

#ifdef __SSE2__
#include <immintrin.h>

/* The processor's own prefetching stops at the end of each page. */
static inline void prefetch_next_page(const uint8_t *from, size_t done, size_t bytes)
{
    enum {
        PAGE = 4096
    };
    _mm_prefetch((const char *)from + min_size(done + PAGE, bytes), _MM_HINT_T1);
}

/* These two write whole cache lines. */
static inline void stream_lines_sse2(uint8_t *to, const uint8_t *from, size_t bytes)
{
    for (size_t done = 0; done < bytes; done += CACHE_LINE) {
        prefetch_next_page(from, done, bytes);
        for (size_t at = done; at < done + CACHE_LINE; at += sizeof(__m128i))
            _mm_stream_si128((__m128i *)(to + at), _mm_loadu_si128((const __m128i *)(from + at)));
    }
}

/* One store for each line takes a quarter less time than four do. */
__attribute__((target("avx512f"))) static inline void
stream_lines_avx512(uint8_t *to, const uint8_t *from, size_t bytes)
{
    for (size_t done = 0; done < bytes; done += CACHE_LINE) {
        prefetch_next_page(from, done, bytes);
        _mm512_stream_si512((__m512i *)(to + done), _mm512_loadu_si512(from + done));
    }
}
#endif

/* memcpy(), but past the cache where the processor can. A busy server is bound by memory traffic,
 * and this neither reads the destination nor evicts the connections' buffers. */
static inline void streaming_copy(uint8_t *to, const uint8_t *from, size_t bytes)
{
    size_t done = 0;
#ifdef __SSE2__
    done = min_size(bytes, -(uintptr_t)to % CACHE_LINE);
    memcpy(to, from, done);
    const size_t in_lines = (bytes - done) / CACHE_LINE * CACHE_LINE;
    if (__builtin_cpu_supports("avx512f"))
        stream_lines_avx512(to + done, from + done, in_lines);
    else
        stream_lines_sse2(to + done, from + done, in_lines);
    done += in_lines;
    _mm_sfence();
#endif
    memcpy(to + done, from + done, bytes - done);
}
