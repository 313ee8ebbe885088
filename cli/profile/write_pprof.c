/* The field numbers are those of profile.proto in Google's pprof. */
#include "base/clock.h"
#include "profile/writers.h"

#define ZLIB_CONST
#include <zlib.h>

enum {
    PROFILE_SAMPLE_TYPE = 1,
    PROFILE_SAMPLE,
    PROFILE_MAPPING,
    PROFILE_LOCATION,
    PROFILE_FUNCTION,
    PROFILE_STRING,
    PROFILE_DURATION = 10,
    PROFILE_COMMENT = 13,
    PROFILE_DEFAULT_SAMPLE_TYPE,

    VALUE_TYPE_NAME = 1,
    VALUE_TYPE_UNIT,

    SAMPLE_LOCATIONS = 1,
    SAMPLE_VALUES,
    SAMPLE_LABEL,

    LABEL_KEY = 1,
    LABEL_TEXT,

    MAPPING_ID = 1,
    MAPPING_START,
    MAPPING_LIMIT,
    MAPPING_FILE = 5,
    MAPPING_HAS_FUNCTIONS = 7,

    LOCATION_ID = 1,
    LOCATION_MAPPING,
    LOCATION_ADDRESS,
    LOCATION_LINE,

    LINE_FUNCTION = 1,
    LINE_NUMBER,

    FUNCTION_ID = 1,
    FUNCTION_NAME,
    FUNCTION_FILE = 4,

    WIRE_BYTES = 2,
    GZIP_WINDOW = 15 + 16,
    IMAGE_SPAN_BITS = 48
};

struct encoder {
    const struct profile *profile;
    struct arena arena;
    struct buffer whole, message, inner; /* a profile, one of its fields, and one of that one's */
    struct map strings, functions;
};

static void add_varint(struct buffer *out, uint64_t number)
{
    char bytes[10];
    size_t length = 0;
    for (; number >= 0x80; number >>= 7)
        bytes[length++] = (char)(number | 0x80);
    bytes[length++] = (char)number;
    buffer_add_text(out, (struct text){bytes, length});
}

static void add_number(struct buffer *out, unsigned field, uint64_t number)
{
    add_varint(out, field << 3);
    add_varint(out, number);
}

static void add_bytes(struct buffer *out, unsigned field, struct text bytes)
{
    add_varint(out, field << 3 | WIRE_BYTES);
    add_varint(out, bytes.length);
    buffer_add_text(out, bytes);
}

/* Leaves `nested` empty. */
static void move_into(struct buffer *out, unsigned field, struct buffer *nested)
{
    add_bytes(out, field, (struct text){nested->bytes, nested->length});
    nested->length = 0;
}

static uint64_t string_index(struct encoder *encoder, const char *string)
{
    struct map_entry *entry = map_add(&encoder->strings, &encoder->arena, string, strlen(string));
    if (entry->index == NO_INDEX) {
        entry->index = encoder->strings.count - 1;
        add_bytes(&encoder->whole, PROFILE_STRING, text_of(string));
    }
    return entry->index;
}

static void add_sample_type(struct encoder *encoder, const char *name, const char *unit)
{
    add_number(&encoder->message, VALUE_TYPE_NAME, string_index(encoder, name));
    add_number(&encoder->message, VALUE_TYPE_UNIT, string_index(encoder, unit));
    move_into(&encoder->whole, PROFILE_SAMPLE_TYPE, &encoder->message);
}

static void add_sample_types(struct encoder *encoder)
{
    const struct sampler *sampler = &encoder->profile->sampler;
    add_sample_type(encoder, "samples", "count");
    VECTOR_EACH (sampled, &sampler->events)
        add_sample_type(encoder, sampled->event->name,
                        event_is_clock(sampled->event) ? "nanoseconds" : "count");
    add_number(&encoder->whole, PROFILE_DEFAULT_SAMPLE_TYPE,
               string_index(encoder, sampler->events.items[0].event->name));
}

/* The process's name, last in a stack, becomes a label. */
static void add_sample(struct encoder *encoder, const struct stack *stack)
{
    const struct profile *profile = encoder->profile;
    for (size_t depth = 0; depth + 1 < stack->depth; depth++)
        add_varint(&encoder->inner, stack->locations[depth] + 1);
    move_into(&encoder->message, SAMPLE_LOCATIONS, &encoder->inner);
    add_varint(&encoder->inner, stack->amount.samples);
    for (size_t event = 0; event < profile->sampler.events.count; event++)
        add_varint(&encoder->inner, event == stack->event ? stack->amount.weight : 0);
    move_into(&encoder->message, SAMPLE_VALUES, &encoder->inner);
    const struct location *root =
        &profile->stacks.locations.items[stack->locations[stack->depth - 1]];
    add_number(&encoder->inner, LABEL_KEY, string_index(encoder, "process"));
    add_number(&encoder->inner, LABEL_TEXT, string_index(encoder, root->image->name));
    move_into(&encoder->message, SAMPLE_LABEL, &encoder->inner);
    move_into(&encoder->whole, PROFILE_SAMPLE, &encoder->message);
}

