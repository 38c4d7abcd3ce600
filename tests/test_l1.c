/* L1 and its miss queue, between a fake warp and a fake L2 that answers in 100 ns. A request takes 1 ns to send. */
#include "models/memory/l1.h"
#include "tests/support.h"

enum { SECTOR = 0xff, TWO_SECTORS = 0xffff, WAITERS = 4 };

static struct l1 l1;
static uint64_t row[COUNTER_COUNT];
static struct request seen[8];
static size_t seen_count;
static double told_ns[WAITERS];

static void start(const char *change)
{
    static const struct write_back_charger charger;
    struct machine machine;
    ck_assert(machine_load(&machine, "h100", &change, change != NULL, &(struct diag){0}));
    ck_assert(l1_create(&l1, &machine, 0, &charger));
    l1_reset(&l1, &machine, 0);
    l1.misses.request_fs = FS_PER_NS;
}

static struct l1_access by(uint32_t waiter, enum request_kind kind)
{
    return (struct l1_access){&l1, row, .sender = (struct request){.kind = kind, .waiter = waiter}.sender,
                              .waiter = waiter, .reads = kind == REQUEST_READ};
}

/* Returns the sectors that hit. */
static unsigned load(uint32_t waiter, uint32_t line, uint32_t sectors)
{
    struct l1_access access = by(waiter, REQUEST_READ);
    l1_load(&access, line, sectors);
    return access.hits;
}

static void store(uint32_t line, uint32_t granules, enum l1_write_policy policy)
{
    struct l1_access access = by(WAITER_NONE, REQUEST_WRITE);
    access.combines_lines = 2;
    l1_store(&access, line, granules, policy);
}

static void tell(void *owner, uint32_t waiter, uint32_t count, uint64_t time_fs)
{
    (void)owner, (void)count;
    told_ns[waiter] = MAX(told_ns[waiter], fs_to_ns(time_fs));
}

static void drain(void)
{
    struct l2_ticket tickets[COUNT(seen)];
    while (!miss_queue_is_empty(&l1.misses)) {
        uint64_t start_fs = miss_queue_next_fs(&l1.misses);
        size_t count =
            miss_queue_leave(&l1.misses, start_fs, start_fs + WHEEL_SPAN_FS / 2, (struct l2_ticket){0}, tickets);
        for (size_t i = 0; i < count; i++) {
            seen[seen_count++] = *tickets[i].request;
            tickets[i].request->time_fs += 100 * (uint64_t)FS_PER_NS;
        }
        miss_queue_answer(&l1.misses, tell, NULL);
    }
}

START_TEST(a_miss_asks_only_for_what_it_lacks)
{
    start(NULL);
    ck_assert_uint_eq(load(1, 7, SECTOR), 0);
    drain();
    ck_assert_uint_eq(load(2, 7, TWO_SECTORS), 1);
    drain();
    ck_assert_uint_eq(load(3, 7, TWO_SECTORS), 2);
    ck_assert(miss_queue_is_empty(&l1.misses));
    ck_assert_uint_eq(seen[1].granules, TWO_SECTORS ^ SECTOR);
    l1_destroy(&l1);
}
END_TEST

START_TEST(a_second_miss_joins_the_first)
{
    start(NULL);
    load(1, 7, SECTOR);
    ck_assert_uint_eq(load(2, 7, SECTOR), 1);
    drain();
    ck_assert_uint_eq(seen_count, 1);
    ck_assert_double_eq(told_ns[1], 100);
    ck_assert_double_eq(told_ns[2], 100);
    l1_destroy(&l1);
}
END_TEST

START_TEST(a_full_queue_holds_the_next_miss_until_an_answer)
{
    start("l1.in_flight=2");
    for (uint32_t waiter = 1; waiter <= 3; waiter++)
        load(waiter, waiter, SECTOR);
    ck_assert(miss_queue_is_full(&l1.misses));
    drain();
    ck_assert_double_eq(told_ns[1], 100);
    ck_assert_double_eq(told_ns[2], 101);
    ck_assert_double_eq(told_ns[3], 200);
    l1_destroy(&l1);
}
END_TEST

START_TEST(each_write_policy_keeps_and_sends_as_it_should)
{
    enum l1_write_policy policy = (enum l1_write_policy)_i;
    start(NULL);
    store(7, SECTOR, policy);
    drain();
    ck_assert_uint_eq(seen_count, policy != WRITE_BACK);
    l1_flush(&l1, 0, row);
    drain();
    ck_assert_uint_eq(seen_count, 1);
    ck_assert_uint_eq(load(1, 7, SECTOR), policy != WRITE_AROUND);
    l1_destroy(&l1);
}
END_TEST

