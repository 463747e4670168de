/* Mends what OpenCV's reader allows in YAML and JSON, and the libraries do not: `%YAML:1.0`,
 * `key:value`, and comments in C's style or in any encoding. Lines keep their numbers. */
#include "calibration/readers.h"
#include "core/text.h"

#include <ctype.h>
#include <limits.h>
#include <stdlib.h>

typedef struct mender {
    const char *at, *line;
    char *out, *out_line;
    size_t values;       /* keys, scalars and brackets so far */
    int depth;           /* of brackets and braces */
    uint64_t braces;     /* a bit for each of those, the innermost lowest */
    int owner_column;    /* of the last key or dash; text that is indented further goes on */
    bool has_begun;      /* there was more than comments */
    bool is_json;        /* it began with a brace and a quoted key */
    bool awaits_key;     /* a key may stand here */
    bool is_within_text; /* the last value was text without quotes */
} mender;

static bool starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

/* Those come with text that is copied from a web page. */
static bool is_no_break_space(const char *text)
{
    return text[0] == '\xC2' && text[1] == '\xA0';
}

static bool is_gap(const char *text)
{
    return !*text || is_blank((uint8_t)*text) || is_no_break_space(text);
}

static bool is_bracket(char mark)
{
    return mark == ',' || mark == '[' || mark == ']' || mark == '{' || mark == '}';
}

static void copy(mender *self, size_t length)
{
    self->out = mempcpy(self->out, self->at, length);
    self->at += length;
}

static void copy_letter(mender *self)
{
    const bool is_no_break = is_no_break_space(self->at);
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

/* Whether the line is a key whose value goes on below, as when only `//old_matrix:` is marked. YAML
 * ignores that key with its whole value. */
static bool opens_value(const mender *self)
{
    const size_t length = strcspn(self->at, "\n");
    const char *end = self->at + length;
    const char *value = memchr(self->at, ':', length);
    if (!value || !*end || !is_gap(++value)) return false;
    value += strspn(value, " \t");
    const bool is_unclosed = *value == '[' && !memchr(value, ']', (size_t)(end - value));
    if (!is_unclosed && !strchr("\n!|>#", *value)) return false;
    const ptrdiff_t indent = (ptrdiff_t)strspn(end + 1, " ");
    const char *below = end + 1 + indent;
    if (starts_c_comment(below)) return false;
    return indent > self->at - self->line || starts_with(below, "- ");
}

/* Directives count as comments, since none matters here. */
static bool skip_comment(mender *self)
{
    const char *at = self->at;
    const bool starts_line = self->awaits_key && !self->depth;
    /* A file of ROS 2 parameters begins with a key that looks like a comment. */
    const bool is_c_comment =
        starts_c_comment(at) && !starts_with(at + 1, "**:") &&
        (self->is_json || ((!self->has_begun || (starts_line && at[1] == '/')) &&
                           (at[1] == '*' || !opens_value(self))));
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

static bool is_escape(const char *backslash)
{
    const char letter = backslash[1];
    const int digits = 2 * (letter == 'x') + 4 * (letter == 'u') + 8 * (letter == 'U');
    for (int i = 0; i < digits; i++)
        if (!isxdigit((uint8_t)backslash[2 + i])) return false;
    return digits || strchr("0abtnvfreNLP_ /\"\\\t\n", letter);
}

/* The text keeps its characters, and so two things that only OpenCV reads are respelled: the \'
 * that it writes for an apostrophe, and a backslash that begins no escape, as in a Windows path. */
static void copy_quoted(mender *self)
{
    const char quote = *self->at;
    for (copy(self, 1); *self->at && *self->at != quote; copy(self, 1)) {
        if (quote != '"' || *self->at != '\\' || !self->at[1]) continue;
        if (self->at[1] == '\'')
            self->at++;
        else if (is_escape(self->at))
            copy(self, 1);
        else
            *self->out++ = '\\';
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
        if (self->depth && is_bracket(*at)) break;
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

static void copy_plain(mender *self, bool awaits_key)
{
    /* An item of a list, such as `- host:port`, is left as it is. */
    const bool may_be_key =
        awaits_key && (self->depth || !memchr(self->line, '-', (size_t)(self->at - self->line)));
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
    while (!is_gap(self->at) && !(self->depth && is_bracket(*self->at)))
        copy(self, 1);
}

/* The mark before a list's item, a key or a value. */
static bool is_indicator(const mender *self)
{
    const char mark = *self->at;
    if (mark == ':' && self->depth) return true;
    return (mark == ':' || mark == '-' || mark == '?') && is_gap(self->at + 1);
}

/* Whether unquoted text goes on from the line above. */
static bool goes_on(const mender *self, int column)
{
    if (!self->is_within_text) return false;
    return self->depth ? !is_bracket(*self->at) && *self->at != ':' : column > self->owner_column;
}

static void copy_token(mender *self)
{
    const char mark = *self->at;
    const int column = (int)(self->at - self->line);
    const bool awaits_key = self->awaits_key;
    const bool is_continued = goes_on(self, column);
    if (!self->has_begun && mark == '{')
        self->is_json = strchr("\"/#", self->at[1 + strspn(self->at + 1, " \t\n")]);
    self->values += !is_continued && !strchr(",:-?!&", mark);
    self->has_begun = true;
    self->awaits_key = self->is_within_text = false;
    if (is_continued) {
        copy_plain(self, false);
    } else if (mark == '"' || mark == '\'') {
        if (awaits_key) self->owner_column = column;
        copy_quoted(self);
    } else if (mark == '[' || mark == '{' || (self->depth && is_bracket(mark))) {
        copy_bracket(self);
    } else if (is_indicator(self)) {
        self->awaits_key = awaits_key && !self->depth;
        if (awaits_key) self->owner_column = column;
        copy(self, 1);
    } else if (mark == '!' || mark == '&' || (!column && starts_with(self->at, "---"))) {
        copy_marker(self);
    } else if (mark == '|' || mark == '>') {
        copy_block(self);
    } else {
        copy_plain(self, awaits_key);
        if (awaits_key && !self->is_within_text) self->owner_column = column;
    }
}

char *calibration_mend(const char *text, size_t *values)
{
    /* At worst, every other letter gains a space or a backslash. */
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
    *values = self.values;
    return mended;
}
