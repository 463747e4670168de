/* Mends what OpenCV's reader allows in YAML and JSON, and the libraries do not: `%YAML:1.0`,
 * `key:value`, and comments in C's style or in any encoding. Lines keep their numbers. */
#include "calibration/readers.h"

#include <ctype.h>
#include <limits.h>
#include <stdlib.h>

static const char NO_BREAK_SPACE[] = "\xC2\xA0"; /* comes with text copied from a web page */

typedef struct mender {
    const char *at, *line;
    char *out, *out_line;
    int depth;           /* of brackets and braces */
    uint64_t braces;     /* a bit for each of those, the innermost lowest */
    int owner_column;    /* of the last key or dash; text that is indented further goes on */
    bool has_begun;      /* there was more than comments */
    bool is_json;        /* it began with a brace */
    bool awaits_key;     /* a key may stand here */
    bool is_within_text; /* the last value was text without quotes */
} mender;

static bool starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

static bool is_gap(const char *text)
{
    return strchr(" \t\n", *text) || starts_with(text, NO_BREAK_SPACE);
}

static void copy(mender *self, size_t length)
{
    self->out = mempcpy(self->out, self->at, length);
    self->at += length;
}

static void copy_letter(mender *self)
{
    const bool is_no_break = starts_with(self->at, NO_BREAK_SPACE);
    *self->out++ = is_no_break ? ' ' : *self->at;
    self->at += 1 + is_no_break;
}

static void end_line(mender *self)
{
    while (self->out > self->out_line && isblank((uint8_t)self->out[-1]))
        self->out--;
    copy(self, 1);
    self->line = self->at;
    self->out_line = self->out;
    self->awaits_key |= !self->depth;
}

static bool starts_c_comment(const char *text)
{
    return text[0] == '/' && (text[1] == '/' || text[1] == '*');
}

/* Directives count as comments, since none matters here. */
static bool skip_comment(mender *self)
{
    const char *at = self->at;
    const bool starts_line = self->awaits_key && !self->depth;
    /* A file of ROS 2 parameters begins with a key that looks like a comment. */
    const bool is_c_comment = starts_c_comment(at) && !starts_with(at + 1, "**:") &&
                              (self->is_json || !self->has_begun || (starts_line && at[1] == '/'));
    if (is_c_comment && at[1] == '*') {
        for (self->at += 2; *self->at && !starts_with(self->at, "*/"); self->at++)
            if (*self->at == '\n') *self->out++ = '\n';
        self->at += *self->at ? 2 : 0;
        *self->out++ = ' ';
    } else if (is_c_comment || *at == '#' || (*at == '%' && at == self->line)) {
        self->at = strchrnul(at, '\n');
    }
    return self->at != at;
}

/* The text keeps its characters. OpenCV writes an apostrophe as \', which only it reads. */
static void copy_quoted(mender *self)
{
    const char quote = *self->at;
    for (copy(self, 1); *self->at && *self->at != quote; copy(self, 1)) {
        if (quote != '"' || *self->at != '\\' || !self->at[1]) continue;
        if (self->at[1] == '\'')
            self->at++;
        else
            copy(self, 1);
    }
    if (*self->at) copy(self, 1);
}

/* What follows | or >. */
static void copy_block(mender *self)
{
    copy(self, strcspn(self->at, "#\n"));
    skip_comment(self);
    while (*self->at) {
        const int indent = (int)strspn(self->at + 1, " ");
        if (indent <= self->owner_column && self->at[1 + indent] != '\n') break;
        copy(self, 1 + strcspn(self->at + 1, "\n"));
    }
}

/* Where YAML ends the unquoted text that begins here. */
static const char *plain_end(const mender *self)
{
    const char *at = self->at + 1;
    for (; *at && *at != '\n'; at++) {
        if (*at == ':' ? is_gap(at + 1) : is_gap(at) && at[*at == '\xC2' ? 2 : 1] == '#') break;
        if (self->depth && strchr(",[]{}", *at)) break;
        if (self->is_json && starts_c_comment(at) && at[-1] != ':') break;
    }
    return at;
}

/* The colon of `key:value`, which YAML would take for one word, or NULL. */
static const char *tight_colon(const char *at, const char *end)
{
    if (!isalpha((uint8_t)*at) && *at != '_') return NULL;
    while (isalnum((uint8_t)*at) || *at == '_' || *at == '.' || *at == '-')
        at++;
    at += strspn(at, " ");
    if (at >= end || *at != ':' || starts_with(at, "://")) return NULL;
    return *end != ':' || strchr("[{\"'", at[1]) ? at : NULL;
}

static void copy_plain(mender *self, bool may_be_key)
{
    const char *end = plain_end(self);
    const char *colon = may_be_key ? tight_colon(self->at, end) : NULL;
    self->is_within_text = !colon && *end != ':';
    while (self->at < (colon ? colon + 1 : end))
        copy_letter(self);
    if (colon) *self->out++ = ' ';
}

static void copy_bracket(mender *self)
{
    const char mark = *self->at;
    if (mark == '[' || mark == '{') {
        self->depth++;
        self->braces = self->braces << 1 | (mark == '{');
    } else if (mark != ',') {
        self->depth--;
        self->braces >>= 1;
    }
    self->awaits_key = (mark == '{' || mark == ',') && (self->braces & 1);
    copy(self, 1);
}

/* A tag, an anchor or the start of a document. */
static void copy_marker(mender *self)
{
    while (!is_gap(self->at) && !(self->depth && strchr(",]}", *self->at)))
        copy(self, 1);
}

static void copy_token(mender *self)
{
    const char mark = *self->at;
    const int column = (int)(self->at - self->line);
    const bool awaits_key = self->awaits_key;
    const bool goes_on = self->is_within_text && !self->depth && column > self->owner_column;
    self->is_json |= !self->has_begun && mark == '{';
    self->has_begun = true;
    self->awaits_key = self->is_within_text = false;
    if (goes_on) {
        copy_plain(self, false);
    } else if (mark == '"' || mark == '\'') {
        if (awaits_key) self->owner_column = column;
        copy_quoted(self);
    } else if (strchr(self->depth ? "[]{}," : "[{", mark)) {
        copy_bracket(self);
    } else if (mark == ':' || (mark == '-' && is_gap(self->at + 1))) {
        self->awaits_key = mark == '-';
        if (mark == '-') self->owner_column = column;
        copy(self, 1);
    } else if (mark == '!' || mark == '&' || (!column && starts_with(self->at, "---"))) {
        copy_marker(self);
    } else if (!self->depth && (mark == '|' || mark == '>')) {
        copy_block(self);
    } else {
        copy_plain(self, awaits_key);
        if (awaits_key && !self->is_within_text) self->owner_column = column;
    }
}

char *calibration_mend(const char *text)
{
    /* At worst, each `a:` gains a space. */
    char *mended = malloc(2 * strlen(text) + 1);
    if (!mended) return NULL;
    mender self = {text, text, mended, mended, .owner_column = INT_MAX, .awaits_key = true};
    while (*self.at) {
        if (*self.at == '\n')
            end_line(&self);
        else if (is_gap(self.at))
            copy_letter(&self);
        else if (!skip_comment(&self))
            copy_token(&self);
    }
    *self.out = '\0';
    return mended;
}
