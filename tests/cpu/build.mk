TEST_SOURCES += tests/cpu/naive.c tests/cpu/naive_choose.c tests/cpu/naive_match.c tests/cpu/naive_sift.c
TEST_SOURCES += tests/cpu/naive_contrast.c
TEST_SOURCES += tests/cpu/naive_flow.c
TEST_SOURCES += tests/cpu/naive_disparity.c
