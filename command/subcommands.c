#include "command/subcommands.h"

#include "core/option_table.h"
#include "core/text.h"
#include "engine/flags.h"

static const attachment_kind CAMERA = {"camera", true,
                                       "a calibration; repeat it for several files"},
                             MASK = {"mask", false,
                                     "black where no corner is wanted; or a folder of masks"},
                             DESCRIBED = {"points", false,
                                          "describe these points, and detect nothing"},
                             FOLLOWED = {"points", false, "the points of A to follow into B"},
                             GUESSES = {"guesses", false, "where to seek each of them in B"},
                             RIGHT = {"right", false, "B's partner in a stereo pair"},
                             PAIRS = {"pairs", false, "the pairs to match, as in [[0, 1], [0, 2]]"},
                             LEFT_MAP = {"left_map", true, "a lookup map for the left eye"},
                             RIGHT_MAP = {"right_map", true, "a lookup map for the right eye"};

#define DOCUMENTS ".json, .npz or a picture"

const subcommand SUBCOMMANDS[] = {
    {"detect",
     CALL_FEATURES,
     {"image"},
     "photos",
     "find corners and descriptors",
     "  cornerd detect PHOTO [name=value...] [flags]\n"
     "  cornerd detect FOLDER|PHOTO... [name=value...] [flags]\n",
     DOCUMENTS,
     "the corners on the photo",
     {&CAMERA, &MASK, &DESCRIBED},
     "  cornerd detect photo.jpg detector=orb max_corners=2000\n"
     "  cornerd detect photo.jpg --camera lens.yaml -o corners.npz --draw corners.png\n"
     "  cornerd detect photos detector=sift format=npz -o features\n"},
    {"match",
     CALL_MATCH,
     {"a", "b"},
     "pairs",
     "match two photos or their stored features, and fit a model",
     "  cornerd match A B [name=value...] [flags]\n"
     "  cornerd match A FOLDER [name=value...] [flags]        A against each in the folder\n"
     "  cornerd match FOLDER FOLDER [name=value...] [flags]   each against its partner\n",
     DOCUMENTS,
     "the photos side by side, with their matches",
     {&CAMERA},
     "  cornerd match a.jpg b.jpg detector=sift\n"
     "  cornerd match a.jpg b.jpg model=homography -o matches.json --draw matches.jpg\n"},
    {"pairs",
     CALL_PAIRS,
     {"image"},
     "photos",
     "match many photos or their stored features against each other",
     "  cornerd pairs FOLDER|PHOTO... [name=value...] [flags]\n",
     ".json or .npz",
     NULL,
     {&CAMERA, &PAIRS},
     "  cornerd pairs photos model=fundamental -o pairs.json\n"
     "  cornerd pairs features neighbors=20 -o pairs.npz\n"},
    {"track",
     CALL_TRACK,
     {"a", "b"},
     "frames",
     "follow points from frame to frame",
     "  cornerd track A B [name=value...] [flags]             from one frame to the next\n"
     "  cornerd track FOLDER [name=value...] [flags]          through a sequence, with ids\n"
     "  cornerd track FOLDER FOLDER [name=value...] [flags]   likewise, with right frames\n",
     DOCUMENTS,
     "the tracks on the frame",
     {&CAMERA, &MASK, &FOLLOWED, &GUESSES, &RIGHT},
     "  cornerd track 0.png 1.png --draw flow.png\n"
     "  cornerd track frames max_corners=300 -o tracks.jsonl\n"},
#define RIG_USAGE(name)                                                                            \
    "  cornerd " name " LEFT RIGHT [name=value...] [flags]     two photos, or two folders\n"       \
    "  cornerd " name                                                                              \
    " BOTH [name=value...] [flags]           side by side, or a folder of such\n"
    {"stereo",
     CALL_STEREO,
     {"left", "right"},
     "pairs",
     "match a stereo pair's corners, and measure their depth",
     RIG_USAGE("stereo"),
     DOCUMENTS,
     "the rectified views, with matches from blue (far) to red",
     {&CAMERA, &MASK, &LEFT_MAP, &RIGHT_MAP},
     "  cornerd stereo left.jpg right.jpg --camera rig.yaml -o points.json\n"},
    {"disparity",
     CALL_DISPARITY,
     {"left", "right"},
     "pairs",
     "find a disparity or a depth at every pixel of a stereo pair",
     RIG_USAGE("disparity"),
     ".npy, a 16-bit .png, or a .ply cloud",
     "the result in colours, from blue (far) to red",
     {&CAMERA, &LEFT_MAP, &RIGHT_MAP},
     "  cornerd disparity left.jpg right.jpg -o disparity.npy --draw disparity.png\n"
     "  cornerd disparity left.jpg right.jpg --camera rig.yaml -o cloud.ply\n"
     "  cornerd disparity left right --camera rig.yaml output=depth format=png -o depth\n"},
    {0},
};

