#include "core/threads.h"

#include "core/portable.h"

#include <limits.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

static locale_t c_locale;

static void open_c_locale(void)
{
    c_locale = newlocale(LC_ALL_MASK, "C", (locale_t)0); /* built in, so it allocates nothing */
}

locale_t use_c_locale(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, open_c_locale);
    return uselocale(c_locale);
}

sigset_t block_signals(void)
{
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    /* A fault of its own must still reach a crash handler or a sanitizer. */
    static const int faults[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL};
    for (size_t i = 0; i < ARRAY_LEN(faults); i++)
        sigdelset(&all, faults[i]);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    return before;
}

bool thread_start(pthread_t *out, const char *name, void *(*run)(void *), void *argument)
{
    const sigset_t before = block_signals();
    const bool started = pthread_create(out, NULL, run, argument) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (started) (void)pthread_setname_np(*out, name);
    return started;
}

nanoseconds set_time_slice(nanoseconds slice)
{
    /* The kernel's sched_attr, which glibc declares only from 2.41. */
    struct {
        uint32_t size, policy;
        uint64_t flags;
        int32_t niceness;
        uint32_t priority;
        uint64_t runtime, deadline, period;
    } own = {0};
    if (syscall(SYS_sched_getattr, 0, &own, sizeof own, 0) || own.policy != SCHED_OTHER) return 0;
    const nanoseconds before = (nanoseconds)own.runtime;
    own.runtime = (uint64_t)slice;
    (void)syscall(SYS_sched_setattr, 0, &own, 0); /* only a hint */
    return before;
}

/* The file holds a quota and a period, or "max" and a period. */
static int quota_cores(void)
{
    char line[64] = "";
    FILE *file = fopen("/sys/fs/cgroup/cpu.max", "re");
    if (!file) return INT_MAX;
    if (!fgets(line, sizeof line, file)) line[0] = '\0';
    (void)fclose(file);
    char *rest = NULL;
    const double quota = strtod(line, &rest);
    const double period = strtod(rest, NULL);
    return quota > 0 && period > 0 ? (int)fmin(ceil(quota / period), INT_MAX) : INT_MAX;
}

int usable_cores(void)
{
    cpu_set_t allowed;
    const int cores = sched_getaffinity(0, sizeof allowed, &allowed)
                          ? (int)sysconf(_SC_NPROCESSORS_ONLN)
                          : CPU_COUNT(&allowed);
    return max_int(min_int(cores, quota_cores()), 1);
}
