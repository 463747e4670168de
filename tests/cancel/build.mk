TEST_SOURCES += tests/cancel/polls.c

# Lets polls.c count the checks for cancellation, and cancel at a chosen one.
TEST_LDFLAGS += -Wl,--wrap=cancelled,--wrap=check_cancelled
