#include "tests/cancel/polls.h"

#include <check.h>

static _Thread_local struct {
    cancellation watched;
    bool counting;
    int count, chosen;
    void (*action)(void);
} polls;

void polls_begin(int poll, void (*action)(void))
{
    polls.watched.deadline = NEVER;
    polls.counting = true;
    polls.count = 0;
    polls.chosen = poll;
    polls.action = action;
    cancellation_watch(&polls.watched);
}

int polls_end(void)
{
    cancellation_watch(NULL);
    polls.counting = false;
    return polls.count;
}

static void count_poll(void)
{
    if (!polls.counting || polls.count++ != polls.chosen) return;
    if (polls.action)
        polls.action();
    else
        cancellation_trigger(&polls.watched);
}

/* The linker's --wrap gives these their symbols. */
bool real_cancelled(void) __asm__("__real_cancelled");
bool counted_cancelled(void) __asm__("__wrap_cancelled");
status real_check_cancelled(problem *why) __asm__("__real_check_cancelled");
status counted_check_cancelled(problem *why) __asm__("__wrap_check_cancelled");

bool counted_cancelled(void)
{
    count_poll();
    return real_cancelled();
}

status counted_check_cancelled(problem *why)
{
    count_poll();
    return real_check_cancelled(why);
}

int cancel_at_every_poll(status (*attempt)(const void *context), const void *context)
{
    for (int poll = 0;; poll++) {
        polls_begin(poll, NULL);
        const status outcome = attempt(context);
        const int count = polls_end();
        ck_assert_msg(outcome == (count > poll ? STATUS_CANCELLED : STATUS_OK),
                      "status %d when cancelled at poll %d of %d", outcome, poll, count);
        if (count <= poll) return count;
    }
}
