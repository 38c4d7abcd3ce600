/* No setting is dead: each changes the result of one of these scenes. A new one is tried without being named. */
#include <fnmatch.h>
#include <math.h>

#include "run/workload.h"
#include "sim/file.h"
#include "tests/support.h"

#define FEW_SMS "sm.count=4 sm.groups=2 l2.size=256KiB l2.slices=4 dram.channels=2 dram.bandwidth=100GB/s "
#define SUITE "builtin:validate/suite/"
#define OWN "tests/scenes/"

/* Without parameters, a workload is run with --small. */
static const struct scene {
    const char *machine, *settings, *workload, *params;
    const char *likely; /* a pattern of the keys for which it is tried first, which only saves time */
} scenes[] = {
    {"h100", FEW_SMS "energy.static_power=1W energy.power_limit=2W tier.size=1GiB dram.size=1MiB l3.size=128KiB",
     "layernorm", "rows=96 cols=4096", ""},
    {"h100", FEW_SMS "sm.code_cache_size=1KiB", "attention-flash", NULL, ""},
    {"h100", FEW_SMS, OWN "constant.yaml", "", "@(constant.*|*concurrent)"},
    {"h100",
     FEW_SMS "tlb.page_size=4KiB tlb.entries=32 l1.prefetcher=stride l2.prefetcher=next-line "
             "sm.warp_scheduler=two-level",
     "examples/warp-reuse.yaml", "blocks=8 rounds=2 scan=4", "@(tlb.*|*prefetch*)"},
    {"h100", "l2.size=256KiB l3.size=512KiB", "transpose-naive", "n=512", ""},
    {"h100", FEW_SMS, SUITE "wgmma-gemm.yaml", "m=256 n=256 k=512",
     "@(tma.*|*group_latency|*group_queue|*wgmma*|*mbarrier*)"},
    {"h100", FEW_SMS "l3.size=16KiB l2.size=80KiB", OWN "odd.yaml", "", ""},
    {"h100", FEW_SMS, OWN "odd.yaml", "", "@(*swap_loop*|l2.*@(atomic_cycles|backlog|persisting_share))"},
    {"v100", FEW_SMS, SUITE "iterate-f64.yaml", "n=256", "@(*fp64*|registers.latency|sm.predicate*)"},
    {"v100", FEW_SMS, SUITE "iterate-f16.yaml", "n=512", "sm.half_latency"},
    {"a100x8", FEW_SMS, OWN "update.yaml", "", "*link*"},
    {"a100x8-ndpxnet", FEW_SMS "near_data.offload=always", OWN "update.yaml", "", ""},
    {"h100", FEW_SMS, SUITE "wmma-f64.yaml", "m=64 n=64", "@(tensor.fp64*|tensor.latency)"},
    {"h100", FEW_SMS, SUITE "texture-stencil.yaml", "n=64", "texture.*"},
    {"h100", FEW_SMS "sm.code_cache_size=1KiB sm.far_code_size=2KiB", "spill", NULL, "sm.far_code*"},
    {"h100", FEW_SMS, "histogram-global", "n=16384 bins=64", ""},
    {"h100", FEW_SMS, "scan-lookback", NULL, "l2.@(fence|atomic)_latency"},
    {"h100", FEW_SMS, OWN "model.yaml", "", "@(*traced*|*framework*)"},
    {"h100", FEW_SMS, SUITE "cluster-histogram.yaml", "n=8192", "shared.@(remote*|atomic*)"},
    {"h100", "", "matmul-naive", "m=512 n=512 k=16", "@(*stray*|*coalescer*)"},
    {"a100-ndp", FEW_SMS "near_data.offload=always", "conv-block", NULL, ""},
    {"tpu-v5e", "", "tpu-attention", NULL, ""},
    {"tpu-v5e", "", OWN "tpu-int8.yaml", "", ""},
    {"tpu-v5e", "", "tpu-layer", NULL, ""},
};

static size_t split(const char *text, const char **words)
{
    size_t count = 0;
    char *state;
    for (char *word = strtok_r(test_printf("%s", text), " ", &state); word; word = strtok_r(NULL, " ", &state))
        words[count++] = word;
    return count;
}

static struct machine machine_of(const struct scene *scene)
{
    const char *settings[16];
    struct machine machine;
    struct diag diag = {0};
    ck_assert_msg(machine_load(&machine, scene->machine, settings, split(scene->settings, settings), &diag), "%s",
                  diag.message);
    memset(machine.origins, ORIGIN_BUILT_IN, sizeof machine.origins); /* so that it may be left idle */
    return machine;
}

