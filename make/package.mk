# The wheel and the Debian package. They run on other machines, so their kernels are for every GPU.
WHEEL_FOLDER := $(BUILD)/wheel
DEB_FOLDER := $(BUILD)/deb
MAINTAINER ?= cornerd maintainers <cornerd@packages.invalid>
FOR_OTHER_MACHINES = $(SUBMAKE) CUDA_ARCHS='$(or $(CUDA_ARCHS),all)'

# Both hold the CUDA runtime, and so its licence. Each way to install a toolkit leaves that elsewhere.
CUDA_TOOLKIT = $(shell $(NVCC) --dryrun -x cu /dev/null 2>&1 | sed -n 's/^.\$$ _HERE_=//p')/..
CUDA_LICENSE ?= $(firstword $(wildcard $(CUDA_TOOLKIT)/EULA.txt \
	$(CUDA_TOOLKIT)/dist-info/nvidia_cuda_runtime*/licenses/License.txt \
	/usr/share/doc/cuda-cudart-$(CUDA_MAJOR)-*/copyright /usr/share/doc/nvidia-cuda-dev/copyright))
CUDA_NOTICE_FLAG = $(if $(HAS_CUDA),--cuda-license '$(or $(CUDA_LICENSE), \
	$(error The CUDA toolkit's licence was not found: name its file with CUDA_LICENSE=FILE))')

# manylinux counts on the system for Expat, but small images such as python:slim lack it.
STATIC_EXPAT = $(shell $(CC) -print-file-name=libexpat.a)

# The wheel's library holds the command too, so that the kernels are there once.
$(WHEEL_FOLDER)/$(SONAME): $(call objects,$(COMMAND_SOURCES) $(SERVER_SOURCES)) $(LIBRARY_OBJECTS) \
		$(BUILD)/packaging/wheel_random.o make/exports.map
	@mkdir -p $(@D)
	$(LINK_SHARED) -s -Wl,--defsym=cornerd_main=main,--defsym=arc4random_buf=fill_with_entropy \
		$(filter %.o,$^) $(patsubst -lexpat,$(STATIC_EXPAT),$(LIBS)) -o $@

$(WHEEL_FOLDER)/cornerd: $(BUILD)/packaging/wheel_main.o $(WHEEL_FOLDER)/$(SONAME)
	$(LINK) -s $^ -Wl,-rpath,'$$ORIGIN' -o $@

$(BUILD)/man/cornerd.1: $(BUILD)/cornerd packaging/manual.py
	@mkdir -p $(@D)
	$(call announce,MAN)python3 packaging/manual.py $< > $@

# What is missing is installed first, because make looks for the libraries as it starts.
package-contents:
	@scripts/install-packages build wheel $(filter deb,$(MAKECMDGOALS))
	+@$(FOR_OTHER_MACHINES) all wheel-engine

# The empty recipe keeps make from saying that there was nothing to do.
wheel-engine: $(WHEEL_FOLDER)/cornerd
	@:

wheel: package-contents ## a manylinux wheel in build/, with the engine and the command
	@scripts/install-python $(VENV) wheel
	@$(RM) $(BUILD)/cornerd-*.whl
	@PATH="$(abspath $(VENV))/bin:$$PATH" $(VENV)/bin/python -B packaging/make_wheel.py \
		$(WHEEL_FOLDER) $(BUILD) --static-library $(STATIC_EXPAT) $(CUDA_NOTICE_FLAG)

deb: package-contents ## a Debian package in build/, with the library and a systemd service too
	@$(RM) -r $(DEB_FOLDER) $(BUILD)/cornerd_*.deb && mkdir $(DEB_FOLDER)
	+@$(FOR_OTHER_MACHINES) -s install $(BUILD)/man/cornerd.1 DESTDIR=$(DEB_FOLDER)/staged \
		PREFIX=/usr LIBDIR=/usr/lib/$$(dpkg-architecture --query DEB_HOST_MULTIARCH)
	@install -D -m 644 -t $(DEB_FOLDER)/staged/usr/share/man/man1 $(BUILD)/man/cornerd.1
	@cp -r packaging/debian $(DEB_FOLDER)
	@sed -i -e 's|@VERSION@|$(VERSION)|' -e $(call quoted,s|@MAINTAINER@|$(MAINTAINER)|) \
		-e "s|@DATE@|$$(date -R)|" $(DEB_FOLDER)/debian/changelog $(DEB_FOLDER)/debian/control
	@python3 packaging/notices.py $(CUDA_NOTICE_FLAG) > $(DEB_FOLDER)/debian/copyright
	@cd $(DEB_FOLDER) && MAKEFLAGS= debian/rules binary $(if $(QUIET),>/dev/null)
	@echo Built $(BUILD)/cornerd_*.deb

# pip asks this before it compiles the engine.
can-build:
	@$(PKG_CONFIG) --exists $(PACKAGES) && $(CC) --version >/dev/null

.PHONY: package-contents wheel-engine wheel deb can-build
