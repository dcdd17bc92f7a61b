// What a format is: a probe on the header and a reader. table.cpp lists them all.
#pragma once

#include "model/module.h"
#include "model/part.h"
#include "support/diagnostics.h"

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace kloupe::formats {

struct ReadOptions {
  bool brief = false;  ///< Functions are not wanted.
  bool lines = false;  ///< Line tables are wanted.
  bool nested = false; ///< The bytes are a part of another file; set by the walk.
  std::string arch;    ///< The user's --arch, for files that name no GPU.
  Diagnostics diagnostics;
  /// If set, a reader may leave out costly details of the functions whose names it refuses.
  std::function<bool(const std::string &)> wantsFunction;
};

/// Which forms of the program a container holds.
struct Forms {
  bool source = false;
  bool llvmIr = false;
  bool amdIl = false;
  bool machineCode = false;
};

/// What a reader found. If the reader throws, what it had filled in is still used.
struct Contents {
  model::Properties properties;
  std::vector<model::Part> parts;
  std::optional<model::Module> module;
  std::optional<Forms> forms; ///< For containers that can hold several.
};

struct Format {
  std::string_view name;        ///< As in JSON: "catalyst-1.2".
  std::string_view description; ///< For people.
  /// Why the bytes are taken for this format, or nothing if they are not. Never throws.
  std::optional<std::string> (*probe)(const Bytes &) = nullptr;
  /// Null for a format that is only named.
  void (*read)(const Bytes &, const ReadOptions &, Contents &) = nullptr;
  /// Finds containers of this format anywhere inside other data. Null if it is never embedded.
  /// The parts are slices of the data, in order, and do not overlap.
  std::vector<model::Part> (*search)(const Bytes &, const ReadOptions &) = nullptr;
  std::string_view extension; ///< Of a file of its own, with the dot. Empty if none is usual.
};

/// Every format, in the order in which they are probed.
std::span<const Format> allFormats();

} // namespace kloupe::formats