static bool is_file(const struct image *image)
{
    return image->kind == IMAGE_PROGRAM || image->kind == IMAGE_LIBRARY;
}

/* Processes map one file at many addresses, so each file is given a range of its own. */
static uint64_t start_of(const struct image *image)
{
    return is_file(image) ? (uint64_t)image->index << IMAGE_SPAN_BITS : 0;
}

static void add_mapping(struct encoder *encoder, const struct image *image)
{
    add_number(&encoder->message, MAPPING_ID, image->index + 1);
    add_number(&encoder->message, MAPPING_START, start_of(image));
    add_number(&encoder->message, MAPPING_LIMIT,
               is_file(image) ? start_of(image) + (UINT64_C(1) << IMAGE_SPAN_BITS) : UINT64_MAX);
    add_number(&encoder->message, MAPPING_FILE, string_index(encoder, image->path));
    add_number(&encoder->message, MAPPING_HAS_FUNCTIONS, true);
    move_into(&encoder->whole, PROFILE_MAPPING, &encoder->message);
}

/* A function of pprof's has one file, where inlining gives ours several. */
static uint64_t function_id(struct encoder *encoder, const struct location *location)
{
    uint64_t key[] = {location->function,
                      string_index(encoder, location->file ? location->file : "")};
    struct map_entry *entry = map_add(&encoder->functions, &encoder->arena, key, sizeof key);
    if (entry->index == NO_INDEX) {
        const char *name = encoder->profile->functions.all.items[location->function].name;
        entry->index = encoder->functions.count;
        add_number(&encoder->message, FUNCTION_ID, entry->index);
        add_number(&encoder->message, FUNCTION_NAME, string_index(encoder, name));
        add_number(&encoder->message, FUNCTION_FILE, key[1]);
        move_into(&encoder->whole, PROFILE_FUNCTION, &encoder->message);
    }
    return entry->index;
}

static void add_location(struct encoder *encoder, size_t index)
{
    const struct location *location = &encoder->profile->stacks.locations.items[index];
    if (location->image->kind == IMAGE_PROCESS)
        return;
    add_number(&encoder->inner, LINE_FUNCTION, function_id(encoder, location));
    add_number(&encoder->inner, LINE_NUMBER, (uint64_t)location->line);
    add_number(&encoder->message, LOCATION_ID, index + 1);
    add_number(&encoder->message, LOCATION_MAPPING, location->image->index + 1);
    add_number(&encoder->message, LOCATION_ADDRESS, start_of(location->image) + location->offset);
    move_into(&encoder->message, LOCATION_LINE, &encoder->inner);
    move_into(&encoder->whole, PROFILE_LOCATION, &encoder->message);
}

static void add_compressed(struct buffer *out, const struct buffer *plain)
{
    z_stream stream = {.next_in = (const Bytef *)plain->bytes, .avail_in = (uInt)plain->length};
    if (deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, GZIP_WINDOW, MAX_MEM_LEVEL,
                     Z_DEFAULT_STRATEGY) != Z_OK)
        arena_exhausted();
    stream.avail_out = (uInt)deflateBound(&stream, plain->length);
    stream.next_out = (Bytef *)buffer_extend(out, stream.avail_out);
    deflate(&stream, Z_FINISH);
    out->length -= stream.avail_out;
    deflateEnd(&stream);
}

void profile_write_pprof(const struct profile *profile, struct output *output)
{
    struct encoder encoder = {.profile = profile};
    encoder.whole.arena = encoder.message.arena = encoder.inner.arena = &encoder.arena;
    string_index(&encoder, "");
    add_sample_types(&encoder);
    VECTOR_EACH (stack, &profile->stacks.all)
        add_sample(&encoder, stack);
    /* pprof takes the first mapping for the program. */
    for (enum image_kind kind = IMAGE_PROGRAM; kind <= IMAGE_GAP; kind++)
        VECTOR_EACH (image, &profile->stacks.images.all)
            if ((*image)->kind == kind && kind != IMAGE_PROCESS)
                add_mapping(&encoder, *image);
    for (size_t i = 0; i < profile->stacks.locations.count; i++)
        add_location(&encoder, i);
    add_number(&encoder.whole, PROFILE_DURATION,
               (uint64_t)(profile->seconds * (double)NANOSECONDS_PER_SECOND));
    VECTOR_EACH (note, &profile->result.notes)
        add_number(&encoder.whole, PROFILE_COMMENT, string_index(&encoder, *note));
    add_compressed(&output->pending, &encoder.whole);
    arena_free(&encoder.arena);
}
