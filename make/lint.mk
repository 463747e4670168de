# Linters and formatters. FILES='a.c b.py' limits them to those files.
FILES ?= $(shell find $(SOURCE_FOLDERS) python packaging scripts docker .ci -type f \
	-not -path '*/build/*' -not -path '*/__pycache__/*' 2>/dev/null)
FORMATTED_FILES = $(filter %.c %.h %.cu %.cuh %.cpp %.hpp,$(FILES))
TIDIED_FILES = $(filter-out $(UNTIDIED_FILES),$(filter %.c,$(FILES)))
PYTHON_FILES = $(filter %.py,$(FILES))
TYPED_FILES = $(filter-out tests/% python/tests/%,$(PYTHON_FILES))
SHELL_FILES = $(shell grep -lIE '^.!/.*\b(ba)?sh$$' $(FILES) /dev/null)
PYTHON_TOOL = PATH="$(abspath $(VENV))/bin:$$PATH"

lint: lint-format lint-python lint-shell lint-c ## every linter but CUDA's; FILES='a.c b.py' picks

lint-format:
	@$(if $(FORMATTED_FILES),clang-format --dry-run --Werror $(FORMATTED_FILES))

lint-c:
	+@$(if $(TIDIED_FILES),$(SUBMAKE) --keep-going $(addprefix tidy/,$(TIDIED_FILES)))

tidy/%: % $(LINT_PREREQUISITES)
	@report=$$(clang-tidy --quiet $< -- $(LANGUAGE_FLAGS) $(WARNINGS) $(TIDY_FLAGS) 2>&1) || \
		{ printf '%s\n' "$$report"; exit 1; }

lint-python:
	@$(if $(PYTHON_FILES),$(PYTHON_TOOL) ruff check --quiet $(PYTHON_FILES))
	@$(if $(PYTHON_FILES),$(PYTHON_TOOL) ruff format --quiet --diff $(PYTHON_FILES))
	@$(if $(TYPED_FILES),$(PYTHON_TOOL) mypy $(TYPED_FILES))

lint-shell:
	@$(if $(SHELL_FILES),shellcheck $(SHELL_FILES))

format: ## format C, CUDA and Python in place; FILES picks
	@$(if $(FORMATTED_FILES),clang-format -i $(FORMATTED_FILES))
	@$(if $(PYTHON_FILES),$(PYTHON_TOOL) ruff check --quiet --select I --fix $(PYTHON_FILES))
	@$(if $(PYTHON_FILES),$(PYTHON_TOOL) ruff format --quiet $(PYTHON_FILES))

.PHONY: lint lint-format lint-c lint-python lint-shell format
