/* Cancels at an exact point, with no clock. A poll is a call of cancelled() or check_cancelled().
 */
#pragma once

#include "core/cancel.h"

/* Until polls_end(), calls `action` just before this thread's poll number `poll`, from 0.
 * With no action, that poll and all later ones find the thread cancelled. */
void polls_begin(int poll, void (*action)(void));

/* Returns how many polls there were. */
int polls_end(void);

/* Runs `attempt` once for each of its polls, cancelled at that one, and then once undisturbed.
 * The test fails unless the last run returns STATUS_OK and all others STATUS_CANCELLED. Returns the
 * number of polls in the last. */
int cancel_at_every_poll(status (*attempt)(const void *context), const void *context);
