/* A launch gives the same bytes on any number of threads. */
#include "tests/support.h"

/* Each is long enough for threads to start. Between them they have patterns, data that steers, barriers, local and
 * constant memory, asynchronous and bulk copies, and a sampler. */
static const char *const runs[][3] = {
    {"stream", "--param=n=3000000", "--cold"},
    {"matmul-tensor", "--param=m=1024", "--param=k=256"},
    {"histogram-shared", "--param=n=1000000", "--param=skew=1"},
    {"spill", "--param=n=32768", "--set=l1.write_policy=back"},
    {"validate/second/cases/dequantize_constant.yaml", "--param=bytes=1048576", "--set=sim.share_blocks=no"},
    {"tests/large/skewed.yaml", "--param=blocks=4000", "--param=turns=3"},
    {"validate/suite/wgmma-gemm.yaml", "--cold", "--set=sm.warp_scheduler=gto"},
    {"stream", "--param=n=20000000", "--fast"},
};

START_TEST(threads_change_nothing)
{
    const char *const *run = runs[_i];
    struct outcome alone = STRATA("run", run[0], run[1], run[2], "-m", "h100", "--json", "--jobs", "1");
    assert_refused(alone, 0, "time_ns");
    ck_assert(
        !strcmp(STRATA("run", run[0], run[1], run[2], "-m", "h100", "--json", "--jobs", _i % 2 ? "2" : "5").output,
                alone.output));
}
END_TEST

/* Many blocks fault at about one time, late in the launch. */
START_TEST(the_same_fault_is_reported)
{
    test_file("far.ptx",
              ".version 8.0\n.target sm_80\n.address_size 64\n.entry k(.param .u64 a, .param .u64 b) {\n"
              ".reg .b32 %b; .reg .b64 %a;\nld.param.u64 %a, [a]; mov.u32 %b, %ctaid.x;\n"
              "mad.wide.u32 %a, %b, 4, %a; ld.global.u32 %b, [%a]; ld.param.u64 %a, [b]; mad.wide.u32 %a, %b, 4, %a;\n"
              "st.global.u32 [%a], 0; ret; }\n");
    const char *path = test_file("far.yaml", "source: far.ptx\nbuffers: {a: {type: u32, count: 20000, init: {formula: "
                                             "\"i < 15000 ? 0 : 99999\"}}, b: {type: u32, count: 4}}\n"
                                             "launches: [{kernel: k, grid: 20000, block: 256, args: [a, b]}]\n");
    struct outcome alone = STRATA("run", path, "--jobs", "1");
    assert_refused(alone, 1, "out-of-bounds store");
    ck_assert_str_eq(STRATA("run", path, "--jobs", "4").output, alone.output);
}
END_TEST

void tests(TCase *all)
{
    tcase_add_loop_test(all, threads_change_nothing, 0, COUNT(runs));
    tcase_add_test(all, the_same_fault_is_reported);
}
