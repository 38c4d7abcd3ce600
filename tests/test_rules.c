/* The counting rules, against what an H100 counted on the probes in validate/hardware. */
#include <math.h>

#include "tests/support.h"
#include "validate/table/table.h"

static struct table card;

/* Counts that repeat exactly on the card. */
static const char *const exact[] = {"l1tex__t_requests_pipe_lsu_mem_global_op_ld.sum",
                                    "l1tex__t_sectors_pipe_lsu_mem_global_op_ld.sum",
                                    "l1tex__t_requests_pipe_lsu_mem_global_op_st.sum",
                                    "l1tex__t_sectors_pipe_lsu_mem_global_op_st.sum",
                                    "l1tex__t_sectors_pipe_lsu_mem_global_op_atom.sum",
                                    "l1tex__t_sectors_pipe_lsu_mem_global_op_red.sum",
                                    "l1tex__t_sectors_pipe_lsu_mem_local_op_ld.sum",
                                    "l1tex__t_sectors_pipe_lsu_mem_local_op_st.sum",
                                    "launch__registers_per_thread"};

/* The card's wavefronts also pick up stalls that addresses do not explain: 4.6% in rule_shared_merged. */
static const char *const noisy[] = {"l1tex__data_pipe_lsu_wavefronts_mem_shared_op_ld.sum",
                                    "l1tex__data_pipe_lsu_wavefronts_mem_shared_op_st.sum",
                                    "l1tex__data_pipe_lsu_wavefronts_mem_shared_op_atom.sum"};

static const struct {
    const char *name;
    double error;
} misses[] = {{"local_counts", -0.27}, {"scan_lookback", -0.37}};

static void compare(const json_t *result, size_t row, const char *metric, double share)
{
    double measured = NAN, counted = test_metric(result, metric);
    table_number(&card, row, metric, &measured);
    ck_assert_msg(fabs(counted - measured) <= share * measured, "%s: %s is %.0f, but %.0f on the card",
                  table_text(&card, row, "workload"), metric, counted, measured);
}

START_TEST(each_case_takes_as_long_and_each_probe_counts_as_the_card_does)
{
    const char *name = table_text(&card, (size_t)_i, "workload");
    bool is_probe = text_starts_with(name, "rule_");
    json_t *result = is_probe ? RUN(test_printf("validate/hardware/%s.yaml", name), "-m", "h100")
                              : RUN(test_printf("validate/hardware/%s.yaml", name), "-m", "h100", "--fast");
    double card_ns = NAN, known_miss = 0;
    table_number(&card, (size_t)_i, "gpu__time_duration.sum", &card_ns);
    for (size_t i = 0; i < COUNT(misses); i++)
        known_miss = strcmp(name, misses[i].name) ? known_miss : misses[i].error;
    if (!is_probe)
        test_error_within(test_printf("the time of %s", name), test_number(result, "time_ns") / card_ns - 1, 0.2,
                          known_miss);
    for (size_t i = 0; is_probe && i < COUNT(exact); i++)
        compare(result, (size_t)_i, exact[i], 0);
    for (size_t i = 0; is_probe && i < COUNT(noisy); i++)
        compare(result, (size_t)_i, noisy[i], 0.05);
}
END_TEST

void tests(TCase *all)
{
    table_read(&card, "validate/hardware/h100.csv", &(struct diag){0});
    tcase_add_loop_test(all, each_case_takes_as_long_and_each_probe_counts_as_the_card_does, 0,
                        (int)MAX(card.rows.count, 1));
}
