// The calls that the debugger compiles into a kernel, and the symbols that their numbers refer to.
#pragma once

#include "debug/symbols.h"

#include <functional>

namespace llvm {
class Module;
}

namespace kloupe::debug {

/// The first argument of each is the listener, as an integer.
namespace hook {
using namespace engine::hook;
/// (global, address), after `enter`.
constexpr const char *global = "__kloupe_debug_global";
/// (site), before its code.
constexpr const char *statement = "__kloupe_debug_statement";
/// (NonFinite), after each floating-point operation.
constexpr const char *computed = "__kloupe_debug_computed";
} // namespace hook

enum class NonFinite : uint8_t { None, Infinity, Nan };

struct HookOptions {
  const void *listener = nullptr;
  bool computed = false; ///< Whether to call hook::computed.
  /// The text of the file that debug information gives this name.
  std::function<std::optional<std::string_view>(std::string_view)> sourceText;
};

/// Adds the hooks to a module as Clang made it. Equal modules give equal symbols.
std::unique_ptr<Symbols> insertHooks(llvm::Module &module, const HookOptions &options);
/// Lets loops with statements or instructions in them pause while the flag is set.
void allowPauses(llvm::Module &module, const bool *flag);
/// The symbols alone.
std::unique_ptr<Symbols> readSymbols(const llvm::Module &module, const HookOptions &options);

} // namespace kloupe::debug
