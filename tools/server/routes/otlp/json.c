/* Walks the importer's tree of the JSON along the schema's descriptors, and writes each member as its field. */
#include "tools/server/routes/otlp/json.h"

#include "tools/import/formats/json/tree.h"
#include "tools/server/routes/prometheus/protobuf_writer.h"
#include "tools/text/number.h"

#include <ctype.h>
#include <math.h>
#include <otlp.pb-c.h>
#include <sys/param.h>

/* The tree's memory is counted after each piece of the body. */
#define PIECE_BYTES ((size_t)64 << 10)

/* A nested message's length is padded to this, so that it can be filled in afterwards. */
#define LENGTH_BYTES 5

struct packer {
    struct tree tree;
    struct memory_budget *budget;
    struct buffer *out;
    struct problem problem;
};

/* NULL for a scalar. */
static const ProtobufCMessageDescriptor *message_type_of(const ProtobufCFieldDescriptor *field)
{
    static const struct {
        const char *name;
        const ProtobufCMessageDescriptor *type;
    } packed[] = {{"attributes", &otlp__key_value__descriptor},   {"metrics", &otlp__metric__descriptor},
                  {"resource", &otlp__resource__descriptor},      {"scope", &otlp__scope__descriptor},
                  {"exemplars", &otlp__exemplar__descriptor},     {"array_value", &otlp__array__descriptor},
                  {"kvlist_value", &otlp__key_values__descriptor}};

    for (size_t i = 0; field->type == PROTOBUF_C_TYPE_BYTES && i < sizeof packed / sizeof *packed; i++)
        if (strcmp(field->name, packed[i].name) == 0)
            return packed[i].type;
    return field->type == PROTOBUF_C_TYPE_MESSAGE ? field->descriptor : NULL;
}

/* Keys should be in camel case. One that is spelled as in the schema is taken too, since its data would else be lost.
 */
static bool key_names(struct slice key, const char *name)
{
    size_t at = 0;

    for (; *name != '\0' && at < key.length; name++, at++) {
        bool is_capital = *name == '_' && key.bytes[at] != '_';
        name += is_capital;
        if (key.bytes[at] != (is_capital ? toupper((unsigned char)*name) : *name))
            return false;
    }
    return *name == '\0' && at == key.length;
}

static void varint_add(struct buffer *out, uint64_t number)
{
    char digits[VARINT_BYTES_MAX];

    buffer_add(out, digits, varint_put(digits, number));
}

static void key_add(struct buffer *out, const ProtobufCFieldDescriptor *field, ProtobufCWireType type)
{
    varint_add(out, (uint64_t)field->id << 3 | type);
}

/* Gives an integer's two's complement, if it is within the range of the field's type. */
static bool integer_read(struct slice text, ProtobufCType type, uint64_t *bits)
{
    bool is_signed =
        type != PROTOBUF_C_TYPE_UINT32 && type != PROTOBUF_C_TYPE_UINT64 && type != PROTOBUF_C_TYPE_FIXED64;
    bool is_short = type == PROTOBUF_C_TYPE_UINT32 || type == PROTOBUF_C_TYPE_SINT32 || type == PROTOBUF_C_TYPE_ENUM;
    uint64_t most = (is_short ? UINT32_MAX : UINT64_MAX) >> is_signed;
    struct number number = {0};

    /* JavaScript writes a time as a double, and the largest doubles with an exponent. */
    if (number_parse_exact(text, &number) != NUMBER_OK || number.nearest != trunc(number.nearest))
        return false;

    bool is_negative = number.nearest < 0, is_large = !integer_is_zero(number.large);
    if (!is_large && fabs(number.nearest) >= 0x1p63)
        return false;
    *bits = is_large ? number.large.low : (uint64_t)(int64_t)number.nearest;
    return is_negative ? is_signed && ~*bits <= most : *bits <= most;
}

/* Gives what a field of a fixed width or a varint holds. Any number may come as a string. */
static bool bits_read(const ProtobufCFieldDescriptor *field, enum node_type type, struct slice text, uint64_t *bits)
{
    const ProtobufCEnumDescriptor *choices = field->type == PROTOBUF_C_TYPE_ENUM ? field->descriptor : NULL;
    double value = 0;

    for (unsigned i = 0; choices && i < choices->n_values; i++) {
        *bits = (uint64_t)choices->values[i].value;
        if (slices_are_equal(text, slice_of(choices->values[i].name)))
            return true;
    }
    if (field->type == PROTOBUF_C_TYPE_BOOL) {
        *bits = slice_starts_with(text, "true");
        return type == NODE_BOOLEAN;
    }
    if (field->type != PROTOBUF_C_TYPE_DOUBLE)
        return integer_read(text, field->type, bits);

    bool is_number = number_parse(text, &value) == NUMBER_OK;
    memcpy(bits, &value, sizeof value);
    return is_number;
}

