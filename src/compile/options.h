// The option string of clBuildProgram, as applications pass it to any vendor's driver. Needs no
// LLVM.
#pragma once

#include "compile/diagnostic.h"

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace kloupe::compile {

struct Options {
  std::vector<std::string> includeDirectories;
  /// Macros, warnings, forced includes and the like, in Clang's spelling and the user's order.
  std::vector<std::string> clangArguments;
  /// What follows -Xclang and -mllvm. They can do anything, so only an offline build applies them.
  std::vector<std::string> rawClangArguments;
  std::vector<std::string> rawLlvmArguments;
  std::vector<std::string> amdFeatures; ///< From -m options, in LLVM's spelling: "+cumode".
  bool cuda = false;                    ///< The source is CUDA C++.
  std::string cudaStandard = "c++17";
  bool approximateMath = false; ///< nvcc's --use_fast_math.
  bool vectorize = true;
  unsigned languageVersion = 120; ///< -cl-std, as __OPENCL_C_VERSION__ gives it.
  bool cplusplus = false;         ///< C++ for OpenCL on top of that version.
  unsigned optimization = 3;      ///< 0 after -cl-opt-disable.
  bool debugInfo = false;
  bool warningsAreErrors = false;
  bool noWarnings = false;
  bool denormalsAreZero = false;
  bool uniformWorkGroupSize =
      false; ///< The option was given. Before OpenCL C 2.0, groups are always uniform.

  std::optional<std::string>
      sourcePath;                       ///< Intel's -s: the file that the program's text came from.
  std::optional<std::string> saveTemps; ///< AMD's -save-temps: its prefix, which may be empty.
  bool embedSource = false;             ///< AMD's -fbin-source.
  bool embedLlvmIr = false;             ///< AMD's -fbin-llvmir.
  bool executable = true;               ///< False after AMD's -fno-bin-exe.
  std::optional<bool> wave64;           ///< AMD's -m[no-]wavefrontsize64.
  std::optional<unsigned> maxRegisters; ///< NVIDIA's -cl-nv-maxrregcount.
  std::optional<unsigned> ptxasLevel;   ///< NVIDIA's -cl-nv-opt-level.
  bool ptxasVerbose = false;            ///< NVIDIA's -cl-nv-verbose.

  /// A note for each option that has no effect here, and an error for each that is unknown or
  /// malformed.
  std::vector<Diagnostic> diagnostics;
};

/// Splits at white space outside quotes, and removes the quotes. A backslash escapes only a quote
/// or a space, so Windows paths survive. Nothing if a quote is left open.
std::optional<std::vector<std::string>> splitOptions(std::string_view text);

/// Never throws: a wrong option is left out and reported in `diagnostics`, and the others still
/// apply.
Options parseOptions(std::string_view text);
/// The same, with `more` options that are already words.
Options parseOptions(std::string_view text, std::span<const std::string> more);

} // namespace kloupe::compile
