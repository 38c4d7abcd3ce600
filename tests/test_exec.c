/* strata exec. All but the last test need nvcc. */
#include "sim/process.h"
#include "tests/support.h"
#include "traces/toolkit/tools.h"

#define MODES "tests/cuda/modes.cu"
#define PRELUDE "#include <cstdio>\n__global__ void k() { printf(\"hello\\n\"); }\nint main() { k<<<1, 1>>>(); }\n"

static const char *built(const char *source, const char *const *flags)
{
    struct arena arena = {0};
    struct command command = {0};
    command_add(&command, toolkit_find(&arena, "nvcc"), test_file("own.cu", source), "-o", test_path("own"));
    command_add_all(&command, flags);
    ck_assert_int_eq(command_run(&command, NULL), 0);
    arena_free(&arena);
    return test_path("own");
}
#define BUILT(...) built(PRELUDE, (const char *const[]){__VA_ARGS__, NULL})

START_TEST(programs_pass_their_own_checks)
{
    static const char *const programs[][2] = {{"runtime", "h100"},   {"language", "a100"}, {"hopper", "h100"},
                                              {"libraries", "h100"}, {"capture", "h100"},  {"attributes", "h100"}};
    struct outcome outcome = STRATA("exec", "-m", programs[_i][1], test_printf("tests/cuda/%s.cu", programs[_i][0]));
    assert_refused(outcome, 0, "all passed");
    if (_i == 1)
        assert_contains(outcome.output, "first\nlane  1.50 -1099511627776 x 00a%\n");
}
END_TEST

/* All are timed, or all but the first only computed. */
START_TEST(loops_of_equal_launches_give_the_right_results)
{
    struct outcome outcome = STRATA("exec", "tests/cuda/loops.cu", "-c", _i ? "1" : "1000");
    assert_refused(outcome, 0, "all passed");
    if (!_i)
        assert_contains(outcome.output, "launches were copied");
}
END_TEST

START_TEST(stream_0_can_be_the_thread_s_own)
{
    assert_refused(STRATA("exec", "tests/cuda/capture.cu", "--nvcc", "--default-stream per-thread"), 0, "all passed");
}
END_TEST

START_TEST(bad_calls_are_refused_and_a_fault_stays)
{
    assert_refused(STRATA("exec", "tests/cuda/refusals.cu"), 1, "all passed");
}
END_TEST

START_TEST(events_report_the_simulated_time)
{
    struct outcome outcome = STRATA("exec", MODES, "--json-out", test_path("result.json"));
    json_t *result = json_load_file(test_path("result.json"), 0, NULL), *launches = json_object_get(result, "launches");
    assert_refused(outcome, 0, "cudaSuccess: 15 at 0x200000200000 after ");
    ck_assert_uint_eq(json_array_size(launches), 6);
    ck_assert_str_eq(json_string_value(json_object_get(json_array_get(launches, 5), "kernel")), "math::step<10>");
    /* The first event is recorded after the host's call and the card's work for it; the last launch follows the second.
     */
    assert_near(strtod(strstr(outcome.output, "after ") + strlen("after "), NULL),
                test_number(json_array_get(launches, 5), "start_ns") - 1300 - 1260, 0.001);
    ck_assert_str_eq(STRATA("exec", MODES).output, outcome.output);
    json_decref(result);
}
END_TEST

START_TEST(launches_are_chosen_by_name_and_count)
{
    assert_refused(STRATA("exec", MODES, "-k", "step", "-s", "1", "-c", "2"), 0, "4 of 6 launches ran without timing");
    assert_refused(STRATA("exec", MODES, "-k", "regex:<10>$"), 0, "5 of 6 launches ran without timing");
    assert_refused(STRATA("exec", MODES, "-k", "tep"), 2, "cudaSuccess: 15");
    assert_refused(STRATA("exec", MODES, "-k", "tep"), 2, "none of the program's 6 launches was timed");
    assert_refused(STRATA("exec", MODES, "-k", "regex:("), 2, "--kernel-name regex:(");
}
END_TEST

