#include "formats/budget.h"

#include "support/error.h"

#include <algorithm>

namespace kloupe::formats {
namespace {

constexpr uint64_t sharePerByte = 1024;
/// What even the smallest file may have.
constexpr uint64_t leastShare = 1 << 20, leastPart = 16 << 20, leastTotal = 128 << 20;
/// What looking at a part counts for, even an empty one.
constexpr uint64_t costOfPart = 1024;

} // namespace

uint64_t ReadingBudget::shareOf(uint64_t fileSize) {
  return std::max(leastShare, fileSize * sharePerByte);
}

void ReadingBudget::require(bool condition, std::string_view what) {
  refused |= !condition;
  if (!condition)
    fail("the file's {} to more than {} times its size; reading stops here", what, sharePerByte);
}

void ReadingBudget::spendOnPart(uint64_t size) {
  bool fits = size <= std::max(share, leastPart);
  partBytes += (fits ? size : 0) + costOfPart;
  require(partBytes <= std::max(share, leastTotal), "parts add up");
  if (!fits) // The other parts are still read.
    fail("the part claims {} bytes, and a file cannot hold one of more than {} times its size, or "
         "{} MiB",
         size, sharePerByte, leastPart >> 20);
}

void ReadingBudget::spendOnContents(const Bytes &bytes) {
  if (share >= leastTotal) // Then spendOnPart is the stricter, and no byte need be looked at.
    return;
  contentBytes += bytes.size() - std::ranges::count(bytes.span(), 0) + costOfPart;
  require(contentBytes <= share, "parts add up");
}

void ReadingBudget::spendOnCode(uint64_t size) {
  codeBytes += size;
  require(codeBytes <= share, "code adds up");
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
