/* --fast against the exact run. */
#include "tests/support.h"

#define READ "dram__bytes_read.sum"

static void assert_close(const json_t *fast, const json_t *exact, double known_read_miss)
{
    ck_assert(json_is_true(json_object_get(test_first_launch(fast), "sampled")) &&
              json_is_false(json_object_get(test_first_launch(exact), "sampled")));
    ck_assert_double_lt(test_number(fast, "error_estimate"), 0.08);
    assert_near(test_number(fast, "time_ns"), test_number(exact, "time_ns"),
                MIN(test_number(fast, "error_estimate"), 0.03));
    test_error_within("HBM bytes read with --fast", test_metric(fast, READ) / test_metric(exact, READ) - 1, 0.03,
                      known_read_miss);
    ck_assert(json_equal(json_object_get(test_first_launch(fast), "bound_by"),
                         json_object_get(test_first_launch(exact), "bound_by")));
    assert_near(test_metric(fast, "smsp__inst_executed.sum"), test_metric(exact, "smsp__inst_executed.sum"), 0.01);
}

START_TEST(waves_are_left_out_of_a_stream)
{
    json_t *fast = RUN("stream", "-p", "n=33554432", "--fast");
    assert_close(fast, RUN("stream", "-p", "n=33554432"), 0);
    ck_assert_double_lt(test_number(test_first_launch(fast), "simulated_blocks"), 32768 / 2.0);
}
END_TEST

/* Each is one wave, so all its blocks run. In the product, blocks that lag read again what was left out of those ahead.
 */
START_TEST(rounds_are_left_out_of_long_blocks)
{
    static const char *const runs[][3] = {{"matmul-tensor", "m=1536", "k=4096"},
                                          {"grad-norm", "n=200000000", "n=200000000"}};
    const char *const *run = runs[_i];
    assert_close(RUN(run[0], "-p", run[1], "-p", run[2], "--fast"), RUN(run[0], "-p", run[1], "-p", run[2]),
                 _i ? 0 : 0.113);
}
END_TEST

/* Its launches hand their data on in an L2 that is so large. */
START_TEST(later_launches_find_what_earlier_ones_left_in_l2)
{
#define LARGE_L2 "attention-naive", "-p", "seq=1024", "-p", "batch=1", "--set", "l2.size=640MiB"
    assert_near(test_metric(RUN(LARGE_L2, "--fast"), READ), test_metric(RUN(LARGE_L2), READ), 0.03);
}
END_TEST

/* The seventh tenth of the blocks do six times the work of the others. */
START_TEST(waves_of_another_kind_are_not_left_out)
{
#define STEP "tests/large/skewed.yaml", "-p", "turns=4", "-p", "reach=1", "-p", "blocks=60000", "--set", "sm.count=16"
    assert_close(RUN(STEP, "--fast"), RUN(STEP), 0);
}
END_TEST

START_TEST(sampled_lines_add_up)
{
    json_t *fast = RUN("matmul-tensor", "--fast", "--lines"), *line;
    double read = 0;
    size_t i;
    json_array_foreach (json_object_get(test_first_launch(fast), "lines"), i, line)
        read += test_number(json_object_get(line, "metrics"), READ);
    ck_assert_double_eq(read, test_metric(fast, READ));
    ck_assert_double_ge(read, 2.0 * 2048 * (8192 + 2048)); /* each operand at least once */
    ck_assert_double_eq(test_number(fast, "time_ns"), test_number(RUN("matmul-tensor", "--fast"), "time_ns"));
}
END_TEST

/* Each thread stores one word of a row; block `slow` then loops. */
static const char *rows_workload(int pitch, int lacking, int slow)
{
    test_file("rows.ptx",
              ".version 8.0\n.target sm_80\n.address_size 64\n"
              ".entry k(.param .u64 a, .param .u32 pitch, .param .u32 slow) {\n"
              ".reg .b32 %b, %t, %n; .reg .b64 %w, %a; .reg .pred %p;\n"
              "ld.param.u64 %a, [a]; ld.param.u32 %n, [pitch]; mov.u32 %b, %ctaid.x; mov.u32 %t, %tid.y;\n"
              "mad.lo.u32 %t, %b, 8, %t; mad.wide.u32 %a, %t, %n, %a; mov.u32 %t, %tid.x; mad.wide.u32 %a, %t, 4, %a;\n"
              "ld.param.u32 %n, [slow]; setp.eq.u32 %p, %b, %n; selp.u32 %n, 2000, 1, %p;\n"
              "again: st.global.u32 [%a], %n; bar.sync 0; sub.u32 %n, %n, 1; setp.ne.u32 %p, %n, 0; @%p bra "
              "again;\nret; }\n");
    return test_file(
        "rows.yaml",
        test_printf("source: rows.ptx\nbuffers: {a: {type: u8, count: (8 * 180000 - 1) * %d + 128 - %d}}\n"
                    "launches: [{kernel: k, grid: 180000, block: [32, 8], registers: 16, args: [a, %d, %d]}]\n",
                    pitch, lacking, pitch, slow));
}

