#include "profile/profile.h"

#include <numeric>

namespace kloupe::profile {

Counts &Counts::operator+=(const Counts &other) {
  for (size_t index = 0; index < values.size(); ++index)
    values[index] += other.values[index];
  return *this;
}

uint64_t Counts::floatOperations() const {
  return std::reduce(values.begin() + static_cast<size_t>(Count::HalfOperations), values.end());
}

uint64_t Counts::globalBytes() const {
  return (*this)[Count::GlobalBytesRead] + (*this)[Count::GlobalBytesWritten];
}

bool Sample::isWorseThan(const Sample &other) const {
  if (other.cost == 0 || cost - fewest != other.cost - other.fewest)
    return cost != 0 && (other.cost == 0 || cost - fewest > other.cost - other.fewest);
  return cost != 0 && std::pair(group, warp) < std::pair(other.group, other.warp);
}

Counts KernelProfile::totals() const {
  Counts sum;
  for (const auto &[where, line] : lines)
    sum += line.counts;
  return sum;
}

} // namespace kloupe::profile
