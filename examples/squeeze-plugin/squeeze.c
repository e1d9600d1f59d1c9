/* Turns each run of spaces into one. */
#include "hanpipe_plugin.h"

static int32_t apply(const void *stage, hanpipe_text text, hanpipe_sink out, hanpipe_context *context) {
    (void)stage, (void)context;
    size_t start = 0;
    for (size_t at = 1; at < text.length; at++) {
        if (text.bytes[at] == ' ' && text.bytes[at - 1] == ' ') {
            out.write(out.buffer, (hanpipe_text){text.bytes + start, at - start});
            start = at + 1;
        }
    }
    if (start == 0) return HANPIPE_UNCHANGED;
    out.write(out.buffer, (hanpipe_text){text.bytes + start, text.length - start});
    return HANPIPE_CHANGED;
}

/* No character is a trigger alone, only two spaces together. Other lines never reach apply. */
static int32_t triggers(const void *stage, uint32_t code_point) {
    (void)stage, (void)code_point;
    return 0;
}

static void trigger_pairs(const void *stage, hanpipe_sink out) {
    (void)stage;
    out.write(out.buffer, (hanpipe_text){"  ", 2});
}

const hanpipe_plugin *hanpipe_plugin_entry(void) {
    static const hanpipe_plugin plugin = {
        .abi_version = HANPIPE_ABI_VERSION, .apply = apply, .triggers = triggers, .trigger_pairs = trigger_pairs};
    return &plugin;
}
