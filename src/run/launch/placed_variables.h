// Where a captured program's variables lay. Program::linkOptions says so, as a linker is told:
// `--defsym=counter=0x800000000000`. A launch's memory at that address then stands for the
// variable.
#pragma once

#include "launch/program.h"

#include <map>

namespace kloupe::launch {

/// Names by address.
std::map<uint64_t, std::string> placedVariables(const Program &program);
void placeVariable(Program &program, const std::string &name, uint64_t address);

} // namespace kloupe::launch