/* The first store leaves at once. The last finds the second if at most one other lies between. */
START_TEST(stores_to_one_line_combine_while_the_buffer_holds_it)
{
    start(NULL);
    store(6, SECTOR, WRITE_THROUGH);
    store(7, 0x0f, WRITE_THROUGH);
    for (int i = 0; i < _i; i++)
        store(8 + (uint32_t)i, SECTOR, WRITE_THROUGH);
    store(7, 0xf00, WRITE_THROUGH);
    drain();
    ck_assert_uint_eq(seen_count, 2 + _i + (_i == 2));
    ck_assert_uint_eq(seen[1].granules, _i == 2 ? 0x0f : 0xf0f);
    l1_destroy(&l1);
}
END_TEST

START_TEST(a_load_hits_the_words_that_its_sm_has_written)
{
    start(NULL);
    store(7, 0x03, WRITE_THROUGH);
    ck_assert_uint_eq(load(1, 7, 0x02), 1);
    ck_assert_uint_eq(load(1, 7, 0x04), 0);
    l1_destroy(&l1);
}
END_TEST

START_TEST(held_requests_leave_one_after_another)
{
    start(NULL);
    load(1, 1, SECTOR);
    load(2, 2, SECTOR);
    miss_queue_hold(&l1.misses, 50 * (uint64_t)FS_PER_NS);
    load(3, 3, SECTOR);
    drain();
    for (int waiter = 1; waiter <= 3; waiter++)
        ck_assert_double_eq(told_ns[waiter], 149 + waiter);
    l1_destroy(&l1);
}
END_TEST

/* Half of 512 bytes is two lines. */
START_TEST(reads_need_lines_and_copies_do_not)
{
    struct machine small = {.l1_size = 512, .l1_reserved = 8192, .line_size = 128, .l1_in_flight = 1024};
    start(NULL);
    l1_reset(&l1, &small, 0);
    struct l1_access access = by(1, REQUEST_READ);
    access.sender = (struct request){.kind = REQUEST_READ, .is_copy = _i != 0, .waiter = 1}.sender;
    for (uint32_t line = 1; line <= 3; line++)
        l1_send(&access, line, SECTOR);
    drain();
    ck_assert_double_eq(told_ns[1], _i ? 102 : 200);
    l1_destroy(&l1);
}
END_TEST

static void read_and_prefetch(uint32_t line, uint64_t at_ns)
{
    struct l1_access access = by(1, REQUEST_READ);
    access.start_fs = at_ns * FS_PER_NS;
    bool missed = l1_load(&access, line, UINT32_MAX);
    l1_prefetch(&l1, (struct demand_read){{line, UINT32_MAX}, 0, missed, access.late > 0}, access.start_fs, row);
}

/* Line 7 misses; 8 is on its way when it is read, and 9 has come; 10 is never read. */
START_TEST(prefetches_are_used_late_or_wasted)
{
    start("l1.prefetcher=next-line");
    read_and_prefetch(7, 0);
    read_and_prefetch(8, 10);
    drain();
    read_and_prefetch(9, 500);
    read_and_prefetch(9, 500);
    drain();
    const uint64_t expected[] = {[PREFETCHES] = 3, [PREFETCHES_USED] = 2, [PREFETCHES_LATE] = 1, [DEMAND_MISSES] = 1};
    ck_assert_mem_eq(row + L1_PREFETCHES, expected, sizeof expected);
    ck_assert_uint_eq(seen_count, 4);
    l1_destroy(&l1);
}
END_TEST

void tests(TCase *all)
{
    tcase_add_test(all, a_miss_asks_only_for_what_it_lacks);
    tcase_add_test(all, a_second_miss_joins_the_first);
    tcase_add_test(all, a_full_queue_holds_the_next_miss_until_an_answer);
    tcase_add_loop_test(all, each_write_policy_keeps_and_sends_as_it_should, 0, 3);
    tcase_add_loop_test(all, stores_to_one_line_combine_while_the_buffer_holds_it, 0, 3);
    tcase_add_test(all, a_load_hits_the_words_that_its_sm_has_written);
    tcase_add_test(all, held_requests_leave_one_after_another);
    tcase_add_loop_test(all, reads_need_lines_and_copies_do_not, 0, 2);
    tcase_add_test(all, prefetches_are_used_late_or_wasted);
}
