// Where in the user's source, and in the PTX text, each instruction is.
#pragma once

#include "front/ptx/program.h"
#include "kernel/kernel_info.h"

#include <map>

namespace kloupe::engine::ptx {

/// Adds rows to KernelInfo::places.
class Places {
public:
  explicit Places(KernelInfo &info) : places(info.places) {}

  uint32_t ofStatement(const Routine &routine, uint32_t statement);
  uint32_t ofDeclaration(const Unit &unit, uint32_t line);

private:
  struct Source {
    Bytes text;
    std::vector<std::string_view> lines;
  };

  uint32_t add(Frame frame, uint32_t caller);
  const std::string &nameOf(const std::string &symbol);
  Frame frameInSource(const Unit &unit, model::SourcePosition position,
                      const std::string &function);

  std::vector<Place> &places;
  std::map<const model::LineRow *, uint32_t> callers;
  std::map<std::string, std::string> names;
  std::map<std::string, Source> sources;
};

/// Moves each place that is inside a toolkit's function to the user's own call of it.
void leaveToolkits(std::vector<Place> &places);

/// A function's or variable's name as its source has it, without parameters.
std::string sourceName(std::string_view symbol);

} // namespace kloupe::engine::ptx
