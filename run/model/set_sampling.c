#include "run/model/set_sampling.h"

#include <math.h>

#define FAIR_SAMPLE 0.1 /* how far its size may be from the expected */
enum { SAMPLED_LINES = 200000, LEAST_PRIME = 19, MOST_TRIES = 3, FEWEST_SETS = 32, PHASES = 32, REQUEST_GAP_NS = 10 };

/* The sample is the lines that are multiples of a prime, so the touches that a shift brings into it are a list. */
struct sampled_sets {
    const struct work_profile *work_profile;
    struct l2 l2;
    uint32_t prime, line_shift, sm_count;
    struct chains {
        uint32_t *first, *next; /* 1 more than a touch; first: by shift and remainder */
        uint32_t moving;
    } * chains; /* for each trail */
    VEC(struct request) phases[PHASES];
    VEC(struct l2_ticket) tickets;
    uint64_t now_fs, *row;
    double moving, sampled; /* touches whose lines move from block to block, and those of them that were taken */
};

static uint32_t prime_below(double most)
{
    for (uint32_t number = (uint32_t)most; number > 2; number--) {
        uint32_t factor = 2;
        while (factor * factor <= number && number % factor)
            factor++;
        if (factor * factor > number)
            return number;
    }
    return 1;
}

static struct chains chain_touches(const struct trail *trail, uint32_t prime)
{
    struct chains chains = {xcalloc((size_t)OP_MAX_SHIFTS * prime, sizeof(uint32_t)),
                            xcalloc(trail->touches.count, sizeof(uint32_t)), 0};
    for (uint32_t i = (uint32_t)trail->touches.count; i--;) {
        uint32_t *first = &chains.first[trail->touches.at[i].shift * prime + trail->touches.at[i].line.line % prime];
        chains.next[i] = *first;
        *first = i + 1;
        chains.moving += trail->touches.at[i].shift != 0;
    }
    return chains;
}

static void sift_block(struct sampled_sets *s, uint64_t block, uint16_t sm)
{
    const struct work_profile *o = s->work_profile;
    struct op_shifts shifts;
    int number = o->source->match_block(o->source, block, &shifts);
    s->moving += number >= 0 ? s->chains[number].moving : 0;
    for (unsigned shift = 0; number >= 0 && shift < shifts.count; shift++) {
        const struct chains *chains = &s->chains[number];
        int64_t lines = shifts.bytes[shift] >> s->line_shift, prime = s->prime;
        for (uint32_t i = chains->first[shift * prime + (prime - lines % prime) % prime]; i; i = chains->next[i - 1]) {
            struct touch touch = o->trails.at[number]->touches.at[i - 1];
            uint32_t granules = touch.line.granules;
            s->sampled += shift != 0;
            VEC_PUSH(s->phases[(uint64_t)touch.work_before * (PHASES - 1) / o->longest],
                     (struct request){0, s->row, (uint32_t)((touch.line.line + lines) / prime + 1),
                                      touch.kind == REQUEST_READ ? pieces_widen(s->l2.sectors, granules) : granules,
                                      .sm = sm, .kind = touch.kind});
        }
    }
}

static void serve_wave(struct sampled_sets *s)
{
    for (unsigned phase = 0; phase < PHASES; s->phases[phase++].count = 0) {
        s->tickets.count = 0;
        VEC_EACH (request, s->phases[phase]) {
            request->time_fs = s->now_fs += (uint64_t)REQUEST_GAP_NS * FS_PER_NS;
            VEC_PUSH(s->tickets, (struct l2_ticket){request, request->line, .reads = request->kind == REQUEST_READ});
        }
        s->l2.serve(&s->l2, s->tickets.at, s->tickets.count);
    }
}

/* False if the sample is unfair, as when the prime divides a stride. */
static bool sift(const struct work_profile *o, struct machine m, uint32_t prime, const uint64_t *picks, uint64_t count,
                 uint64_t wave, uint64_t *row)
{
    struct sampled_sets s = {o,
                             .prime = prime,
                             .line_shift = highest_bit((uint64_t)m.line_size),
                             .sm_count = (uint32_t)m.sm_count,
                             .chains = xcalloc(o->trails.count, sizeof *s.chains),
                             .row = memset(row, 0, COUNTER_COUNT * sizeof *row)};
    m.l2_size /= prime;
    m.coalescer_reads = 1;
    for (size_t i = 0; i < o->trails.count; i++)
        s.chains[i] = chain_touches(o->trails.at[i], prime);
    for (uint64_t i = 0, created = l2_create(&s.l2, &m); created && i < count; i++) {
        sift_block(&s, picks ? picks[i] : i, (uint16_t)(i % s.sm_count));
        if ((i + 1) % wave == 0 || i + 1 == count)
            serve_wave(&s);
    }
    for (int i = 0; i < COUNTER_COUNT; i++)
        row[i] *= prime;
    for (size_t i = 0; i < o->trails.count; i++) {
        free(s.chains[i].first);
        free(s.chains[i].next);
    }
    for (unsigned phase = 0; phase < PHASES; phase++)
        VEC_FREE(s.phases[phase]);
    VEC_FREE(s.tickets);
    free(s.chains);
    l2_destroy(&s.l2);
    return fabs(s.sampled * prime - s.moving) <= FAIR_SAMPLE * s.moving;
}

void set_sampled_traffic(const struct work_profile *o, const struct machine *m, const uint64_t *picks, uint64_t count,
                         uint64_t wave, uint64_t row[COUNTER_COUNT])
{
    double sets = m->l2_size / m->line_size / m->l2_ways / m->l2_partitions,
           lines = o->lines * (double)count / (double)o->blocks;
    uint32_t prime = prime_below(MIN(MAX(lines / SAMPLED_LINES, LEAST_PRIME), sets / FEWEST_SETS));
    for (int tries = 1; !sift(o, *m, prime, picks, count, wave, row) && tries < MOST_TRIES; tries++)
        prime = prime_below(prime - 1);
}