START_TEST(a_fault_in_the_last_block_is_reported)
{
    assert_refused(STRATA("run", rows_workload(128, 1, -1), "--fast"), 1, "block (179999, 0, 0)");
}
END_TEST

START_TEST(one_long_block_is_not_left_out)
{
    const char *path = rows_workload(128, 0, _i ? 170000 : 90000);
    assert_near(test_number(RUN(path, "--fast"), "time_ns"), test_number(RUN(path), "time_ns"), 0.005);
}
END_TEST

/* Each block loops as often as its word of `turns` says. */
START_TEST(a_long_block_that_data_hides_stops_sampling)
{
    test_file("turns.ptx",
              ".version 8.0\n.target sm_80\n.address_size 64\n.entry k(.param .u64 turns) {\n"
              ".reg .b32 %n; .reg .b64 %a; .reg .pred %p;\n"
              "ld.param.u64 %a, [turns]; mov.u32 %n, %ctaid.x; mad.wide.u32 %a, %n, 4, %a; ld.global.u32 %n, [%a];\n"
              "again: bar.sync 0; sub.u32 %n, %n, 1; setp.ne.u32 %p, %n, 0; @%p bra again;\nret; }\n");
    const char *path = test_file(
        "turns.yaml", "source: turns.ptx\nparams: {long: 4}\n"
                      "buffers: {turns: {type: u32, count: 100000, init: {formula: \"i == 70011 ? long : 4\"}}}\n"
                      "launches: [{kernel: k, grid: 100000, block: 64, registers: 16, args: [turns]}]\n");
    ck_assert(json_is_true(json_object_get(RUN(path, "--fast"), "sampled")));
    ck_assert_double_eq(test_number(RUN(path, "-p", "long=20000", "--fast"), "time_ns"),
                        test_number(RUN(path, "-p", "long=20000"), "time_ns"));
}
END_TEST

START_TEST(a_band_of_slow_blocks_with_the_same_instructions_is_not_left_out)
{
    const char *kind = test_printf("kind=%d", _i);
    json_t *fast = RUN("tests/large/bands.yaml", "-p", kind, "--fast");
    ck_assert(json_is_true(json_object_get(fast, "sampled")));
    assert_near(test_number(fast, "time_ns"), test_number(RUN("tests/large/bands.yaml", "-p", kind), "time_ns"), 0.03);
}
END_TEST

START_TEST(what_left_out_blocks_write_reaches_hbm)
{
    json_t *fast = RUN(rows_workload(19 * 128, 0, -1), "--fast");
    ck_assert(json_is_true(json_object_get(fast, "sampled")));
    assert_near(test_metric(fast, "dram__bytes_write.sum"),
                test_metric(RUN(rows_workload(19 * 128, 0, -1)), "dram__bytes_write.sum"), 0.03);
}
END_TEST

START_TEST(blocks_that_wait_for_each_other_run_in_full)
{
    ck_assert(json_is_false(json_object_get(RUN("scan-lookback", "-p", "n=4194304", "--fast"), "sampled")));
}
END_TEST

void tests(TCase *all)
{
    tcase_add_test(all, waves_are_left_out_of_a_stream);
    tcase_add_loop_test(all, rounds_are_left_out_of_long_blocks, 0, 2);
    tcase_add_test(all, later_launches_find_what_earlier_ones_left_in_l2);
    tcase_add_test(all, waves_of_another_kind_are_not_left_out);
    tcase_add_test(all, sampled_lines_add_up);
    tcase_add_test(all, a_fault_in_the_last_block_is_reported);
    tcase_add_loop_test(all, one_long_block_is_not_left_out, 0, 2);
    tcase_add_test(all, a_long_block_that_data_hides_stops_sampling);
    tcase_add_loop_test(all, a_band_of_slow_blocks_with_the_same_instructions_is_not_left_out, 0, 3);
    tcase_add_test(all, what_left_out_blocks_write_reaches_hbm);
    tcase_add_test(all, blocks_that_wait_for_each_other_run_in_full);
}
