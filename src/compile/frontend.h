// Clang as a library: OpenCL C text to LLVM IR, with diagnostics as data. No LLVM pass has run on
// the IR, and no builtin library is linked. Nothing is printed. Clang runs in a child process, so
// no source can crash the caller; no other thread may be inside LLVM meanwhile.
#pragma once

#include "compile/diagnostic.h"
#include "compile/options.h"

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace llvm {
class LLVMContext;
class Module;
} // namespace llvm

namespace kloupe::compile {

struct SourceFile {
  std::string
      name; ///< Absolute, or relative to the request's directory. It need not exist on disk.
  std::string text;
};

/// What the source can tell about the device that it is compiled for.
struct Device {
  std::string triple = "nvptx64-unknown-nvidiacl";
  std::string cpu;
  unsigned version = 300; ///< __OPENCL_VERSION__.
  bool imageSupport = true;
  /// Extensions and OpenCL C 3.0 features, in place of those that Clang knows for the triple.
  std::optional<std::vector<std::string>> extensions;
  std::vector<std::string> macros; ///< "NAME" or "NAME=VALUE".
  std::vector<std::string> undefinedMacros;
};

/// One translation unit.
struct Request {
  /// Compiled as one text, in order. Each keeps its name and line numbers, and finds includes
  /// beside itself.
  std::vector<SourceFile> sources;
  /// Files that hide those on disk.
  std::vector<SourceFile> headers;
  /// `headers` holds every included file: the disk is not consulted.
  bool sealed = false;
  /// Where relative names start; empty for the current directory. It is searched after the -I
  /// folders.
  std::string directory;
  Options options;
  Device device;

  bool debugInfo = false;      ///< Full debug information and named values, even without -g.
  bool lifetimeMarkers = true; ///< llvm.lifetime.start and .end around the scope of each variable.
  bool strictAliasing = true;  ///< Type-based alias information.
  /// Functions that no kernel of this unit can reach may be left out.
  bool onlyWhatKernelsCall = false;
  std::vector<std::string> clangArguments; ///< More arguments for `clang -cc1`.
};

struct Outcome {
  std::vector<Diagnostic> diagnostics; ///< Clang's. Those about the option string stay in Options.
  /// Every source and included file that was read, once each. They can be the `headers` of a sealed
  /// request.
  std::vector<SourceFile> files;
  /// The text of files with #line directives, under the names and numbers that those give it.
  std::vector<SourceFile> renumbered;

  bool succeeded() const { return !hasErrors(diagnostics); }
  /// The file that debug information or a diagnostic calls `name`, or null.
  const SourceFile *findFile(std::string_view name) const;
};

/// Lets code that has no LLVM header own a module.
/// `std::unique_ptr<llvm::Module>(pointer.release())` converts.
struct ModuleDeleter {
  void operator()(llvm::Module *module) const;
};
using ModulePointer = std::unique_ptr<llvm::Module, ModuleDeleter>;

struct Compiled : Outcome {
  ModulePointer module; ///< Null after an error.
};

struct Preprocessed : Outcome {
  std::string text;
};

enum class LineMarkers : uint8_t { Keep, Drop };

/// A function that is only declared `inline` gets a definition, as drivers give it.
Compiled compileToModule(const Request &request, llvm::LLVMContext &context);

/// Compiles each unit and links them, as clCompileProgram and clLinkProgram do. There must be at
/// least one.
Compiled compileAndLink(std::span<const Request> units, llvm::LLVMContext &context);

/// The two halves of compileAndLink, for a caller that keeps what passes between them.
std::string compileToBytes(std::span<const Request> units);
Compiled readCompiled(std::string_view bytes, llvm::LLVMContext &context);
/// All that the result depends on. Empty if that includes the disk or the clock.
std::string inputsOf(std::span<const Request> units);

/// The text after preprocessing. It has none of Clang's own header, so any driver can compile it.
Preprocessed preprocess(const Request &request, LineMarkers markers = LineMarkers::Keep);

/// Diagnostics and files only.
Outcome checkSyntax(const Request &request);

} // namespace kloupe::compile
