# How everything is compiled and linked. CFLAGS, CPPFLAGS and LDFLAGS are left to the user.
SOURCE_FOLDERS := include library command server api engine formats scheduler gpu cpu codec \
	camera calibration fitting core bench tests examples
LIBRARY_PACKAGES := expat jansson libjpeg libexif libpng yaml-0.1 zlib
PACKAGES := libmicrohttpd $(LIBRARY_PACKAGES)
PKG_CONFIG ?= pkg-config
package_flags = $(shell $(PKG_CONFIG) --silence-errors $(1) 2>/dev/null)
PACKAGE_CFLAGS := $(patsubst -I%,-isystem %,$(call package_flags,--cflags $(PACKAGES)))
PACKAGE_LIBS := $(call package_flags,--libs $(PACKAGES))

# One set of objects serves the command and the libraries. No internal name is exported, so the
# compiler may inline and call directly, as it would in a program.
POSITION_INDEPENDENT := -fPIC -fno-semantic-interposition

HARDENING := -fstack-protector-strong -fstack-clash-protection
ifeq ($(DEBUG),1)
CFLAGS ?= -O0 -g3
else ifdef SANITIZE
CFLAGS ?= -O2 -g1
else
CFLAGS ?= -O2 -g
HARDENING += -U_FORTIFY_SOURCE -D_FORTIFY_SOURCE=2
endif

ifdef SANITIZE
SANITIZER_FLAGS := -fsanitize=$(SANITIZE) -fno-sanitize-recover=all -fno-omit-frame-pointer
endif

# CI sets WERROR=1. A newer compiler's warnings must not stop a user's build.
if_warnings_fail = $(if $(filter 1,$(WERROR)),$(1))
WARNINGS := -Wall -Wextra -Wshadow -Wformat-security $(call if_warnings_fail,-Werror)

# Contraction would fuse float operations, and the back ends would stop agreeing.
LANGUAGE_FLAGS = -std=c11 -D_GNU_SOURCE -DCORNERD_VERSION='"$(VERSION)"' -I. -Iinclude -pthread \
	-ffp-contract=off -fno-math-errno $(PACKAGE_CFLAGS) $(CPPFLAGS)
ALL_CFLAGS = $(LANGUAGE_FLAGS) $(WARNINGS) $(POSITION_INDEPENDENT) $(HARDENING) $(SANITIZER_FLAGS) \
	-MMD -MP $(CFLAGS)
LINK_FLAGS = $(CFLAGS) $(SANITIZER_FLAGS) -Wl,-z,relro,-z,now,-z,noexecstack,--as-needed $(LDFLAGS)
LINK = $(call announce,LINK)$(CC) -pie $(LINK_FLAGS)
LIBS = $(PACKAGE_LIBS) $(GPU_LIBS) -lm -pthread

# Every object depends on FLAGS_STAMP, and so is rebuilt when RECORDED_FLAGS changes.
FLAGS_STAMP := $(BUILD)/flags
RECORDED_FLAGS := $(CC) $(LINK_FLAGS) $(LANGUAGE_FLAGS) $(WARNINGS) $(POSITION_INDEPENDENT) \
	$(HARDENING)

# Writes a text to the target, and runs the command that may follow, unless it is there already.
record = @mkdir -p $(@D); text=$(call quoted,$(1)); \
	[ "$$text" = "$$(cat $@ 2>/dev/null)" ] || { printf '%s\n' "$$text" > $@ $(if $(2),; $(2)); }

# A command that begins with $(call announce,TOOL,FILE) shows as those two words, and one that begins
# with $(QUIET) not at all. FILE is the target unless it is given. V=1 shows the commands instead.
QUIET := $(if $(filter 1,$(V)),,@)
SILENT := $(findstring s,$(firstword -$(MAKEFLAGS)))
announce = $(QUIET)$(if $(QUIET),$(if $(SILENT),,printf '  %-7s %s\n' $(1) "$(or $(2),$@)"; ))

quoted = '$(subst ','\'',$(1))'
SUBMAKE = $(MAKE) --no-print-directory $(if $(filter -j%,$(MAKEFLAGS)),,-j$(JOBS))
