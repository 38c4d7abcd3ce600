/* One channel of one bank, which moves a line of 128 bytes in 2 ns. A row is 8 lines. */
#include "models/memory/dram.h"
#include "tests/support.h"

static const struct machine plain = {.line_size = 128,
                                     .slice_granule = 1024,
                                     .dram_row = 1024,
                                     .dram_channels = 1,
                                     .dram_banks = 1,
                                     .dram_bandwidth = 64e9,
                                     .dram_efficiency = 1,
                                     .dram_write_efficiency = 1,
                                     .dram_write_batch = 256,
                                     .dram_reordered_rows = 4,
                                     .dram_refresh_interval = 1e-6};
static struct dram dram;
static uint64_t counters[COUNTER_COUNT];

static double wait_ns(uint32_t line, uint64_t at_ns)
{
    return fs_to_ns(dram_read(&dram, line, 128, at_ns * FS_PER_NS, counters));
}

START_TEST(reads_take_turns_on_the_bus)
{
    dram_create(&dram, &plain);
    ck_assert_double_eq(wait_ns(8, 0), 0);
    ck_assert_double_eq(wait_ns(9, 0), 2);
    ck_assert_double_eq(wait_ns(10, 1), 3);
    ck_assert_double_eq(wait_ns(11, 6), 0);
    ck_assert_double_eq(fs_to_ns(dram_busy_fs(&dram)), 8);
    dram_destroy(&dram);
}
END_TEST

START_TEST(another_row_waits_for_its_bank_up_to_a_bound)
{
    struct machine machine = plain;
    machine.dram_row_cycle = 40e-9;
    dram_create(&dram, &machine);
    ck_assert_double_eq(wait_ns(8, 0), 0);
    ck_assert_double_eq(wait_ns(15, 0), 2);
    for (uint32_t row = 1; row <= 6; row++)
        ck_assert_double_eq(wait_ns(8 + 8 * row, 0), 40 * MIN(row, 4) + 2 * (row + 1)); /* and then for the bus */
    dram_destroy(&dram);
}
END_TEST

START_TEST(rows_open_no_faster_than_the_limit)
{
    struct machine machine = plain;
    machine.dram_activate = 320; /* bytes, so 5 ns */
    dram_create(&dram, &machine);
    for (uint32_t row = 0; row < 4; row++)
        ck_assert_double_eq(wait_ns(8 + 8 * row, 0), 5 * row);
    ck_assert_double_eq(fs_to_ns(counters[DRAM_ROW_BUSY]), 4 * (5 - 2));
    dram_destroy(&dram);
}
END_TEST

START_TEST(writes_gather_and_then_turn_the_bus)
{
    struct machine machine = plain;
    machine.dram_turnaround = 10e-9;
    dram_create(&dram, &machine);
    ck_assert_double_eq(wait_ns(8, 0), 0);
    dram_write(&dram, 9, 128, 0, counters);
    ck_assert_double_eq(wait_ns(10, 0), 2);
    dram_write(&dram, 11, 128, 0, counters);
    ck_assert_double_eq(wait_ns(12, 0), 2 + 2 + 10 + 4);
    ck_assert_double_eq(fs_to_ns(counters[DRAM_TURN_BUSY]), 10);
    dram_destroy(&dram);
}
END_TEST

START_TEST(refresh_holds_a_bank_for_its_share_of_the_time)
{
    struct machine machine = plain;
    unsigned held = 0;
    machine.dram_refresh = 100e-9;
    dram_create(&dram, &machine);
    for (uint64_t at_ns = 5; at_ns < 1000; at_ns += 10) {
        double waited_ns = wait_ns(8, at_ns);
        ck_assert_double_le(waited_ns, 100);
        held += waited_ns > 0;
    }
    ck_assert_uint_eq(held, 10);
    dram_destroy(&dram);
}
END_TEST

void tests(TCase *all)
{
    tcase_add_test(all, reads_take_turns_on_the_bus);
    tcase_add_test(all, another_row_waits_for_its_bank_up_to_a_bound);
    tcase_add_test(all, rows_open_no_faster_than_the_limit);
    tcase_add_test(all, writes_gather_and_then_turn_the_bus);
    tcase_add_test(all, refresh_holds_a_bank_for_its_share_of_the_time);
}