/* NULL if it is refused. */
static json_t *play(const struct scene *scene, const struct machine *machine, struct diag *diag)
{
    const char *params[16];
    struct run_options options = {.plan = {.small = !scene->params,
                                           .params = params,
                                           .param_count = split(scene->params ? scene->params : "", params)}};
    return test_into_json(run_workload_on(scene->workload, machine, &options, diag));
}

enum { ATTEMPTS = 4 };

/* Far above the value, the least that there is, twice the value and half; or another choice. */
static double other_value(const struct setting *setting, double value, int attempt)
{
    if (setting->unit == UNIT_FLAG || setting->unit == UNIT_CHOICE)
        return value == 0 ? 1 : 0;
    const double others[ATTEMPTS] = {value == 0 ? setting->max / 64 : value * 8, setting->min, value * 2,
                                     MAX(value / 2, setting->min)};
    return MIN(setting->unit == UNIT_COUNT ? ceil(others[attempt]) : others[attempt], setting->max);
}

/* The value is written straight in, so that no energy follows it. */
static bool acts_on(const struct setting *setting, size_t index, json_t **plain)
{
    struct machine machine = machine_of(&scenes[index]);
    struct diag diag = {0};
    double value = *setting_place(setting, &machine);
    bool acts = false;
    if (!(setting->applies & machine.kind) || machine_why_idle(&machine, setting))
        return false;
    *plain = *plain ? *plain : play(&scenes[index], &machine, &diag);
    ck_assert_msg(*plain, "%s", diag.message);
    for (int attempt = 0; attempt < ATTEMPTS && !acts; attempt++) {
        *setting_place(setting, &machine) = other_value(setting, value, attempt);
        json_t *changed =
            machine_check(&machine, &(struct diag){0}) ? play(&scenes[index], &machine, &(struct diag){0}) : NULL;
        acts = changed && !json_equal(changed, *plain);
        json_decref(changed);
    }
    return acts;
}

static bool needs_a_program(const struct setting *setting)
{
    return (text_starts_with(setting->key, "host.") && setting != &machine_settings[SETTING_AT_host_framework_time]) ||
           text_starts_with(setting->key, "stream.") || text_starts_with(setting->key, "managed.");
}

/* But for retired settings, and for the sim.share_* ones, which test_patterns.c and test_rounds.c try. */
START_TEST(each_setting_changes_a_run)
{
    json_t *plain[COUNT(scenes)] = {0};
    const char *dead = "";
    for (const struct setting *setting = machine_settings; setting->key; setting++) {
        bool acts = !setting->help || setting == &machine_settings[SETTING_AT_share_blocks] ||
                    setting == &machine_settings[SETTING_AT_share_rounds] || needs_a_program(setting);
        for (int likely = 1; likely >= 0; likely--)
            for (size_t i = 0; i < COUNT(scenes) && !acts; i++)
                acts = (fnmatch(scenes[i].likely, setting->key, FNM_EXTMATCH) == 0) == likely &&
                       acts_on(setting, i, &plain[i]);
        dead = acts ? dead : test_printf("%s %s", dead, setting->key);
    }
    ck_assert_str_eq(dead, "");
    for (size_t i = 0; i < COUNT(scenes); i++)
        json_decref(plain[i]);
}
END_TEST

static const char *program_result(const char *change)
{
    struct blob text;
    struct outcome outcome = STRATA("exec", "-m", "h100", "--set", change, "--json-out", test_path("result.json"),
                                    "tests/cuda/around_kernels.cu");
    ck_assert_msg(file_read_own(test_path("result.json"), 1 << 24, &text), "%.1500s", outcome.output);
    const char *result = outcome.status ? NULL : test_printf("%s", text.data);
    blob_free(&text);
    return result;
}

START_TEST(each_setting_of_the_host_changes_a_program)
{
    const char *plain = program_result("sm.count=132"), *dead = "";
    struct machine machine = machine_of(&(struct scene){.machine = "h100", .settings = ""});
    ck_assert_str_eq(program_result("sm.count=132"), plain);
    for (const struct setting *setting = machine_settings; setting->key; setting++) {
        if (!needs_a_program(setting))
            continue;
        const char *changed = program_result(
            test_printf("%s=%s", setting->key,
                        setting_show(setting, other_value(setting, *setting_place(setting, &machine), 0)).text));
        dead = changed && strcmp(changed, plain) != 0 ? dead : test_printf("%s %s", dead, setting->key);
    }
    ck_assert_str_eq(dead, "");
}
END_TEST

void tests(TCase *all)
{
    tcase_add_test(all, each_setting_changes_a_run);
    if (test_has_nvcc())
        tcase_add_test(all, each_setting_of_the_host_changes_a_program);
}
