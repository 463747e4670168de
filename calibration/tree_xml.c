/* OpenCV's XML, through expat. An element is a key, and those named _ are the items of a list. */
#include "calibration/tree.h"

#include "calibration/readers.h"
#include "core/text.h"

#include <expat.h>
#include <limits.h>

typedef struct xml_reader {
    tree *out;
    XML_Parser parser;
    char *text; /* since the last tag */
    size_t length, capacity;
} xml_reader;

static void stop_on_failure(const xml_reader *reader)
{
    if (reader->out->why->code) XML_StopParser(reader->parser, XML_FALSE);
}

static void XMLCALL open_element(void *context, const char *name, const char **attributes)
{
    (void)attributes;
    xml_reader *reader = context;
    tree *out = reader->out;
    out->line = (int)XML_GetCurrentLineNumber(reader->parser);
    reader->length = 0;
    if (!out->depth && strcasecmp(name, "opencv_storage") != 0) {
        problem_set(out->why, STATUS_BAD_REQUEST,
                    "%s is XML of <%.40s>, and only OpenCV's <opencv_storage> is read", out->file,
                    name);
    }
    if (strcmp(name, "_") == 0) out->open[out->depth].node->kind = NODE_LIST;
    tree_add(out, NODE_MAPPING, name, "");
    stop_on_failure(reader);
}

static void XMLCALL take_text(void *context, const char *text, int length)
{
    xml_reader *reader = context;
    const size_t taken = min_size((size_t)length, reader->capacity - reader->length);
    memcpy(reader->text + reader->length, text, taken);
    reader->length += taken;
}

static void XMLCALL close_element(void *context, const char *name)
{
    (void)name;
    xml_reader *reader = context;
    tree_node *node = tree_close(reader->out);
    if (node && !node->first_child) {
        span text = text_trimmed((span){(const uint8_t *)reader->text, reader->length});
        /* OpenCV quotes a string that has spaces or could be taken for a number. */
        if (text.size > 1 && text.data[0] == '"' && text.data[text.size - 1] == '"')
            text = (span){text.data + 1, text.size - 2};
        node->kind = NODE_TEXT;
        node->text = tree_copy(reader->out, text);
    }
    stop_on_failure(reader);
}

/* Without a document type there are no entities, so nothing expands and nothing is fetched. */
static void XMLCALL refuse_doctype(void *context, const char *name, const char *system_id,
                                   const char *public_id, int has_subset)
{
    (void)name, (void)system_id, (void)public_id, (void)has_subset;
    const xml_reader *reader = context;
    problem_set(reader->out->why, STATUS_BAD_REQUEST,
                "%s has a DOCTYPE, whose entities are not expanded; remove it", reader->out->file);
    stop_on_failure(reader);
}

void tree_read_xml(tree *self, const char *text, bool is_decoded)
{
    const size_t size = min_size(strlen(text), INT_MAX);
    /* A letter of Latin-1 takes two bytes as UTF-8. */
    xml_reader reader = {.out = self, .text = tree_allocate(self, 2 * size), .capacity = 2 * size};
    if (!reader.text) return;
    reader.parser = XML_ParserCreate(is_decoded ? "UTF-8" : NULL);
    if (!reader.parser) {
        calibration_lacks_memory(self->why);
        return;
    }
    XML_SetUserData(reader.parser, &reader);
    XML_SetElementHandler(reader.parser, open_element, close_element);
    XML_SetCharacterDataHandler(reader.parser, take_text);
    XML_SetStartDoctypeDeclHandler(reader.parser, refuse_doctype);
    if (XML_Parse(reader.parser, text, (int)size, XML_TRUE) != XML_STATUS_OK && !self->why->code) {
        const enum XML_Error error = XML_GetErrorCode(reader.parser);
        if (error == XML_ERROR_NO_MEMORY)
            calibration_lacks_memory(self->why);
        else
            problem_set(self->why, STATUS_BAD_REQUEST, "%s is not valid XML: line %lu: %s",
                        self->file, (unsigned long)XML_GetCurrentLineNumber(reader.parser),
                        XML_ErrorString(error));
    }
    XML_ParserFree(reader.parser);
}
