/* Tags as sets of labels, in the one spelling that the library reads as such: {dc="a",host="b"}. */
#ifndef TOOLS_TEXT_LABEL_SET_H
#define TOOLS_TEXT_LABEL_SET_H

#include "tools/text/buffer.h"

/* The one label of a tag that is no label set. */
#define PLAIN_LABEL "tag"

struct label {
    struct slice name, value; /* with no escapes */
};

/* Sorts the labels and adds their tag, without those whose value is empty. A lone PLAIN_LABEL makes a plain tag.
 * Returns NULL, or a label whose name is empty or comes twice; the tag is then not to be used. */
const struct label *label_set_write(struct buffer *out, struct label *labels, size_t count);

#endif
