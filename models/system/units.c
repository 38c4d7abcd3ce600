#include "models/system/units.h"

#include <math.h>

struct units {
    struct packet_filter filter;
    const struct machine *machine;
    struct l2 *l2;
    struct port *ports; /* the units of one channel act as one */
    VEC(struct registration *) registered;
    uint32_t line_bytes;
    double owed_instructions;
};

void units_destroy(struct units *units)
{
    if (!units)
        return;
    VEC_FREE(units->registered);
    free(units->ports);
    free(units);
}

double units_rate(const struct machine *m)
{
    return m->dram_channels * m->channel_units * m->unit_clock;
}

static uint32_t first_line(const struct units *units, struct span span)
{
    return (uint32_t)(span.address / units->line_bytes);
}

static bool holds(const struct units *units, struct span span, uint32_t line)
{
    return (uint64_t)(line - first_line(units, span)) * units->line_bytes < span.bytes;
}

/* Returns when the controllers have taken the last write. */
static uint64_t settle(struct registration *r, struct span span, unsigned how, uint64_t now_fs)
{
    uint32_t first = first_line(r->units, span), lines = (uint32_t)ceil_div(span.bytes, r->units->line_bytes);
    return now_fs + (lines ? l2_flush_range(r->units->l2, first, first + lines - 1, how, now_fs, r->row) : 0);
}

/* The units see neither what is dirty in L2 nor what hits there. So their inputs are written back, and what they will
 * make is forgotten. */
static void begin(struct gpu_agent *agent, struct l2 *l2)
{
    struct registration *r = (struct registration *)agent;
    r->units->l2 = l2;
    settle(r, r->filters[ON_WRITE].span, L2_WRITE_BACK, agent->next_fs);
    for (struct filter *filter = r->filters; filter < r->filters + TRIGGERS; filter++)
        for (struct unit_stream *s = filter->streams; s < filter->streams + filter->stream_count; s++)
            settle(r, s->span, s->writes ? L2_INVALIDATE : L2_WRITE_BACK, agent->next_fs);
    settle(r, r->filters[ON_READ].span, L2_INVALIDATE, agent->next_fs);
    VEC_PUSH(r->units->registered, r);
    l2->backing.filter = &r->units->filter;
    agent->next_fs = NEVER;
}

void units_register(struct units *units, struct registration *r, const struct filter filters[TRIGGERS],
                    uint64_t start_fs, uint64_t *row)
{
    *r = (struct registration){{start_fs, begin}, units, {filters[ON_READ], filters[ON_WRITE]}, row, 0};
}

uint64_t units_release(struct registration *r, uint64_t end_fs)
{
    struct units *units = r->units;
    const struct filter *filter = &r->filters[ON_WRITE];
    bool is_stale = false;
    for (const struct unit_stream *s = filter->streams; s < filter->streams + filter->stream_count; s++)
        is_stale |= s->writes && span_overlaps(s->span, filter->span);
    end_fs = settle(r, filter->span, L2_WRITE_BACK | (is_stale ? L2_INVALIDATE : 0), end_fs);
    for (size_t i = 0; i < units->registered.count; i++)
        if (units->registered.at[i] == r)
            units->registered.at[i] = units->registered.at[--units->registered.count];
    units->l2->backing.filter = units->registered.count ? &units->filter : NULL;
    return MAX(end_fs, r->done_fs);
}

static struct registration *find(const struct units *units, enum trigger trigger, uint32_t line)
{
    VEC_EACH (r, units->registered)
        if (holds(units, (*r)->filters[trigger].span, line))
            return *r;
    return NULL;
}

static bool watches(const struct packet_filter *filter, uint32_t line)
{
    return find((const struct units *)filter, ON_WRITE, line);
}

/* Moves a stream's share for one packet, which is `share` of its filter's span and lies at `place`, from 0 to 1.
 * A packet that is read again has its inputs read again, but its results are stored once. Returns the longest wait. */
static uint64_t follow(struct units *units, struct unit_stream *s, double place, double share, uint64_t now_fs,
                       uint64_t *row)
{
    struct dram *dram = &units->l2->backing.dram;
    uint64_t lines = ceil_div(s->span.bytes, units->line_bytes), longest_fs = 0;
    uint32_t line = first_line(units, s->span) + (uint32_t)rint(place * (double)lines);
    s->owed_lines += s->dropped ? 0 : share * (double)lines;
    while (s->owed_lines > 0.5 && !(s->writes && s->moved_lines == lines)) {
        uint64_t wait_fs = (s->writes ? dram_write : dram_read)(dram, line++, units->line_bytes, now_fs, row);
        longest_fs = MAX(longest_fs, wait_fs);
        row[s->writes ? DRAM_WRITE_BYTES : DRAM_READ_BYTES] += units->line_bytes;
        s->owed_lines--;
        s->moved_lines++;
    }
    return longest_fs;
}

static struct port *port_of(const struct units *units, uint32_t line)
{
    const struct dram *dram = &units->l2->backing.dram;
    uint32_t round;
    return &units->ports[spread(dram->channel_count, line >> dram->stripe_shift, &round)];
}

static bool take(struct packet_filter *self, bool writes, uint32_t line, unsigned bytes, uint64_t now_fs, uint64_t *row,
                 uint64_t *time_fs)
{
    struct units *units = (struct units *)self;
    enum trigger trigger = writes ? ON_WRITE : ON_READ;
    struct registration *r = find(units, trigger, line);
    if (!r)
        return false;
    const struct machine *m = units->machine;
    struct dram *dram = &units->l2->backing.dram;
    struct filter *filter = &r->filters[trigger];
    double size = (double)filter->span.bytes, share = bytes / size, instructions = share * filter->instructions;
    double place = (double)(line - first_line(units, filter->span)) * units->line_bytes / size;
    uint64_t service_fs = fs_from_seconds(instructions / (m->channel_units * m->unit_clock)), wait_fs = 0;
    uint64_t done_fs = port_reserve(port_of(units, line), now_fs, service_fs) + service_fs;
    units->owed_instructions += instructions;
    row[UNIT_INSTRUCTIONS] += (uint64_t)units->owed_instructions;
    units->owed_instructions -= floor(units->owed_instructions);
    if (trigger == ON_WRITE && !filter->dropped) {
        wait_fs = dram_write(dram, line, bytes, now_fs, row);
        row[DRAM_WRITE_BYTES] += bytes;
    }
    for (struct unit_stream *s = filter->streams; s < filter->streams + filter->stream_count; s++) {
        uint64_t stream_fs = follow(units, s, place, share, now_fs, row);
        wait_fs = MAX(wait_fs, stream_fs);
    }
    uint64_t work_fs = MAX(done_fs - now_fs, wait_fs + service_fs);
    uint64_t queue_fs = (uint64_t)((double)service_fs * m->unit_queue * m->unit_width * m->channel_units / bytes);
    r->done_fs = MAX(r->done_fs, now_fs + work_fs);
    /* A write is taken as soon as there is room for it in the unit's queue. */
    *time_fs = trigger == ON_READ ? work_fs + dram->latency_fs : MAX(wait_fs, work_fs - MIN(work_fs, queue_fs));
    return true;
}

struct units *units_create(const struct machine *m)
{
    struct units *units = NEW(struct units);
    *units = (struct units){{watches, take},
                            m,
                            .ports = xcalloc((size_t)m->dram_channels, sizeof *units->ports),
                            .line_bytes = (uint32_t)m->line_size};
    return units;
}
