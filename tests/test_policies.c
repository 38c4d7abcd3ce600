/* Every row of models/policies/policies.h is tried here without being named. */
#include "models/policies/policies.h"
#include "tests/ptx_kernel.h"

static const struct {
    const char *key, *words;
} kinds[] = {
    {"l1.replacement", POLICY_WORDS(REPLACEMENTS)},       {"l2.replacement", POLICY_WORDS(REPLACEMENTS)},
    {"sm.warp_scheduler", POLICY_WORDS(WARP_SCHEDULERS)}, {"launch.block_scheduler", POLICY_WORDS(BLOCK_SCHEDULERS)},
    {"l1.prefetcher", POLICY_WORDS(PREFETCHERS)},         {"l2.prefetcher", POLICY_WORDS(PREFETCHERS)},
};

START_TEST(a_policy_changes_no_result_and_no_access)
{
    static const char *const workloads[] = {"attention-flash", "histogram-shared", "transpose-naive"};
    const char *sectors = "l1tex__t_sectors_pipe_lsu_mem_global_op_ld.sum";
    for (size_t i = 0; i < COUNT(workloads); i++) {
        double expected = test_metric(RUN(workloads[i], "--small"), sectors);
        for (int row = 0; text_word_index(kinds[_i].words, show_word(kinds[_i].words, row).text) == row; row++) {
            const char *change = test_printf("%s=%s", kinds[_i].key, show_word(kinds[_i].words, row).text);
            json_t *result = RUN(workloads[i], "--small", "--check", "--set", change, "--set", "sm.count=2", "--set",
                                 "l2.size=80KiB");
            ck_assert_double_eq(test_metric(result, sectors), expected);
        }
    }
}
END_TEST

START_TEST(gto_stays_with_a_warp_and_then_takes_the_oldest)
{
    const uint64_t start_fs[] = {30, 10, 20};
    uint64_t state[WARP_SCHEDULER_WORDS] = {0};
    const unsigned ready[] = {0x5, 0x7, 0x3, 0x5}, picked[] = {2, 2, 1, 2};
    for (size_t i = 0; i < COUNT(ready); i++)
        ck_assert_uint_eq(warp_scheduler_gto.pick(&(struct warp_choice){ready[i], start_fs, state}), picked[i]);
}
END_TEST

START_TEST(lrr_goes_round_the_ready_warps)
{
    static const uint64_t ready[] = {0x13, 0x13, 0x03, 0x11, 0x10}, picked[] = {0, 1, 0, 4, 4};
    uint64_t state[WARP_SCHEDULER_WORDS] = {0};
    for (size_t i = 0; i < COUNT(ready); i++)
        ck_assert_uint_eq(warp_scheduler_lrr.pick(&(struct warp_choice){ready[i], NULL, state}), picked[i]);
}
END_TEST

/* Eight warps of one scheduler each issue a long run of independent arithmetic, which keeps it busy. Served in turn
 * they all end together; by default and under GTO the oldest end early, so fewer are resident on average. */
START_TEST(the_warp_scheduler_decides_who_issues)
{
    const char *work = "";
    for (int i = 0; i < 8; i++)
        work = test_printf("%sfma.rn.f32 r%d, r%d, r%d, r%d; ", work, i + 2, i + 2, i + 2, i + 2);
    const char *path = ptx_workload((struct ptx_kernel){
        .body = test_printf("mov.u32 r1, 0;  again: %s%s .pragma \"nounroll\"; add.u32 r1, r1, 1; "
                            "setp.lt.u32 p1, r1, 200; @p1 bra again; st.shared.v4.u32 [s], {r2, r3, r4, r5}; "
                            "st.shared.v4.u32 [s+16], {r6, r7, r8, r9};",
                            work, work),
        .launch = "grid: 1, block: 256"});
    const char *occupancy = "sm__warps_active.avg.pct_of_peak_sustained_active";
    json_t *fair = RUN(path, "-m", "h100", "--set", "sm.schedulers=1", "--set", "sm.warp_scheduler=lrr"),
           *greedy = RUN(path, "-m", "h100", "--set", "sm.schedulers=1", "--set",
                         _i ? "sm.warp_scheduler=gto" : "sm.warp_scheduler=default");
    ck_assert_double_lt(test_metric(greedy, occupancy), 0.8 * test_metric(fair, occupancy));
    assert_near(test_number(greedy, "time_ns"), test_number(fair, "time_ns"), 0.15);
}
END_TEST

void tests(TCase *all)
{
    tcase_add_loop_test(all, a_policy_changes_no_result_and_no_access, 0, COUNT(kinds));
    tcase_add_test(all, gto_stays_with_a_warp_and_then_takes_the_oldest);
    tcase_add_loop_test(all, the_warp_scheduler_decides_who_issues, 0, 2);
    tcase_add_test(all, lrr_goes_round_the_ready_warps);
}
