/* What the two kinds of repetition have in common: readings of a launch, and the account of what was left out. */
#pragma once

#include "run/profile/profile.h"

struct account {
    struct gpu_launch *launch;
    struct l2 *l2;
    const struct machine *machine;
    const struct profile *profile;
    bool is_last, is_rough;                          /* see enum sample_flag */
    double time_fs, error_fs, counts[COUNTER_COUNT]; /* of the rounds that were left out */
};

/* The launch's counters so far, with those of the rounds that were left out. */
struct reading {
    double time_fs, counts[COUNTER_COUNT];
    double passed_bytes; /* that have really gone through L2 */
};

void account_read(const struct account *account, uint64_t now_fs, struct reading *out);

/* The bytes for which L2 had to find room between two readings, or would have if it had started empty. */
double account_new_bytes(const struct account *account, const struct reading *from, const struct reading *to);
double account_written_bytes(const struct account *account, const struct reading *from, const struct reading *to);

/* The distinct bytes that L2 and L3 hold. */
double account_cache_bytes(const struct account *account);

/* Whether HBM had so little to do between two readings that the state of L2 hardly changes the rate. */
bool account_is_quiet(const struct account *account, const struct reading *from, const struct reading *to);

/* Whether L2 will go on as it did between two readings, for `times` as much again. It does not while it is filling. */
bool account_is_warm(const struct account *account, const struct reading *from, const struct reading *to, double times);

/* Whether L2 keeps most of the data, but not all. What it loses then depends on the order of every access. */
bool account_nearly_fits(const struct account *account, const struct reading *from, const struct reading *to);

/* The error, as a share, that is to be feared where SMs fall out of step later than a sample can show. */
double account_step_error(const struct account *account, const struct reading *from, const struct reading *to);
