// Asks Clang how it lays out the types of an OpenCL program or of a host header.
#pragma once

#include "compile/frontend.h"
#include "compile/layout/types.h"

#include <set>

namespace kloupe::compile::layout {

struct Wanted {
  std::set<std::string> names; ///< The types to put in `byName`, if they exist.
  bool allRecords = false;     ///< Count every struct and union of the user's files as reached.
};

/// A source with no kernel, such as a shared header, reaches all its records.
Types readDeviceTypes(const Request &program, const Wanted &wanted);

struct HostHeader {
  SourceFile file;
  std::vector<std::string> flags; ///< As the clang or gcc command takes them.
  std::string triple;             ///< Empty for this machine.
};

/// The header is read as C++, or else as C, unless its flags name a language.
Types readHostTypes(const HostHeader &header, const Wanted &wanted);

} // namespace kloupe::compile::layout
