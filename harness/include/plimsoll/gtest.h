/*
 * The check of <plimsoll/steady.h>, for GoogleTest.
 *
 *     TEST(Server, VisitsLeaveNothingBehind)
 *     {
 *         Server server;
 *         PLIM_EXPECT_STEADY([&] { server.close(server.open()); }, 10000);
 *     }
 */
#ifndef PLIMSOLL_GTEST_H
#define PLIMSOLL_GTEST_H

#include <gtest/gtest.h>
#include <plimsoll/steady.h>

/*
 * PLIM_EXPECT_STEADY(function, calls) adds a failure, with the report, unless the check passes. It
 * is true if it passed. The macro itself takes no arguments: compilers give all the code within a
 * macro's arguments one line, which would then get the blame.
 */
#define PLIM_EXPECT_STEADY (::plim::gtest_expectation_{__FILE__, __LINE__})

namespace plim
{

struct gtest_expectation_ {
    const char *file;
    int line;

    template <typename Function> bool operator()(Function &&function, uint64_t calls) const
    {
        /* GoogleTest keeps every failure, so one in each call would be a leak of its own. */
        const bool had_failed = testing::Test::HasFailure();
        const auto has_just_failed = [=] { return !had_failed && testing::Test::HasFailure(); };
        const auto call = [&] {
            if (!has_just_failed())
                static_cast<void>(function());
        };
        const testing::TestInfo *test = testing::UnitTest::GetInstance()->current_test_info();
        const check result = check_steady(test != nullptr ? test->name() : file, call, calls);
        if (has_just_failed())
            return false;
        if (result->verdict != PLIM_CHECK_PASSED)
            ADD_FAILURE_AT(file, line) << result->report;
        return result->verdict == PLIM_CHECK_PASSED;
    }
};

} // namespace plim

#endif
