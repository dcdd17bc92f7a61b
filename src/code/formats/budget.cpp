#include "formats/budget.h"

#include "support/error.h"

#include <algorithm>

namespace kloupe::formats {
namespace {

constexpr uint64_t sharePerByte = 1024;
constexpr uint64_t leastShare = 1 << 20;
/// With zeros, a small file may have this many shares, up to this size.
constexpr uint64_t sharesWithZeros = 16, mostWithZeros = 256 << 20;
/// What looking at a part counts for, even an empty one.
constexpr uint64_t costOfPart = 1024;

} // namespace

uint64_t ReadingBudget::shareOf(uint64_t fileSize) {
  return std::max(leastShare, fileSize * sharePerByte);
}

void ReadingBudget::require(bool condition, std::string_view what) {
  refused |= !condition;
  if (!condition)
    fail("the file's {} up to more than {} times its size; reading stops here", what, sharePerByte);
}

void ReadingBudget::spendOnPart(uint64_t size) {
  const uint64_t limit = std::max(share, std::min(share * sharesWithZeros, mostWithZeros));
  partBytes += (size <= limit ? size : 0) + costOfPart;
  require(partBytes <= limit, "parts add");
  if (size > limit) // The other parts are still read.
    fail("the part claims {} bytes, and the file cannot hold over {} ({} times its size)", size,
         limit, limit / std::max<uint64_t>(whole, 1));
}

void ReadingBudget::spendOnContents(const Bytes &bytes) {
  if (share >= mostWithZeros) // Then spendOnPart is the stricter, and no byte need be looked at.
    return;
  contentBytes += bytes.size() - std::ranges::count(bytes.span(), 0) + costOfPart;
  require(contentBytes <= share, "parts add");
}

void ReadingBudget::spendOnCode(uint64_t size) {
  codeBytes += size;
  require(codeBytes <= share, "code adds");
}

std::string_view NameBudget::spend(std::string_view name) {
  if (name.size() > left)
    fail("the names add up to more than {} times the file's size", timesTheFile);
  left -= name.size();
  return name;
}

void SectionBudget::spend(uint64_t size) {
  constexpr uint64_t timesTheFile = 8;
  spent += std::min(size, whole);
  if (spent > timesTheFile * whole)
    fail("the sections overlap, and add up to more than {} times the file's size", timesTheFile);
}

} // namespace kloupe::formats