const subcommand *subcommand_named(const char *name)
{
    for (const subcommand *command = SUBCOMMANDS; command->name; command++)
        if (!strcmp(command->name, name)) return command;
    return NULL;
}

static bool is_spelled(span word, const char *name)
{
    if (word.size != strlen(name)) return false;
    for (size_t i = 0; i < word.size; i++)
        if ((word.data[i] == '-' ? '_' : word.data[i]) != (uint8_t)name[i]) return false;
    return true;
}

const attachment_kind *attachment_named(const subcommand *command, span name)
{
    for (const subcommand *one = SUBCOMMANDS; one->name; one++)
        for (int i = 0; (!command || one == command) && one->attachments[i]; i++)
            if (is_spelled(name, one->attachments[i]->name)) return one->attachments[i];
    return NULL;
}

static void write_row(FILE *out, const char *name, const char *operand, const char *help)
{
    (void)fprintf(out, "  %s %-*s %s\n", name, 19 - (int)strlen(name), operand, help);
}

static void write_flags(const subcommand *command, FILE *out)
{
    (void)fprintf(out, "\nFlags:\n  %-20s the result, as %s\n", "-o, --output FILE",
                  command->outputs);
    if (command->kind != CALL_PAIRS) {
        write_row(out, "-o, --output", "FOLDER", "a file for each input");
        if (command->kind != CALL_DISPARITY)
            write_row(out, "-o", "FILE.jsonl", "a line of JSON for each, as on standard output");
    }
    if (command->drawn) {
        (void)fprintf(out, "  %-20s %s\n", "--draw FILE", command->drawn);
        write_row(out, "--draw", "FOLDER", "such a picture for each input");
    }
    for (const attachment_kind *const *one = command->attachments; *one; one++)
        write_row(out, flag_on_command_line(&(flag){.name = (*one)->name}).text, "FILE",
                  (*one)->help);
    write_row(out, "-q, --quiet", "", "show no progress bar and no summary");
    write_row(out, "--backend", "NAME", "cpu or cuda; auto starts the GPU only for long work");
    write_row(out, "--threads", "N", "how many cores to use; by default all");
    write_row(out, "--host-memory", "SIZE", "budget of memory; cornerd --help has all limits");
}

static void write_values(const option_rule *rule, FILE *out)
{
    if (rule->expected)
        (void)fputs(rule->expected, out);
    else if (!option_choice(rule, 0))
        (void)fprintf(out, "%g to %g", rule->low, rule->high);
    for (int i = 0; !rule->expected && option_choice(rule, i); i++)
        (void)fprintf(out, "%s%s", i ? ", " : "", option_choice(rule, i));
}

static const char *default_of(const option_rule *rule, const detector_traits *detector)
{
    for (int i = 0; i < MAX_DETECTOR_OPTIONS && detector->defaults[i].name; i++)
        if (!strcmp(detector->defaults[i].name, rule->name)) return detector->defaults[i].value;
    /* Unlike a request, a command has no deadline of its own. */
    return rule->initial && rule->offset != offsetof(options, timeout_ms) ? rule->initial : "";
}

static void write_parameters(call_kind kind, FILE *out)
{
    options usual;
    (void)options_read(&usual, kind, "", &(option_text){0}, 0, &(problem){0});
    (void)fputs("\nParameters and their defaults:\n", out);
    for (const option_rule *rule = OPTION_RULES; rule->name; rule++) {
        if (!option_applies(rule, kind)) continue;
        (void)fprintf(out, "  %s=%-*s ", rule->name, 21 - (int)strlen(rule->name),
                      default_of(rule, detector_of(&usual)));
        if (rule->offset == offsetof(options, camera))
            (void)fputs("as --camera, or a name in the folder of --cameras", out);
        else
            write_values(rule, out);
        (void)fputc('\n', out);
    }
}

static void write_detector_defaults(call_kind kind, FILE *out)
{
    const char *title = "\nDefaults of each detector:\n";
    for (const detector_traits *one = DETECTORS; one < DETECTORS + DETECTOR_COUNT; one++) {
        const option_text choice = {span_of("detector"), span_of(one->name)};
        if (!one->defaults[0].name ||
            options_read(&(options){0}, kind, "", &choice, 1, &(problem){0}))
            continue;
        (void)fprintf(out, "%s  detector=%-13s", title, one->name);
        for (int i = 0; i < MAX_DETECTOR_OPTIONS && one->defaults[i].name; i++)
            (void)fprintf(out, " %s=%s", one->defaults[i].name, one->defaults[i].value);
        (void)fputc('\n', out);
        title = "";
    }
}

void subcommand_write_help(const subcommand *command, FILE *out)
{
    (void)fprintf(out, "cornerd %s: %s.\n\nUsage:\n%s\nExamples:\n%s", command->name,
                  command->summary, command->usage, command->examples);
    write_flags(command, out);
    write_parameters(command->kind, out);
    write_detector_defaults(command->kind, out);
    (void)fputs("\ndocs/command-line.md and docs/api.md say what each of these does.\n", out);
}
