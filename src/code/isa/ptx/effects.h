// What a PTX instruction reads, writes and accesses, and whether its result varies by thread.
#pragma once

#include "formats/nvidia/ptx.h"

namespace kloupe::isa::ptx {

/// Describes the instructions of one function, numbering its registers as it meets them.
/// Predicates count as General registers, and the carry flag is Special register 0.
class Effects {
public:
  Effects(const formats::nvidia::PtxDetail &module, const formats::nvidia::PtxBody &body,
          bool kernel);

  /// `instruction` must already have its mnemonic.
  void describe(const formats::nvidia::PtxStatement &statement, model::Instruction &instruction);

private:
  using Variable = formats::nvidia::PtxVariable;
  /// A name, and the scope that declares it.
  using Key = std::pair<std::string_view, uint32_t>;
  struct KeyHash {
    size_t operator()(const Key &key) const {
      return std::hash<std::string_view>{}(key.first) + key.second;
    }
  };

  const Variable *findVariable(std::string_view name, uint32_t scope) const;
  void useName(std::string_view name, uint32_t scope, bool written, model::Instruction &user);
  void useOperands(const formats::nvidia::PtxStatement &statement, bool hasResult,
                   model::Instruction &instruction);

  const formats::nvidia::PtxDetail &module;
  const formats::nvidia::PtxBody &body;
  bool kernel;
  std::unordered_map<Key, const Variable *, KeyHash> plain;
  std::unordered_map<Key, const Variable *, KeyHash> numbered;
  std::unordered_map<Key, uint32_t, KeyHash> numbers;
};

} // namespace kloupe::isa::ptx
