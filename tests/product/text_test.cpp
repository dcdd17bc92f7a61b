#include "support/text.h"

#include <gmock/gmock.h>

namespace kloupe {
namespace {

using testing::ElementsAre;

TEST(SplitLines, EndsLinesWhereACompilerDoes) {
  EXPECT_THAT(splitLines("a\nb\r\nc\rd"), ElementsAre("a", "b", "c", "d"));
  EXPECT_THAT(splitLines("a\r\r\n\n"), ElementsAre("a", "", ""));
  EXPECT_THAT(splitLines(""), ElementsAre());
}

} // namespace
} // namespace kloupe