START_TEST(what_goes_wrong_is_named)
{
    assert_refused(STRATA("exec", MODES, "--", "assert"), 1, "Assertion `at != -1` failed");
    assert_refused(STRATA("exec", MODES, "--", "assert"), 1, "cudaErrorAssert");
    assert_refused(STRATA("exec", MODES, "--", "overrun"), 1,
                   "modes.cu:11: kernel 'math::step<1>', block (0, 0, 0), thread (31, 0, 0)");
    assert_refused(STRATA("exec", MODES, "--slack", "4", "--", "overrun"), 0, "cudaSuccess: 15");
    assert_refused(STRATA("exec", MODES, "--", "hang"), 1, "no progress");
    assert_refused(STRATA("exec", MODES, "--", "refused"), 2, "the program never asked");
    assert_refused(STRATA("exec", MODES, "--", "lacking"), 2,
                   "calls cudaIpcCloseMemHandle, which strata's runtime lacks");
    assert_refused(STRATA("exec", MODES, "--", "fail"), 1, "exited with status 3");
}
END_TEST

START_TEST(binaries_run_or_say_how_to_build_them)
{
    assert_refused(STRATA("exec", BUILT("-cudart", "shared", "-rdc=true", "-Xlinker",
                                        "--disable-new-dtags,-rpath,/usr/local/cuda/lib64")),
                   0, "hello");
    assert_refused(STRATA("exec", BUILT("-cudart", "static")), 2, "nvcc -cudart shared");
    const char *without_ptx = BUILT("-cudart", "shared", "-gencode", "arch=compute_80,code=sm_80");
    assert_refused(STRATA("exec", without_ptx), test_has_disassembler() ? 0 : 2,
                   test_has_disassembler() ? "hello" : "nvdisasm");
    assert_refused(STRATA("exec", "--code", "ptx", without_ptx), 2, "no PTX");
    assert_refused(STRATA("exec", "-m", "h100", without_ptx), 2, "build it with -arch=sm_90");
}
END_TEST

START_TEST(sources_take_flags_and_are_built_again_when_changed)
{
    const char *source = test_file("it's here.cu", "#include <cstdio>\n#include <value.h>\nint other();\n__global__ "
                                                   "void k(int x) { printf(\"sum %d\\n\", x + A + B); }\n"
                                                   "int main() { k<<<1, 1>>>(other()); }\n");
    const char *other = test_file("other.cpp", "int other() { return 100; }\n");
    for (int value = 1; value <= 2; value++) {
        test_file("value.h", test_printf("#define A %d\n", value));
        assert_refused(STRATA("exec", source, other, "-I", test_path(""), "--nvcc", "-DB=20 -O1"), 0,
                       test_printf("sum 12%d", value));
    }
    assert_refused(STRATA("exec", source, "--nvcc", "-DA=$(id)"), 2, "to a shell");
}
END_TEST

START_TEST(cublas_computes_and_a_stand_in_is_timed)
{
    const char *json = test_path("blas.json");
    assert_refused(
        STRATA("exec", "-m", _i ? "h100" : "a100", "tests/cuda/blas.cu", "-k", "cublasLtMatmul", "--json-out", json), 0,
        "all passed");
    json_t *result = json_load_file(json, 0, NULL);
    const json_t *launch = test_first_launch(result);
    ck_assert_str_eq(json_string_value(json_object_get(launch, "operator")), "cublasLtMatmul");
    ck_assert(json_is_true(json_object_get(launch, "stand_in")));
    ck_assert_uint_eq(json_array_size(json_object_get(result, "launches")), 4);
    json_decref(result);
    assert_refused(STRATA("exec", "-m", _i ? "h100" : "a100", "tests/cuda/blas.cu", "--", "overrun"), 1,
                   "cublasSgemm: A (80 B at");
}
END_TEST

