// Tuning one function of a C or C++ program by hand.
//
// The program is cut in two before it is optimized: the function, and the rest with only a
// declaration of it. So no copy of the function can be inlined, cloned or folded into its callers,
// and the compiler's version and the edited one are linked with the very same rest.
#pragma once

#include "driver/timing.h"
#include "support/error.h"

#include <string>
#include <vector>

namespace kloupe::hostcode {

/// Clang's own messages.
class CompileError : public Error {
public:
  using Error::Error;
};

struct Extraction {
  std::string source;
  std::string function; ///< Mangled or not.
  std::vector<std::string> options;
};

/// Writes FOLDER/NAME.s and returns its path.
std::string extractFunction(const Extraction &request, const std::string &folder);

struct Trial {
  std::string source;
  std::string assembly; ///< The path of the edited function.
  /// If there are none, those that extractFunction recorded in the assembly are used.
  std::vector<std::string> options;
  std::vector<std::string> arguments; ///< For the program.
  uint64_t ulps = 0; ///< How far printed numbers may differ, in units of a float's last place.
  driver::TimingBudget budget;
};

struct TrialResult {
  std::vector<std::string> functions; ///< Demangled.
  bool called = false;
  std::string difference; ///< Empty if the outputs and exit statuses agree.
  bool identical = false; ///< They agree without any tolerance.
  driver::Timing timing;  ///< Set if the function is called and the outputs agree.
};

TrialResult runTrial(const Trial &trial);

} // namespace kloupe::hostcode