static bool scalar_pack(struct packer *packer, const ProtobufCFieldDescriptor *field, const struct node *node)
{
    const struct slice text = node_text(&packer->tree, node);
    struct buffer *out = packer->out;
    uint64_t bits = 0;

    if (field->type == PROTOBUF_C_TYPE_BYTES) {
        key_add(out, field, PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED);
        varint_add(out, text.length);
        buffer_add(out, text.bytes, text.length);
        return node->type == NODE_STRING;
    }
    if (!bits_read(field, node->type, text, &bits))
        return false;
    if (field->type == PROTOBUF_C_TYPE_DOUBLE || field->type == PROTOBUF_C_TYPE_FIXED64 ||
        field->type == PROTOBUF_C_TYPE_SFIXED64) {
        key_add(out, field, PROTOBUF_C_WIRE_TYPE_64BIT);
        buffer_add(out, &bits, sizeof bits);
    } else {
        key_add(out, field, PROTOBUF_C_WIRE_TYPE_VARINT);
        varint_add(out, field->type == PROTOBUF_C_TYPE_SINT32 ? (bits << 1) ^ -(bits >> 63) : bits);
    }
    return true;
}

static bool message_pack(struct packer *packer, const ProtobufCMessageDescriptor *type, struct node *object);

static bool refuse_member(struct packer *packer, const ProtobufCFieldDescriptor *field, const struct node *node)
{
    return PROBLEM(&packer->problem, false, "%s has a value of the wrong type or range: '%.*s%s'", field->name,
                   EXCERPT(node_is_scalar(node)        ? node_text(&packer->tree, node)
                           : node->type == NODE_OBJECT ? slice_of("{...}")
                                                       : slice_of("[...]")));
}

/* NOLINTNEXTLINE(misc-no-recursion): the tree limits the depth */
static bool value_pack(struct packer *packer, const ProtobufCFieldDescriptor *field, struct node *node)
{
    const ProtobufCMessageDescriptor *type = message_type_of(field);
    struct buffer *out = packer->out;

    if (!type)
        return scalar_pack(packer, field, node) || refuse_member(packer, field, node);
    if (node->type != NODE_OBJECT)
        return refuse_member(packer, field, node);
    key_add(out, field, PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED);
    buffer_add(out, (const char[LENGTH_BYTES]){0}, LENGTH_BYTES);

    size_t start = out->length;
    bool is_packed = message_pack(packer, type, node);
    for (size_t i = 0; !out->failed && i < LENGTH_BYTES; i++)
        out->bytes[start - LENGTH_BYTES + i] =
            (char)(((out->length - start) >> 7 * i & 0x7f) | (i + 1 < LENGTH_BYTES ? 0x80 : 0));
    return is_packed;
}

/* Unknown members are passed over, as the protocol demands. NOLINTNEXTLINE(misc-no-recursion): as above */
static bool message_pack(struct packer *packer, const ProtobufCMessageDescriptor *type, struct node *object)
{
    FOR_CHILDREN (member, object) {
        const ProtobufCFieldDescriptor *field = type->fields, *end = field + type->n_fields;

        while (field < end && !key_names(node_key(&packer->tree, member), field->name))
            field++;
        if (field == end || member->type == NODE_NULL)
            continue;
        if (field->label != PROTOBUF_C_LABEL_REPEATED) {
            if (!value_pack(packer, field, member))
                return false;
            continue;
        }
        if (member->type != NODE_ARRAY)
            return refuse_member(packer, field, member);
        FOR_CHILDREN (element, member)
            if (!value_pack(packer, field, element))
                return false;
    }
    return true;
}

static size_t tree_bytes(const struct tree *tree)
{
    return tree->nodes.length + tree->texts.length;
}

static import_status root_take(void *context, struct node *root, bool is_last)
{
    struct packer *packer = context;

    if (!is_last || root->type != NODE_OBJECT)
        return PROBLEM(&packer->problem, IMPORT_BAD_FILE, "it must be one object");

    /* No field is longer than its node. */
    if (!budget_take(packer->budget, tree_bytes(&packer->tree)))
        return IMPORT_FAILED;
    return message_pack(packer, &otlp__export__descriptor, root) ? IMPORT_OK : IMPORT_BAD_FILE;
}

static import_status array_keep(void *context, struct node *root, struct node *array)
{
    (void)context, (void)root, (void)array;
    return IMPORT_AGAIN;
}

bool otlp_json_pack(struct memory_budget *budget, struct buffer *out)
{
    struct packer packer = {.budget = budget, .out = out};
    import_status status = IMPORT_OK;
    size_t counted = 0;

    packer.tree = (struct tree){.context = &packer,
                                .value = root_take,
                                .large_array = array_keep,
                                .bytes_max = UINT32_MAX,
                                .problem = &packer.problem};
    for (struct slice rest = budget->http->body; status == IMPORT_OK && rest.length > 0;) {
        const struct slice piece = {rest.bytes, MIN(rest.length, PIECE_BYTES)};

        rest = slice_from(rest, piece.length);
        status = tree_parse(&packer.tree, piece, rest.length == 0);

        size_t bytes = MAX(tree_bytes(&packer.tree), counted);
        if (status == IMPORT_OK && !budget_take(budget, bytes - counted))
            status = IMPORT_FAILED;
        counted = bytes;
    }
    tree_free(&packer.tree);
    if (status == IMPORT_BAD_FILE)
        http_error(budget->http, HTTP_BAD_REQUEST, "the body is not OTLP's JSON: %s", packer.problem.text);
    else if (status != IMPORT_OK || out->failed)
        return budget_fail(budget);
    return status == IMPORT_OK;
}