#define CALLS_LIBRARIES \
    "#include <cstdio>\nextern \"C\" { int cudnnCreate(); int cuMemFree_v2(); int cublasCreate_v2(void **); }\n" \
    "int main(int count, char **) { void *h; printf(\"status %d\\n\", cublasCreate_v2(&h));\n" \
    "    return count == 2 ? cudnnCreate() : count == 3 ? cuMemFree_v2() : 0; }\n"

/* The binary links a library of cuDNN's name, whose calls would return 7. */
START_TEST(other_libraries_are_refused_when_reached)
{
    struct command command = {0};
    const char *library = test_path("libcudnn.so.9"), *program = test_file("calls.cu", CALLS_LIBRARIES);
    command_add(&command, "cc", "-shared", "-Wl,-soname,libcudnn.so.9,--default-symver", "-o", library,
                test_file("cudnn.c", "int cudnnCreate() { return 7; } int cuMemFree_v2() { return 7; }\n"));
    ck_assert_int_eq(command_run(&command, NULL), 0);
    if (_i)
        program = built(CALLS_LIBRARIES, (const char *const[]){"-cudart", "shared", "-Xlinker", library, "-Xlinker",
                                                               BUILD_FOLDER "/cudart/libstrata_cudart.so", NULL});
    assert_refused(STRATA("exec", program), 0, "status 0");
    assert_refused(STRATA("exec", program, "--", "1"), 2, "calls cudnnCreate of cuDNN");
    assert_refused(STRATA("exec", program, "--", "1", "2"), 2, "calls cuMemFree_v2 of the driver API");
}
END_TEST

START_TEST(linked_files_keep_their_own_lines)
{
    const char *first =
        test_file("first.cu", "__device__ void put(int *);\n__global__ void k(int *p) { p[1] = 1; put(p); }\n"
                              "int main() { int *p; cudaMalloc(&p, 8); k<<<1, 1>>>(p); }\n");
    const char *second = test_file("second.cu", "\n\n__device__ void put(int *p) { *p = 2; }\n");
    struct outcome outcome = STRATA("exec", first, second, "--nvcc", "-rdc=true", "--lines");
    assert_refused(outcome, 0, "first.cu:2");
    assert_contains(outcome.output, "second.cu:3");
}
END_TEST

START_TEST(bad_usage_is_refused)
{
    assert_refused(STRATA("exec", MODES, "4096"), 2, "arguments follow --");
    assert_refused(STRATA("exec", "missing.cu"), 2, "missing.cu");
    assert_refused(STRATA("exec", "true"), 2, "no call of the CUDA runtime");
    assert_refused(STRATA("exec", MODES, "-m", "tpu-v4"), 2, "needs a GPU");
}
END_TEST

void tests(TCase *all)
{
    if (test_has_nvcc()) {
        tcase_add_loop_test(all, programs_pass_their_own_checks, 0, 6);
        tcase_add_loop_test(all, loops_of_equal_launches_give_the_right_results, 0, 2);
        tcase_add_test(all, stream_0_can_be_the_thread_s_own);
        tcase_add_test(all, bad_calls_are_refused_and_a_fault_stays);
        tcase_add_test(all, events_report_the_simulated_time);
        tcase_add_test(all, launches_are_chosen_by_name_and_count);
        tcase_add_test(all, what_goes_wrong_is_named);
        tcase_add_test(all, binaries_run_or_say_how_to_build_them);
        tcase_add_test(all, sources_take_flags_and_are_built_again_when_changed);
        tcase_add_loop_test(all, cublas_computes_and_a_stand_in_is_timed, 0, 2);
        tcase_add_loop_test(all, other_libraries_are_refused_when_reached, 0, 2);
        tcase_add_test(all, linked_files_keep_their_own_lines);
    }
    tcase_add_test(all, bad_usage_is_refused);
}
