#include "compile/source_limits.h"

#include "compile/session.h"
#include "support/resource_limits.h"

#include <clang/Basic/Stack.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Lex/Preprocessor.h>
#include <clang/Lex/PreprocessorOptions.h>
#include <fmt/core.h>

#include <exception>

#include <sys/mman.h>
#include <sys/single_threaded.h>
#include <ucontext.h>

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
/// Enough for that recursion. Only the pages that are touched take memory.
constexpr size_t clangStackBytes = size_t{256} << 20;
/// About what the parser has in the clang program.
constexpr uintptr_t parserStackBytes = uintptr_t{7} << 20;

bool lifted = false;

/// Runs a function on a stack of its own, in this thread.
class SideStack {
public:
  SideStack() = default;
  SideStack(const SideStack &) = delete;
  SideStack &operator=(const SideStack &) = delete;
  ~SideStack() {
    if (memory != MAP_FAILED)
      ::munmap(memory, clangStackBytes);
  }

  /// False if there is no room for the stack.
  bool run(llvm::function_ref<void()> function) {
    constexpr size_t guardBytes = 64 << 10;
    if (memory == MAP_FAILED || ::mprotect(memory, guardBytes, PROT_NONE) != 0)
      return false;
    work = function;
    ucontext_t side;
    ::getcontext(&side);
    side.uc_stack = {.ss_sp = memory, .ss_size = clangStackBytes};
    side.uc_link = &caller;
    ::makecontext(&side, enter, 0);
    starting = this;
    ::swapcontext(&caller, &side);
    if (thrown)
      std::rethrow_exception(thrown);
    return true;
  }

  /// From inside the function: run() returns at once, and no destructor on this stack is called.
  void abandon() const { ::setcontext(&caller); }

  uintptr_t usedBytes() const {
    return reinterpret_cast<uintptr_t>(memory) + clangStackBytes -
           reinterpret_cast<uintptr_t>(__builtin_frame_address(0));
  }

private:
  static void enter() {
    SideStack &self = *starting;
    try {
      self.work();
    } catch (...) {
      self.thrown = std::current_exception();
    }
  }

  static inline thread_local SideStack *starting = nullptr;
  void *memory = ::mmap(nullptr, clangStackBytes, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
  llvm::function_ref<void()> work;
  ucontext_t caller{};
  std::exception_ptr thrown;
};

/// What no count of tokens shows, such as `{[1000000000] = 1}`. The system can limit only a whole
/// process, so this does nothing where other threads run.
class MemoryLimit {
public:
  explicit MemoryLimit(const SideStack &stack) : stack(stack) {
    if (lifted || __libc_single_threaded == 0)
      return;
    current = this;
    limits.emplace(onExhausted);
    llvm::install_bad_alloc_error_handler([](void *, const char *, bool) { onExhausted(); });
    addSource(0);
  }
  MemoryLimit(const MemoryLimit &) = delete;
  MemoryLimit &operator=(const MemoryLimit &) = delete;
  ~MemoryLimit() { release(); }

  void release() {
    if (limits)
      llvm::remove_bad_alloc_error_handler();
    limits.reset();
    current = nullptr;
  }

  void addSource(uint64_t size) {
    allowed += size * memoryPerByte;
    if (limits)
      limits->allowMemory(allowed);
  }

  uint64_t allowed = baseMemory;
  bool exhausted = false;

private:
  static void onExhausted() {
    if (current == nullptr) // Clang has started a thread.
      std::abort();
    current->exhausted = true;
    current->stack.abandon();
  }

  static inline thread_local MemoryLimit *current = nullptr;
  const SideStack &stack;
  std::optional<ResourceLimits> limits;
};

/// What the meter and its caller share.
struct Session {
  SideStack stack;
  MemoryLimit memory{stack};
  LimitedRun result;
};

/// Sees every token, also those in directives and macros' arguments, and every macro and file.
class Meter final : public clang::PPCallbacks {
public:
  Meter(clang::Preprocessor &preprocessor, Session &session)
      : preprocessor(preprocessor), session(session) {}

  void onToken(const clang::Token &token) {
    if (token.isAnnotation())
      return;
    charge(1 + token.getLength() / bytesPerToken, token.getLocation());
    if (session.stack.usedBytes() > parserStackBytes)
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
      session.memory.addSource(size);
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
    session.result.refusal = Diagnostic::plain(Severity::Error, std::move(message),
                                               locationOf(sources.getPresumedLoc(where)));
    session.stack.abandon();
  }

  clang::Preprocessor &preprocessor;
  Session &session;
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
  explicit MeterInstaller(Session &session) : session(session) {}

  void attachToPreprocessor(clang::Preprocessor &preprocessor) override {
    auto meter = std::make_unique<Meter>(preprocessor, session);
    preprocessor.setPreprocessToken(true);
    preprocessor.setTokenWatcher(
        [meter = meter.get()](const clang::Token &token) { meter->onToken(token); });
    preprocessor.addPPCallbacks(std::move(meter));
  }

  Session &session;
};

} // namespace

LimitedRun runWithinLimits(clang::CompilerInstance &compiler, clang::FrontendAction &action) {
  Session session;
  LimitedRun &result = session.result;
  if (!lifted) {
    compiler.getPreprocessorOpts().DisablePragmaDebugCrash = true;
    compiler.addDependencyCollector(std::make_shared<MeterInstaller>(session));
  }
  // Clang moves to a new, small stack when it finds itself nearly 8 MiB from this point. From the
  // side stack it is much further, which it takes for a scheme that it must leave alone.
  clang::noteBottomOfStack(/*ForceSet=*/true);
  if (!session.stack.run([&] { result.succeeded = compiler.ExecuteAction(action); }))
    result.refusal = Diagnostic::plain(Severity::Error, "there is no memory for Clang's stack");
  session.memory.release();
  if (session.memory.exhausted)
    result.refusal = Diagnostic::plain(
        Severity::Error,
        fmt::format("Clang needs more than {} MiB of memory, the limit for a source of this size",
                    session.memory.allowed >> 20));
  return std::move(result);
}

void liftSourceLimits() { lifted = true; }
bool sourceLimitsApply() { return !lifted; }

} // namespace kloupe::compile
