/* Monotonic time in nanoseconds. */
#pragma once

#include <limits.h>
#include <stdint.h>
#include <time.h>

typedef int64_t nanoseconds;

#define MILLISECOND ((nanoseconds)1000000)
#define SECOND (1000 * MILLISECOND)
#define NEVER INT64_MAX

static inline nanoseconds clock_read(clockid_t which)
{
    struct timespec now;
    clock_gettime(which, &now);
    return now.tv_sec * SECOND + now.tv_nsec;
}

static inline nanoseconds clock_now(void)
{
    return clock_read(CLOCK_MONOTONIC);
}

static inline struct timespec clock_timespec(nanoseconds moment)
{
    return (struct timespec){moment / SECOND, moment % SECOND};
}

static inline nanoseconds clock_earlier(nanoseconds a, nanoseconds b)
{
    return a < b ? a : b;
}

/* A timeout for poll() that does not end before `moment`. */
static inline int clock_milliseconds_until(nanoseconds moment)
{
    const nanoseconds left = moment - clock_now();
    return left <= 0 ? 0 : (int)clock_earlier(left / MILLISECOND + 1, INT_MAX);
}
