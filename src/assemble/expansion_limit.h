// Keeps a short source from asking for gigabytes through repetition, filling or recursion.
#pragma once

#include "assemble/session.h"

#include <llvm/ADT/StringSet.h>

namespace kloupe::assemble {

/// Each function that returns a string says which limit has been passed, if any has.
class ExpansionLimit {
public:
  /// Of the text that macros, repetitions and repeated includes make. LLVM keeps all of it.
  static constexpr uint64_t mostExpanded = uint64_t{8} << 20;
  /// Of filling and of the files that are read, beyond so much for each byte of the source.
  static constexpr uint64_t mostFilled = uint64_t{16} << 20, filledPerSourceByte = 64;
  static constexpr unsigned mostIncludes = 4096;

  ExpansionLimit(Session &owner, const Options &chosen);

  /// Looks at a directive without consuming it.
  std::optional<std::string> check(const llvm::AsmToken &directive);
  /// For a file that .include or .incbin is about to read.
  std::optional<std::string> checkFile(const std::string &path, uint64_t size, bool isText);
  std::optional<std::string> checkFilling(uint64_t size);

  /// Whether so much has been expanded that the source may well never end.
  bool isSuspect() const;

private:
  std::vector<uint64_t> peekNumbers(unsigned most);
  uint64_t repeatedText(const llvm::AsmToken &directive);
  uint64_t fillingOf(llvm::StringRef directive);
  std::optional<std::string> verdict(uint64_t textToCome = 0);

  Session &session;
  const Options &options;
  uint64_t sourceBytes;
  llvm::StringSet<> filesRead;
  unsigned buffersCounted = 1;
  unsigned includes = 0;
  uint64_t included = 0; ///< The text of each included file, once.
  uint64_t expanded = 0;
  uint64_t filled = 0;
  uint64_t highestOrigin = 0;
  uint64_t announced = 0; ///< The work that options.onWork has last been told of.
};

} // namespace kloupe::assemble
