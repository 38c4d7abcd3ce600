/* Loops of equal launches. */
#include "run/schedule/rounds.h"
#include "tests/support.h"

/* Letters are identities, and a dot is a launch like no other. A capital takes twice as long. Returns them with a
 * dash for each that is copied. */
static const char *play(const char *launches)
{
    struct rounds rounds = {0};
    char *played = test_printf("%s", launches);
    for (char *each = played; *each; each++) {
        uint64_t identity = *each == '.' ? 0 : (uint64_t)(*each | ' ');
        const struct round_member *original = rounds_find(&rounds, identity, 0);
        if (original) {
            ck_assert_uint_eq(original->identity, identity);
            *each = '-';
        } else {
            rounds_note(&rounds, (struct round_member){identity, .facts.time_fs = *each & ' ' ? 1000 : 2000});
        }
    }
    rounds_forget(&rounds);
    return played;
}

START_TEST(copies_start_after_two_rounds_that_agree)
{
    static const char *const cases[][2] = {
        {"aaaaaa", "aaa---"},       {"xyababababz", "xyababab--z"},
        {"aaAaaaa", "aaAaa--"},     {"ababaBabababab", "ababaBabab----"},
        {"aaaa.aaaa", "aaa-.aaa-"}, {"a.a.a.a.a.", "a.a.a.a.a."},
        {"aaaabaaaa", "aaa-baaa-"},
    };
    ck_assert_str_eq(play(cases[_i][0]), cases[_i][1]);
}
END_TEST

/* Each round gathers by an index, which `moves` has the round change as well. */
static json_t *run_loop(const char *moves, const char *setting)
{
    test_file("loop.ptx",
              ".version 8.0\n.target sm_80\n.address_size 64\n.entry k(.param .u64 from, .param .u64 to) {\n"
              ".reg .b32 %i, %t, %v; .reg .b64 %f, %a, %o;\nld.param.u64 %f, [from]; mov.u32 %i, %ctaid.x; mov.u32 %t, "
              "%tid.x;\n"
              "mad.lo.u32 %i, %i, 256, %t; mad.wide.u32 %a, %i, 4, %f; ld.global.u32 %v, [%a];\n"
              "mad.wide.u32 %a, %v, 4, %f; ld.global.u32 %v, [%a];\n"
              "ld.param.u64 %o, [to]; mad.wide.u32 %o, %i, 4, %o; st.global.u32 [%o], %v; ret; }\n");
    const char *path = test_file(
        "loop.yaml",
        test_printf(
            "source: loop.ptx\nbuffers: {a: {type: u32, count: 65536, init: iota}, b: {type: u32, count: 65536}}\n"
            "launches: [{kernel: k, repeat: 20, grid: 256, block: 256, args: [a, %s]}]\n",
            moves));
    return RUN(path, "--set", setting);
}

static size_t copies_in(const json_t *result)
{
    size_t count = 0, i;
    const json_t *launch;
    json_array_foreach (json_object_get(result, "launches"), i, launch)
        count += json_object_get(launch, "copy_of") != NULL;
    return count;
}

START_TEST(a_loop_takes_as_long_copied_as_simulated)
{
    json_t *copied = run_loop("b", "sim.share_rounds=yes"), *simulated = run_loop("b", "sim.share_rounds=no");
    ck_assert_uint_ge(copies_in(copied), 10);
    ck_assert_uint_eq(copies_in(simulated), 0);
    assert_near(test_number(copied, "time_ns"), test_number(simulated, "time_ns"), 0.005);
    ck_assert_double_eq(test_metric(copied, "dram__bytes_read.sum"), test_metric(simulated, "dram__bytes_read.sum"));
}
END_TEST

START_TEST(a_launch_that_may_write_what_steers_it_is_never_copied)
{
    ck_assert_uint_eq(copies_in(run_loop("a", "sim.share_rounds=yes")), 0);
}
END_TEST

void tests(TCase *all)
{
    tcase_add_loop_test(all, copies_start_after_two_rounds_that_agree, 0, 7);
    tcase_add_test(all, a_loop_takes_as_long_copied_as_simulated);
    tcase_add_test(all, a_launch_that_may_write_what_steers_it_is_never_copied);
}
