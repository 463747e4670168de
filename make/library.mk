# The C library, shared and static. Each shows only the names that begin with cornerd_, and holds
# a CUDA runtime of its own, so that a program may link any other.
SONAME := libcornerd.so.$(firstword $(subst ., ,$(VERSION)))
SHARED_LIBRARY := libcornerd.so.$(VERSION)
LIBRARY_LINKS := $(SONAME) libcornerd.so
LIBRARY_LIBS = $(call package_flags,--libs $(LIBRARY_PACKAGES)) $(GPU_SYSTEM_LIBS) -lm -pthread
OBJCOPY ?= $(shell $(CC) -print-prog-name=objcopy)
LINK_SHARED = $(call announce,LINK)$(CC) -shared $(LINK_FLAGS) \
	-Wl,-soname,$(SONAME),--version-script=make/exports.map,--no-undefined,--gc-sections

all: $(addprefix $(BUILD)/,$(LIBRARY_LINKS) libcornerd.a)

$(BUILD)/$(SHARED_LIBRARY): $(LIBRARY_OBJECTS) make/exports.map
	$(LINK_SHARED) $(LIBRARY_OBJECTS) $(CUDA_RUNTIME) $(LIBRARY_LIBS) -o $@

$(addprefix $(BUILD)/,$(LIBRARY_LINKS)): $(BUILD)/$(SHARED_LIBRARY)
	$(QUIET)ln -sf $(<F) $@

# In one object, the internal names can be made local. Its COMDAT groups are dissolved first: the
# final link would otherwise drop one in favour of a program's own, which local names cannot reach.
$(BUILD)/libcornerd.o: $(LIBRARY_OBJECTS)
	$(call announce,LINK)$(CC) -r -nostdlib -Wl,--force-group-allocation $^ $(CUDA_RUNTIME) -o $@
	$(QUIET)$(OBJCOPY) --wildcard --keep-global-symbol='cornerd_*' $@

$(BUILD)/libcornerd.a: $(BUILD)/libcornerd.o
	$(archive)
