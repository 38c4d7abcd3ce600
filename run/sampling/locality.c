#include "run/sampling/locality.h"

#include "sim/map.h"

void locality_enter(struct sightings *seen, struct wave_locality *waves, uint64_t wave)
{
    if (wave == seen->wave)
        return;
    for (unsigned i = 0; i < WRITE_BINS; i++)
        __atomic_fetch_add(&waves[seen->wave].writes[i], seen->writes[i], __ATOMIC_RELAXED);
    memset(seen->writes, 0, sizeof seen->writes);
    seen->wave = wave;
}

/* A line is fresh if more than a cache of others have come since the end of the last wave that used it. Each thread's
 * waves are in order. */
void locality_conclude(struct sightings *seen, size_t threads, struct wave_locality *waves, uint64_t wave_count,
                       double cache_lines)
{
    struct map last_uses = {0}; /* 1 more than the wave */
    uint64_t *fresh_before = xcalloc(wave_count + 1, sizeof *fresh_before);
    size_t taken[TEAM_MAX] = {0};
    for (size_t i = 0; i < threads; i++)
        locality_enter(&seen[i], waves, wave_count);
    for (uint64_t wave = 0; wave < wave_count; wave++) {
        for (size_t i = 0; i < threads; i++)
            for (; taken[i] < seen[i].samples.count && seen[i].samples.at[taken[i]] >> 32 == wave; taken[i]++) {
                uint32_t line = (uint32_t)seen[i].samples.at[taken[i]];
                uint64_t *after = map_at(&last_uses, &line, sizeof line);
                waves[wave].fresh +=
                    !*after || (*after <= wave &&
                                (double)(fresh_before[wave] - fresh_before[*after]) * LINES_A_SAMPLE > cache_lines);
                *after = wave + 1;
            }
        fresh_before[wave + 1] = fresh_before[wave] + waves[wave].fresh;
        for (unsigned i = 0; i < WRITE_BINS; i++)
            waves[wave].hottest = MAX(waves[wave].hottest, waves[wave].writes[i]);
    }
    for (size_t i = 0; i < threads; i++)
        VEC_FREE(seen[i].samples);
    map_free(&last_uses);
    free(fresh_before);
}
