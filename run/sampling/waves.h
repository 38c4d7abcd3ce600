/* Leaves out whole waves of blocks. A wave is as many as the card holds at once. */
#pragma once

#include "run/sampling/account.h"
#include "run/sampling/survey.h"

enum { LATEST_STRETCHES = 8 };

/* Some waves in a row that were simulated. */
struct stretch {
    uint64_t first, count;
    struct reading from, to;
};

/* The time for a unit of work, and the work that it was measured on. */
struct rate {
    double fs, error_fs, work;
};

struct waves {
    struct account *account;
    struct survey survey;
    double starts_fs; /* the sum of the present wave's starts so far */
    bool is_open;     /* a stretch has begun */
    struct stretch open, latest[LATEST_STRETCHES];
    unsigned steady;       /* stretches since waves were last left out, of which `latest` has the last */
    struct rate before;    /* those */
    double just_left;      /* their work */
    struct wave_kind kind; /* and their kind */
    struct effort left;    /* all that was left out */
    double time_fs, error_fs, counts[COUNTER_COUNT]; /* of that; the first two lack `just_left` */
};

/* Leaves `account` NULL if the launch has too few. Free it with survey_free. */
void waves_start(struct waves *waves, struct account *account);

/* Call it before each block starts. Returns how many blocks to leave out first. */
uint64_t waves_skip(struct waves *waves, uint64_t now_fs, struct diag *diag);

/* What the waves that were left out take. */
struct rate waves_charge(const struct waves *waves);

/* All waves' work against that of the simulated ones, in instructions or in lines. */
double waves_scale(const struct waves *waves, bool by_lines);
