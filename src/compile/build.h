// Offline builds: one program to machine code, for many targets at once.
#pragma once

#include "compile/targets.h"

#include <span>
#include <string>
#include <vector>

namespace kloupe::compile {

struct BuildRequest {
  /// The device is left out: each target sets its own.
  Request program;
  std::vector<Request> linkedUnits; ///< More units, each with its own options.
  /// Compile each source by itself and link them, instead of compiling them as one text.
  bool separately = false;
  bool lineTables = false; ///< Keep line tables in the code, even without -g.
  bool cubins = true;      ///< Run ptxas on PTX, if it is installed.
  bool limited = true;     ///< Apply the limits on the source, on memory and on time.
  unsigned jobs = 0;       ///< Targets built at once; 0 for one on each core.
};

struct Build {
  Target target;
  std::vector<Diagnostic> diagnostics; ///< Holds an error exactly if the build failed.
  std::vector<std::string> kernels;
  std::string code;         ///< A code object, a TeraScale listing, PTX or SPIR-V.
  std::string binary;       ///< Where `code` is text: the cubin or the TeraScale object, if any.
  std::string preprocessed; ///< With -save-temps.
  std::string llvmIr;       ///< With -save-temps: as the back end received it.
  uint64_t sourceBytes = 0; ///< Of the sources and all that they include.

  bool succeeded() const { return !hasErrors(diagnostics); }
};

/// Each target is built in a child process, so a back end that dies fails only its own build.
/// Call it before the program starts any thread. Fails if a temporary file finds no room.
std::vector<Build> buildTargets(const BuildRequest &request, std::span<const Target> targets);

struct ProgramBuild {
  std::vector<Build> builds;
  std::vector<Diagnostic> notes; ///< On the options and on how the sources were joined.
};

/// As buildTargets. Sources written for clLinkProgram each include the same headers and have their
/// own statics, so where the joined text defines a name twice they are compiled separately.
ProgramBuild buildProgram(BuildRequest request, std::span<const Target> targets);

/// A diagnostic and the targets that gave it.
struct SharedDiagnostic {
  Diagnostic diagnostic;
  std::vector<std::string> targets;
};

/// Each distinct diagnostic once, in the order in which they first appear.
std::vector<SharedDiagnostic> mergeDiagnostics(std::span<const Build> builds);

} // namespace kloupe::compile
