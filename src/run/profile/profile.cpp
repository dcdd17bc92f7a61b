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

Counts KernelProfile::totals() const {
  Counts sum;
  for (const auto &[where, line] : lines)
    sum += line.counts;
  return sum;
}

} // namespace kloupe::profile
