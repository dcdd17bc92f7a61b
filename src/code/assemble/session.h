// One run of LLVM's assembler over one source, with its messages. Private to this library.
#pragma once

#include "assemble/assembler.h"
#include "isa/mc/target.h"

#include <llvm/MC/MCFixup.h>
#include <llvm/MC/MCObjectFileInfo.h>
#include <llvm/MC/MCParser/MCAsmParser.h>
#include <llvm/MC/MCStreamer.h>
#include <llvm/Support/SourceMgr.h>

namespace kloupe::assemble {

class Session {
public:
  Session(const Source &source, const std::string &arch, Diagnostics warnings);
  ~Session();

  /// "file.s:12:3".
  std::string describe(llvm::SMLoc location) const;
  /// A message with its line and caret.
  std::string render(llvm::SMLoc location, const llvm::Twine &error) const;
  /// The text from `location` to the end of its line.
  llvm::StringRef restOfLine(llvm::SMLoc location) const;
  const llvm::MemoryBuffer &bufferOf(llvm::SMLoc location) const;
  /// For the current place in what a macro expands to, where the outermost macro was used.
  llvm::SMLoc writtenPlaceOf(llvm::SMLoc location);

  /// Makes the token at `location` the current one again.
  void rewind(llvm::SMLoc location);
  /// Makes the parser read `text`, as one line. Errors in it are shown as if it stood at `origin`.
  /// It stays valid until the next call with the same `level`, which is 0 or 1.
  void divert(std::string_view text, llvm::SMLoc origin, unsigned level);
  /// Makes the parser see the end of its input.
  void stop();
  /// Records an error after which nothing more is read.
  void giveUp(llvm::SMLoc location, const llvm::Twine &error);
  bool mustStop() const { return stopped || errors.size() >= errorLimit; }

  static constexpr size_t errorLimit = 20;

  llvm::SourceMgr sources;
  isa::mc::Target target;
  std::unique_ptr<llvm::MCObjectFileInfo> objectFileInfo;
  llvm::SmallVector<char, 0> object;
  llvm::raw_svector_ostream objectStream{object};
  std::unique_ptr<llvm::MCStreamer> streamer;
  std::unique_ptr<llvm::MCAsmParser> parser;

  /// Sees each instruction's bytes before they are stored, and may change them.
  std::function<void(llvm::SmallVectorImpl<char> &, llvm::ArrayRef<llvm::MCFixup>)> onEncoded;
  /// Whether a file of this path and size may be read. If not, it is taken to be empty.
  std::function<bool(const std::string &, uint64_t)> admitsFile;
  /// Whether the next file to be opened is source text rather than data.
  bool includesText = true;
  bool isVersion2;
  std::string currentArch;
  std::vector<std::string> errors;

private:
  struct Diversion {
    char *text = nullptr;
    size_t capacity = 0;
    llvm::SMLoc origin;
  };

  llvm::SMLoc originOf(llvm::SMLoc location) const;
  std::string render(llvm::SMLoc location, llvm::SourceMgr::DiagKind kind,
                     const llvm::Twine &message) const;
  void report(const llvm::SMDiagnostic &diagnostic);

  Diagnostics diagnostics;
  std::array<Diversion, 2> diversions;
  std::optional<llvm::SMLoc> lastNoted; ///< Only within writtenPlaceOf.
  size_t warningCount = 0;
  bool stopped = false;
  bool lastWasError = false;
};

} // namespace kloupe::assemble
