// The table of GPU kernels with which `kloupe info` starts on a large file.
#pragma once

#include "analysis/occupancy.h"
#include "support/files.h"

namespace kloupe::render {

class KernelOverview {
public:
  /// What write() can sort by.
  static std::vector<std::string> orders();

  void add(const model::Module &module, const analysis::LaunchShape &shape);
  size_t size() const { return rows.size(); }
  /// Names ascend, and so does occupancy. With the other orders the largest comes first.
  void write(Output &output, std::string_view order);

private:
  struct Row {
    std::string name; ///< Demangled.
    std::string target;
    model::Resources resources;
    std::optional<analysis::Occupancy> occupancy;
    std::optional<uint64_t> codeBytes;
  };

  static double keyOf(const Row &row, std::string_view order);

  std::vector<Row> rows;
};

} // namespace kloupe::render
