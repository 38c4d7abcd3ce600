/* Where HBM's peak bandwidth went, against shares worked by hand. */
#include "tests/support.h"

static const double h100_bytes_per_ns = 3352.32;

static const json_t *split_of(const json_t *result)
{
    return json_object_get(test_first_launch(result), "dram_split");
}

static double bytes_of(const json_t *result, const char *part)
{
    return test_number(split_of(result), part) * test_number(result, "time_ns") * h100_bytes_per_ns;
}

START_TEST(a_stream_uses_all_that_it_moves)
{
    const json_t *result = RUN("stream", "-p", "n=8388608", "-m", "h100");
    json_t *share;
    const char *part;
    double sum = 0;
    json_object_foreach ((json_t *)split_of(result), part, share)
        sum += json_number_value(share);
    assert_near(sum, 1, 0.001);
    ck_assert_double_eq(bytes_of(result, "unused_in_sectors"), 0);
    ck_assert_double_eq(bytes_of(result, "unused_in_bursts"), 0);
    assert_near(bytes_of(result, "useful"),
                test_metric(result, "dram__bytes_read.sum") + test_metric(result, "dram__bytes_write.sum"), 0.03);
}
END_TEST

/* Each of 2^20 words comes in a burst of 64 bytes: 28 more of its own sector, and 32 of another. */
START_TEST(a_word_in_each_burst_leaves_the_rest_unused)
{
    const json_t *result = RUN("validate/suite/strided-read@16.yaml", "-m", "h100");
    assert_near(bytes_of(result, "unused_in_sectors"), 28.0 * 1048576, 0.01);
    assert_near(bytes_of(result, "unused_in_bursts"), 32.0 * 1048576, 0.01);
}
END_TEST

START_TEST(a_launch_that_leaves_hbm_idle_has_no_split)
{
    ck_assert_ptr_null(split_of(RUN("stream", "--small", "-m", "h100")));
}
END_TEST

void tests(TCase *all)
{
    tcase_add_test(all, a_stream_uses_all_that_it_moves);
    tcase_add_test(all, a_word_in_each_burst_leaves_the_rest_unused);
    tcase_add_test(all, a_launch_that_leaves_hbm_idle_has_no_split);
}
