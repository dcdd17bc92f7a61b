// Which of a host's types stands for which of the device's.
#pragma once

#include "compile/layout/compare.h"
#include "compile/layout/reader.h"

namespace kloupe::compile::layout {

/// Two types that the user says are the same, whatever their names.
struct NamePair {
  std::string host;
  std::string device;
};

/// The types to read from the host's header.
Wanted wantedFromHost(const Types &device, std::span<const NamePair> named);

struct Pairing {
  Comparison comparison;
  /// The device's records that were compared with nothing.
  std::vector<const Type *> unmatched;
};

/// Compares the named pairs, whose types must exist, and the other types that share a name.
Pairing compareByName(const Types &device, const Types &host, std::span<const NamePair> named);

} // namespace kloupe::compile::layout
