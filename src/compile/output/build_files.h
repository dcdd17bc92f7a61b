// The files that a build writes: its code, and what -save-temps asks for.
#pragma once

#include "compile/build.h"
#include "model/module.h"
#include "support/diagnostics.h"

#include <functional>
#include <set>

namespace kloupe::compile {

/// Visits the module that says most about a successful build: its machine code if there is any,
/// or else its PTX. SPIR-V has none.
void visitBuiltModule(const Build &build, const Diagnostics &diagnostics,
                      const std::function<void(const model::Module &)> &visit);

class BuildFiles {
public:
  /// Files are named after `input`. With an empty `folder` no code is written, and temporary files
  /// go to the current one.
  BuildFiles(const std::string &input, const std::string &folder,
             const std::optional<std::string> &saveTemps, Diagnostics diagnostics);

  /// Each gives the paths that it wrote.
  std::vector<std::string> write(const Build &build);
  /// One .isa for each kernel, if temporary files are wanted.
  std::vector<std::string> writeListings(const model::Module &module, const std::string &target);

private:
  void writeTemporaries(const Build &build);
  void put(const std::string &path, std::string_view contents);
  std::string listingPath(const std::string &target, const std::string &kernel);

  Diagnostics diagnostics;
  std::optional<std::string> codePrefix;
  std::optional<std::string> temporaryPrefix;
  std::set<std::string> listings;
  std::vector<std::string> written;
};

} // namespace kloupe::compile
