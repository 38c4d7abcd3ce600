/* Windows of memory that L2 is to keep, or to let go first. */
#include "app/cudart/launch.h"

enum { ATTRIBUTE_SYNCHRONIZATION = 3, ATTRIBUTE_SYNC_DOMAIN_MAP = 9, ATTRIBUTE_SYNC_DOMAIN = 10, MOST_BYTES = 1 << 27 };

static enum status set_attribute(struct stream *stream, int attribute, const void *value)
{
    const struct access_window *window = value;
    if (!value)
        return INVALID_VALUE;
    if (attribute == ATTRIBUTE_PRIORITY)
        stream->priority = *(const int *)value;
    else if (attribute == ATTRIBUTE_WINDOW && window->bytes <= MOST_BYTES && window->hit_ratio >= 0 &&
             window->hit_ratio <= 1 && window->hit <= ACCESS_PERSISTING && window->miss <= ACCESS_STREAMING)
        stream->window = *window;
    else if (attribute != ATTRIBUTE_SYNCHRONIZATION && attribute != ATTRIBUTE_SYNC_DOMAIN_MAP &&
             attribute != ATTRIBUTE_SYNC_DOMAIN)
        return INVALID_VALUE;
    return SUCCESS;
}

static enum status get_attribute(const struct stream *stream, int attribute, void *value)
{
    return attribute == ATTRIBUTE_WINDOW     ? GIVE((struct access_window *)value, stream->window)
           : attribute == ATTRIBUTE_PRIORITY ? GIVE((int *)value, stream->priority)
                                             : INVALID_VALUE;
}

static enum status copy_attributes(struct stream *to, const struct stream *from)
{
    if (!from)
        return INVALID_HANDLE;
    to->window = from->window;
    to->priority = from->priority;
    return SUCCESS;
}

static enum status release_persisting(void)
{
    jobs_end_loop(runtime.session);
    l2_release_persisting(gpu_memory(runtime.session->gpu));
    return SUCCESS;
}

STREAM_CALL(cudaStreamSetAttribute, (struct stream * stream, int attribute, const void *value),
            set_attribute(stream_find(stream), attribute, value))
STREAM_CALL(cudaStreamGetAttribute, (struct stream * stream, int attribute, void *value),
            get_attribute(stream_find(stream), attribute, value))
STREAM_CALL(cudaStreamCopyAttributes, (struct stream * stream, struct stream *from),
            copy_attributes(stream_find(stream), stream_find(from)))
CALL(cudaCtxResetPersistingL2Cache, (void), queue_wait_for_all() ? runtime.sticky : release_persisting())
