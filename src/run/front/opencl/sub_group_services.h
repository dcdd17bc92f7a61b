// What the work-items of a sub-group do together. Each works on those that have met at the call.
#pragma once

#include "device/service.h"

namespace kloupe::engine {

/// (value, lane): that lane's value. If it is not there, the result is unset, with this origin.
std::shared_ptr<const Service> shuffleService(uint32_t origin);

/// (predicate): a 128-bit mask of the lanes in which it is true.
std::shared_ptr<const Service> ballotService();

enum class Fold : uint8_t { Add, Mul, Min, Max, And, Or, Xor };

/// (value, first lane, end lane): those lanes' values, combined in order. Reals are no halves.
std::shared_ptr<const Service> foldService(Fold fold, bool isUnsigned);

/// (image, int2) or (image, int2, value): the rows of Intel's block read or write, for one
/// work-item. The first coordinate counts bytes. Outside the image a write is dropped, and a read
/// repeats the edge if pixels take four bytes; otherwise it is unset, with this origin.
std::shared_ptr<const Service> imageBlockService(bool writes, uint32_t origin);

} // namespace kloupe::engine
