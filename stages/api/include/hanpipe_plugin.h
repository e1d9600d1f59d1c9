/* The interface of a hanpipe plugin: a shared library that exports hanpipe_plugin_entry.
 * Text is lent for one call and copied by the receiver, so each side frees only its own memory. */
#ifndef HANPIPE_PLUGIN_H
#define HANPIPE_PLUGIN_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define HANPIPE_ABI_VERSION 1

/* What apply returns. */
enum {
    HANPIPE_UNCHANGED = 0, /* the text stays */
    HANPIPE_CHANGED = 1,   /* the sink holds the new text */
    HANPIPE_REJECT = 2,    /* the sink holds the reason to reject the record */
    HANPIPE_FAIL = 3       /* the sink holds the reason to fail the input */
};

/* UTF-8, with no closing NUL. */
typedef struct {
    const char *bytes;
    size_t length;
} hanpipe_text;

/* A buffer of the host's. Append to it with sink.write(sink.buffer, text). */
typedef struct {
    void *buffer;
    void (*write)(void *buffer, hanpipe_text text);
} hanpipe_sink;

/* The record's counts for the report, which a stage may add to. */
typedef struct {
    uint64_t invalid_bytes, unmappable, entities, destroyed, malformed, rejected;
    /* If not zero, U+10FF00-10FFFF stand for bytes that did not decode: pass them on. */
    uint64_t has_raw_bytes;
} hanpipe_context;

/* All functions but apply may be NULL. */
typedef struct {
    uint32_t abi_version;
    /* Makes a stage from its options, a JSON object. On failure, returns NULL and writes why. */
    void *(*create)(hanpipe_text options, hanpipe_text output_encoding, hanpipe_text folder, hanpipe_sink error);
    void (*destroy)(void *stage);
    /* Processes one line, field or JSON string. Several threads call it at once. */
    int32_t (*apply)(const void *stage, hanpipe_text text, hanpipe_sink out, hanpipe_context *context);
    /* Zero if the character always comes out the same way, whatever is around it. NULL: never so. */
    int32_t (*triggers)(const void *stage, uint32_t code_point);
    /* Writes, one after another, the characters of the pairs that are a trigger only together. */
    void (*trigger_pairs)(const void *stage, hanpipe_sink out);
} hanpipe_plugin;

const hanpipe_plugin *hanpipe_plugin_entry(void);

#ifdef __cplusplus
}
#endif

#endif
