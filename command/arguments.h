/* What the words of a subcommand ask for. */
#pragma once

#include "command/input_file.h"
#include "command/subcommands.h"
#include "core/option_table.h"
#include "engine/settings.h"

typedef struct arguments {
    const subcommand *command;
    engine_settings engine;
    const char *output, *drawing; /* of -o and --draw, or NULL */
    bool is_quiet, sets_host_memory;
    const char *first_flag; /* of those that only subcommands take, or NULL */

    const char **operands; /* files and folders */
    int operand_count;
    option_text *parameters; /* each value is terminated too */
    int parameter_count;
    input_file *attached;
    int attached_count;
} arguments;

/* Takes the flags that only subcommands have out of `words`, and leaves the others in order. `out`
 * begins as zeros, but for the command that the words seem to name. */
status arguments_take_flags(arguments *out, char **words, int *count, problem *why);

/* Then, once `command` and `engine` are set, it reads the words that are left after the command. */
status arguments_read_words(arguments *self, char **words, int count, problem *why);

void arguments_add_parameter(arguments *self, const char *name, const char *value);

/* These two return NULL if there is none. */
const char *arguments_parameter(const arguments *self, const char *name);
input_file *arguments_attachment(const arguments *self, const char *role);
