#include "run/sampling/sample.h"

#include "run/sampling/loops.h"
#include "run/sampling/waves.h"

#define CHANCE 0.02 /* by which the simulated part may change, once what comes before it has */

struct sample {
    struct gpu_sampler sampler;
    struct account account;
    struct waves waves;
    struct loops loops;
};

static uint64_t skip(struct gpu_sampler *sampler, uint64_t now_fs, struct diag *diag)
{
    struct sample *s = (struct sample *)sampler;
    return s->waves.account ? waves_skip(&s->waves, now_fs, diag) : 0;
}

static void look(struct gpu_sampler *sampler, uint64_t now_fs)
{
    sampler->look_fs = loops_look(&((struct sample *)sampler)->loops, now_fs);
}

/* A block that has effects can be run only once, so it cannot be looked at first. */
struct sample *sample_create(struct gpu_launch *launch, struct l2 *l2, const struct machine *machine,
                             const struct profile *profile, unsigned flags)
{
    const struct op_source *source = launch->source;
    if (!source->independent || op_product(source->launch.cluster) > 1 ||
        (source->has_effects && !(flags & SAMPLE_IS_ROUGH)))
        return NULL;
    struct sample *s = NEW(struct sample);
    s->sampler = (struct gpu_sampler){skip, look, source->start_patterns ? 0 : NEVER};
    s->account = (struct account){launch,
                                  l2,
                                  machine,
                                  profile,
                                  .is_last = flags & (SAMPLE_IS_LAST | SAMPLE_IS_ROUGH),
                                  .is_rough = flags & SAMPLE_IS_ROUGH};
    s->loops.account = &s->account;
    waves_start(&s->waves, &s->account);
    launch->sampler = &s->sampler;
    return s;
}

void sample_destroy(struct sample *s)
{
    if (!s)
        return;
    survey_free(&s->waves.survey);
    loops_free(&s->loops);
    free(s);
}

bool sample_extrapolate(const struct sample *s, const uint64_t *counters, struct extrapolation *out)
{
    const struct account *account = &s->account;
    double simulated_fs = (double)(account->launch->end_fs - account->launch->start_fs);
    struct rate waves = waves_charge(&s->waves);
    double by_instructions = waves_scale(&s->waves, false), by_lines = waves_scale(&s->waves, true);
    *out = (struct extrapolation){(uint64_t)(account->time_fs + waves.fs),
                                  (account->error_fs * by_instructions + waves.error_fs + CHANCE * simulated_fs) /
                                      FS_PER_NS,
                                  {0}};
    for (int i = 0; i < COUNTER_COUNT; i++) {
        double with_rounds = (double)counters[i] + account->counts[i];
        out->factors[i] =
            (counter_follows_caches(i) ? with_rounds + s->waves.counts[i]
                                       : with_rounds * (counter_follows_lines(i) ? by_lines : by_instructions)) /
            (double)MAX(counters[i], 1);
    }
    return out->time_fs;
}
