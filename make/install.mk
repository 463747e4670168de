# Installing, and the source archive. The command holds its own page and specification, and needs no libcornerd.
PREFIX ?= /usr/local
LIBDIR ?= $(PREFIX)/lib
DIST_NAME := cornerd-$(VERSION)
CMAKE_FOLDER := cmake/cornerd
PACKAGE_FILES := pkgconfig/cornerd.pc $(CMAKE_FOLDER)/cornerd-config.cmake \
	$(CMAKE_FOLDER)/cornerd-config-version.cmake

INCLUDEDIR_FROM_LIBDIR = $(shell realpath -ms --relative-to="$(LIBDIR)" "$(PREFIX)/include")
LIBDIR_FROM_PREFIX = $(patsubst $(PREFIX)/%,$${prefix}/%,$(LIBDIR))
POINTER_BYTES = $(shell echo __SIZEOF_POINTER__ | $(CC) $(CFLAGS) -E -P -)
TEMPLATE_NAMES := VERSION PREFIX LIBDIR_FROM_PREFIX INCLUDEDIR_FROM_LIBDIR SONAME SHARED_LIBRARY \
	POINTER_BYTES LIBRARY_LIBS
FILL_TEMPLATE = sed $(foreach name,$(TEMPLATE_NAMES),-e $(call quoted,s|@$(name)@|$(strip $($(name)))|g))

install: all ## the command, header and libraries; PREFIX is /usr/local, LIBDIR PREFIX/lib; DESTDIR stages
	install -D -m 755 -t "$(DESTDIR)$(PREFIX)/bin" $(BUILD)/cornerd
	install -D -m 644 -t "$(DESTDIR)$(PREFIX)/include" include/cornerd.h
	install -D -m 755 -t "$(DESTDIR)$(LIBDIR)" $(BUILD)/$(SHARED_LIBRARY)
	install -m 644 -t "$(DESTDIR)$(LIBDIR)" $(BUILD)/libcornerd.a
	cp -P --remove-destination $(addprefix $(BUILD)/,$(LIBRARY_LINKS)) "$(DESTDIR)$(LIBDIR)"
	@for file in $(PACKAGE_FILES); do text=$$($(FILL_TEMPLATE) make/templates/$${file##*/}.in) && \
		printf '%s\n' "$$text" | install -D -m 644 /dev/stdin "$(DESTDIR)$(LIBDIR)/$$file" || exit; done

uninstall: ## remove them again
	$(RM) "$(DESTDIR)$(PREFIX)/bin/cornerd" "$(DESTDIR)$(PREFIX)/include/cornerd.h"
	$(RM) $(foreach file,$(SHARED_LIBRARY) $(LIBRARY_LINKS) libcornerd.a $(PACKAGE_FILES), \
		"$(DESTDIR)$(LIBDIR)/$(file)")
	$(RM) -d "$(DESTDIR)$(LIBDIR)/$(CMAKE_FOLDER)"

dist: ## pack the last commit as build/cornerd-VERSION.tar.gz
	@mkdir -p $(BUILD)
	git archive --prefix=$(DIST_NAME)/ -o $(BUILD)/$(DIST_NAME).tar.gz HEAD

.PHONY: install uninstall dist
