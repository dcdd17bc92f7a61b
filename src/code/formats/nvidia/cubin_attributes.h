// The attribute records of a cubin's .nv.info and .nv.compat sections.
#pragma once

#include "formats/nvidia/cubin.h"

namespace kloupe::formats::nvidia {

struct Attribute {
  uint8_t id = 0;
  uint16_t value = 0; ///< Of a short record.
  Bytes data;         ///< Of a long one.
};

std::vector<Attribute> readAttributes(const Bytes &section);

/// Applies a record of .nv.info whose first word is the symbol of `function`.
void applyModuleAttribute(const Attribute &attribute, model::Function &function);
/// Applies the records of .nv.info.NAME.
void applyFunctionAttributes(const std::vector<Attribute> &attributes, model::Function &function);
/// The addresses of the spills and reloads that the records of .nv.info.NAME mark, ascending.
std::vector<uint64_t> spillsIn(const std::vector<Attribute> &attributes);
/// Lists the instruction at `address` among the function's spills, and counts its bytes.
void addSpill(uint64_t address, model::Function &function);
/// The targets of the indirect branches that the records of .nv.info.NAME list, by address.
std::map<uint64_t, std::vector<uint64_t>> branchTargetsIn(const std::vector<Attribute> &attributes);

} // namespace kloupe::formats::nvidia
