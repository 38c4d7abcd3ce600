/* An option or a change that can have no effect is an error. A machine file with such a key opens. */
#include "models/machine.h"
#include "tests/support.h"

#define TRACE "tests/samples/trace-text-1.strace"
#define RESULT "tests/samples/gpu-result-1.json"

static const struct {
    const char *words[10], *message;
} cases[] = {
    {{"run", "stream", "--set", "l3.latency=1ns"}, "l3.latency can have no effect on a100: there is no L3"},
    {{"run", "stream", "--set", "tier.bandwidth=1GB/s"}, "give it one with tier.size"},
    {{"run", "stream", "--set", "near_data.offload=always"}, "there are no near-data units"},
    {{"run", "stream", "--set", "expander.units=2"}, "add some with expander.count"},
    {{"run", "stream", "--set", "shared.size=1MiB"}, "is above l1.size"},
    {{"run", "stream", "--set", "dram.ideal=true", "--set", "dram.latency=1ns"}, "dram.ideal is true"},
    {{"run", "stream", "--set", "tma.latency=1"}, "need sm.arch 90"},
    {{"run", "train-step", "--small", "-p", "gpus=1", "--set", "link.latency=1ns"}, "runs on one GPU"},
    {{"run", "examples/lessons/traced-sum.yaml", "--small"}, "the workload has no `small:`"},
    {{"run", "tpu-matmul", "-m", "tpu-v5e", "--cold"}, "a TPU has no caches"},
    {{"run", "tpu-matmul", "-m", "tpu-v5e", "--check"}, "shapes and no values"},
    {{"run", "stream", "--html", "/dev/null", "--html", "/dev/zero"}, "--html is given twice"},
    {{"run", "stream", "--", "4096"}, "one word too many"},
    {{"sweep", "stream", "--vary", "l3.latency=1ns,2ns"}, "there is no L3"},
    {{"sweep", "stream", "--vary", "n=1,2", "--set", "tier.latency=1ns"}, "there is no second memory"},
    {{"sweep", "stream", "--vary", "link.latency=1ns,2ns"}, "runs on one GPU"},
    {{"sweep", "stream", "--vary", "n=1,2", "-p", "n=3"}, "since n is varied"},
    {{"sweep", "stream", "--vary", "n=1,2", "--relative"}, "without a plot"},
    {{"compare", "stream", "a100", "h100", "--set", "l3.ways=2"}, "there is no L3"},
    {{"compare", "stream", "a100", "h100", "--advise"}, "add --html"},
    {{"compare", RESULT, RESULT, "--cold"}, "where nothing is run"},
    {{"compare", RESULT, RESULT, "-m", "h100"}, "nothing would run on h100"},
    {{"record", "stream", "-o", "/dev/null", "--fast"}, "give it when you replay"},
    {{"dump", TRACE, "--cold"}, "nothing is run"},
    {{"validate", "--png"}, "without --plots"},
    {{"validate", "--fast"}, "published curves"},
    {{"measure", "stream", "--time-only", "--metrics", "x"}, "take no counters"},
    {{"list", "workloads", "-m", "h100"}, "strata list settings"},
};

START_TEST(what_cannot_act_is_refused)
{
    assert_refused(test_command(cases[_i].words), 2, cases[_i].message);
}
END_TEST

START_TEST(a_parameter_that_nothing_uses_is_refused)
{
    const char *path = test_file(
        "tile.yaml", "source: generated/transpose.ptx\nparams: {n: 32, tile: 32}\n"
                     "buffers: {tiles: {type: f32, count: 1024}}\n"
                     "launches: [{kernel: transpose_naive, grid: 1, block: [32, 8], args: [tiles, tiles, n]}]\n");
    RUN(path, "-p", "n=16");
    assert_refused(STRATA("run", path, "-p", "tile=16"), 2, "tile.yaml:2: nothing uses the parameter 'tile'");
}
END_TEST

START_TEST(acting_on_one_of_several_runs_is_enough)
{
    assert_refused(STRATA("sweep", "stream", "--small", "--vary", "l3.size=0,64MiB", "--set", "l3.latency=9ns"), 0,
                   "64 MiB");
    assert_refused(STRATA("compare", "attention-flash", "a100", "tpu-v5e", "--small", "--cold"), 0, "tpu-v5e");
    RUN("stream", "--small", "--set", "l3.latency=9ns", "--set", "l3.size=64MiB", "--set", "l1.size=32KiB");
}
END_TEST

START_TEST(a_machine_file_opens_and_its_idle_keys_are_known)
{
    struct machine machine;
    const char *path =
        test_file("idle.yaml", "extends: h100\nshared.size: 1 MiB\nl3: {latency: 9 ns}\nl2.size: 8 MiB\n");
    ck_assert(machine_load(&machine, path, NULL, 0, &(struct diag){0}));
    const struct setting *first = machine_next_idle(&machine, NULL), *second = machine_next_idle(&machine, first);
    ck_assert_str_eq(first->key, "shared.size");
    ck_assert_str_eq(second->key, "l3.latency");
    ck_assert(!machine_next_idle(&machine, second));
    ck_assert(machine_load(&machine, path, (const char *[]){"l3.size=64MiB", "l1.size=2MiB"}, 2, &(struct diag){0}));
    ck_assert(!machine_next_idle(&machine, NULL));
}
END_TEST

START_TEST(settings_of_release_1_that_are_gone_still_open_from_a_file)
{
    const char *path = test_file("old.yaml", "extends: h100\nl2.partial_write_cycles: 9\ndram.merge_time: 90 ns\n");
    const json_t *result = RUN("stream", "--small", "-m", path);
    ck_assert_double_eq(test_number(result, "time_ns"), test_number(RUN("stream", "--small", "-m", "h100"), "time_ns"));
    assert_contains(STRATA("run", "stream", "--small", "-m", path).output, "l2.merge_cycles");
    assert_refused(STRATA("run", "stream", "--small", "--set", "dram.merge_time=90ns"), 2, "dram.write_activate_bytes");
}
END_TEST

void tests(TCase *all)
{
    tcase_add_loop_test(all, what_cannot_act_is_refused, 0, COUNT(cases));
    tcase_add_test(all, a_parameter_that_nothing_uses_is_refused);
    tcase_add_test(all, acting_on_one_of_several_runs_is_enough);
    tcase_add_test(all, a_machine_file_opens_and_its_idle_keys_are_known);
    tcase_add_test(all, settings_of_release_1_that_are_gone_still_open_from_a_file);
}
