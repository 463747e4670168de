# The C library, shared and static. Each shows only the names that begin with cornerd_, and holds
# a CUDA runtime of its own, so that a program may link any other.
SONAME := libcornerd.so.$(firstword $(subst ., ,$(VERSION)))
SHARED_LIBRARY := libcornerd.so.$(VERSION)
LIBRARY_LINKS := $(SONAME) libcornerd.so
LIBRARY_SYSTEM_LIBS = $(GPU_SYSTEM_LIBS) -lm -pthread
LIBRARY_LIBS = $(call package_flags,--libs $(LIBRARY_PACKAGES)) $(LIBRARY_SYSTEM_LIBS)
OBJCOPY ?= $(shell $(CC) -print-prog-name=objcopy)

all: $(addprefix $(BUILD)/,$(LIBRARY_LINKS) libcornerd.a)

$(BUILD)/$(SHARED_LIBRARY): $(LIBRARY_OBJECTS) make/exports.map
	$(CC) -shared $(LINK_FLAGS) -Wl,-soname,$(SONAME),--version-script=make/exports.map \
		-Wl,--no-undefined,--gc-sections $(LIBRARY_OBJECTS) $(CUDA_RUNTIME) $(LIBRARY_LIBS) -o $@

$(addprefix $(BUILD)/,$(LIBRARY_LINKS)): $(BUILD)/$(SHARED_LIBRARY)
	ln -sf $(<F) $@

# In one object, the internal names can be made local. Its COMDAT groups are dissolved first: the
# final link would otherwise drop one in favour of a program's own, which local names cannot reach.
$(BUILD)/libcornerd.o: $(LIBRARY_OBJECTS)
	$(CC) -r -nostdlib -Wl,--force-group-allocation $^ $(CUDA_RUNTIME) -o $@
	$(OBJCOPY) --wildcard --keep-global-symbol='cornerd_*' $@

$(BUILD)/libcornerd.a: $(BUILD)/libcornerd.o
	$(archive)
