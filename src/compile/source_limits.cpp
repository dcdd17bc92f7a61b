#include "compile/source_limits.h"

#include "compile/large_stack.h"
#include "compile/session.h"
#include "support/resource_limits.h"

#include <clang/Basic/Stack.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Lex/Preprocessor.h>
#include <clang/Lex/PreprocessorOptions.h>
#include <fmt/core.h>

#include <cstdlib>

namespace kloupe::compile {
namespace {

constexpr uint64_t baseTokens = 750'000;
constexpr uint64_t tokensPerByte = 128;
constexpr uint64_t baseMemory = uint64_t{512} << 20;
constexpr uint64_t memoryPerByte = 8192;
/// A long token, or a file that is entered again, counts as one token for this many bytes.
constexpr uint64_t bytesPerToken = 16;
/// The parser reads `a + b + c` in a loop, but every later step recurses on it.
constexpr uint64_t mostOperators = 50'000;
/// About what the parser has in the clang program.
constexpr uintptr_t parserStackBytes = uintptr_t{7} << 20;

/// The cap on memory catches what no count of tokens shows, such as `{[1000000000] = 1}`.
class Limits {
public:
  Limits(const LargeStack &stack, const std::function<void(Diagnostic)> &report)
      : stack(stack), report(report) {
    current = this;
    llvm::install_bad_alloc_error_handler([](void *, const char *, bool) { onExhausted(); });
    addSource(0);
  }
  Limits(const Limits &) = delete;
  Limits &operator=(const Limits &) = delete;
  ~Limits() { llvm::remove_bad_alloc_error_handler(); }

  void addSource(uint64_t size) {
    allowedMemory += size * memoryPerByte;
    resources->allowMemory(allowedMemory);
  }

  [[noreturn]] void refuse(std::string message, Location place = {}) {
    resources.reset();
    report(Diagnostic::plain(Severity::Error, std::move(message), std::move(place)));
    std::_Exit(1);
  }

  const LargeStack &stack;

private:
  static void onExhausted() {
    current->resources.reset(); // The message needs memory too.
    current->refuse(
        fmt::format("Clang needs more than {} MiB of memory, the limit for a source of this size",
                    current->allowedMemory >> 20));
  }

  static inline Limits *current = nullptr;
  const std::function<void(Diagnostic)> &report;
  std::unique_ptr<ResourceLimits> resources = std::make_unique<ResourceLimits>(onExhausted);
  uint64_t allowedMemory = baseMemory;
};

/// Sees every token, also those in directives and macros' arguments, and every macro and file.
class Meter final : public clang::PPCallbacks {
public:
  Meter(clang::Preprocessor &preprocessor, Limits &limits)
      : preprocessor(preprocessor), limits(limits) {}

  void onToken(const clang::Token &token) {
    if (token.isAnnotation())
      return;
    charge(1 + token.getLength() / bytesPerToken, token.getLocation());
    if (limits.stack.usedBytes() > parserStackBytes)
      refuse(token.getLocation(), "statements, expressions or macros are nested too deeply");
    // Clang counts only the tokens that reach the parser.
    if (std::exchange(parsed, preprocessor.getTokenCount()) != preprocessor.getTokenCount())
      countOperators(token);
  }

  void MacroExpands(const clang::Token &name, const clang::MacroDefinition &, clang::SourceRange,
                    const clang::MacroArgs *) override {
    charge(1, name.getLocation());
  }

  void LexedFileChanged(clang::FileID file, LexedFileChangeReason reason,
                        clang::SrcMgr::CharacteristicKind, clang::FileID,
                        clang::SourceLocation from) override {
    if (reason != LexedFileChangeReason::EnterFile)
      return;
    const clang::SourceManager &sources = preprocessor.getSourceManager();
    const clang::OptionalFileEntryRef entry = sources.getFileEntryRefForID(file);
    const uint64_t size = sources.getFileIDSize(file);
    if (entry && !seen.insert(&entry->getFileEntry()).second) {
      charge(bytesPerToken + size / bytesPerToken, from);
    } else if (entry && !entry->getName().starts_with(builtinDirectory)) {
      allowed += size * tokensPerByte;
      limits.addSource(size);
    }
  }

private:
  void charge(uint64_t count, clang::SourceLocation where) {
    tokens += count;
    if (tokens > allowed)
      refuse(where, fmt::format("macros and includes expand to more than {} tokens, the limit for "
                                "a source of this size",
                                allowed));
  }

  /// Outside parentheses, only a semicolon shows that commas were operators and not a list's.
  void countOperators(const clang::Token &token) {
    namespace tok = clang::tok;
    if (token.is(tok::l_paren)) {
      ++parentheses;
    } else if (token.is(tok::r_paren)) {
      parentheses -= parentheses != 0 ? 1 : 0;
    } else if (token.is(tok::comma) && parentheses == 0) {
      ++commas;
      operators = 0;
    } else if (token.isOneOf(tok::l_brace, tok::r_brace)) {
      commas = operators = 0;
    } else if (token.is(tok::semi)) {
      checkOperators(operators + commas, token);
      commas = operators = 0;
    } else if (tok::getPunctuatorSpelling(token.getKind()) != nullptr &&
               token.isNot(tok::r_square)) {
      checkOperators(++operators, token);
    }
  }

  void checkOperators(uint64_t count, const clang::Token &token) {
    if (count > mostOperators)
      refuse(token.getLocation(),
             fmt::format("one expression has more than {} operators", mostOperators));
  }

  void refuse(clang::SourceLocation where, std::string message) {
    const clang::SourceManager &sources = preprocessor.getSourceManager();
    limits.refuse(std::move(message), locationOf(sources.getPresumedLoc(where)));
  }

  clang::Preprocessor &preprocessor;
  Limits &limits;
  llvm::DenseSet<const clang::FileEntry *> seen;
  uint64_t allowed = baseTokens;
  uint64_t tokens = 0;
  unsigned parsed = 0;
  uint64_t parentheses = 0;
  uint64_t operators = 0;
  uint64_t commas = 0;
};

/// Clang makes the preprocessor inside the action, and shows it first to these collectors.
struct MeterInstaller final : clang::DependencyCollector {
  explicit MeterInstaller(Limits &limits) : limits(limits) {}

  void attachToPreprocessor(clang::Preprocessor &preprocessor) override {
    auto meter = std::make_unique<Meter>(preprocessor, limits);
    preprocessor.setPreprocessToken(true);
    preprocessor.setTokenWatcher(
        [meter = meter.get()](const clang::Token &token) { meter->onToken(token); });
    preprocessor.addPPCallbacks(std::move(meter));
  }

  Limits &limits;
};

} // namespace

bool runWithinLimits(clang::CompilerInstance &compiler, clang::FrontendAction &action,
                     const std::function<void(Diagnostic)> &refuse) {
  const LargeStack stack;
  std::optional<Limits> limits;
  if (refuse) {
    compiler.getPreprocessorOpts().DisablePragmaDebugCrash = true;
    compiler.addDependencyCollector(
        std::make_shared<MeterInstaller>(limits.emplace(stack, refuse)));
  }
  // Clang moves to a new, small stack when it finds itself nearly 8 MiB from this point. From the
  // large stack it is much further, which it takes for a scheme that it must leave alone.
  clang::noteBottomOfStack(/*ForceSet=*/true);
  bool succeeded = false;
  stack.call([&] { succeeded = compiler.ExecuteAction(action); });
  return succeeded;
}

} // namespace kloupe::compile
