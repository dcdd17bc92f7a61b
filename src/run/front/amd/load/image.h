// A module as a loader would put it in the device's memory: its sections placed and relocated.
#pragma once

#include "kernel/front_end.h"
#include "model/module.h"

#include <map>

namespace kloupe::amd {

/// Where the things lie that no argument names.
struct AddressMap {
  explicit AddressMap(unsigned addressBits);

  static constexpr uint64_t blockSpan = 1 << 20, scratchSpan = 64 << 20;
  uint64_t blocks;  ///< What a dispatch sets up, `blockSpan` apart.
  uint64_t scratch; ///< The base of the scratch descriptor.
  uint64_t images;
  uint64_t imageSpan;
};

struct Image {
  /// `number` counts the program's modules.
  Image(const model::Module &module, unsigned addressBits, unsigned number);

  AddressMap map;
  std::vector<engine::ProgramVariable> sections;
  std::vector<std::string> undefined; ///< Symbols that it needs and lacks.
  /// The addresses of Catalyst 1.2's constant data, or zeros. The first lies behind a UAV, and the
  /// others are the constant buffers of those numbers.
  std::array<uint64_t, 16> constantData{};

  /// Of the function's first instruction.
  uint64_t addressOf(const model::Function &function) const {
    return starts.at(function.code.origin());
  }
  /// The function's code, relocated.
  Bytes codeOf(const model::Function &function) const;

private:
  uint64_t add(std::string name, std::span<const uint8_t> bytes, uint64_t size, uint64_t address,
               bool isWritable);
  void loadObject(const model::Module &module);

  uint64_t base;
  uint64_t end;
  std::map<uint64_t, uint64_t> starts; ///< By the offset of each function's code in the file.
};

} // namespace kloupe::amd
