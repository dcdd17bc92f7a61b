// Keeps a short source from asking for gigabytes through repetition, filling or recursion.
#pragma once

#include "assemble/session.h"

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/StringSet.h>

namespace kloupe::assemble {

/// Each function that returns a string says which limit has been passed, if any has.
class ExpansionLimit {
public:
  /// Of all expansion and filling. A count that would pass it is refused before any work is done.
  static constexpr uint64_t mostMade = uint64_t{256} << 20;
  /// What macros and repeated includes make shows only as it is made, so a runaway must be stopped
  /// sooner. They may make this much, and more for each byte of source and each round of a .rept.
  static constexpr uint64_t mostUnforeseen = uint64_t{8} << 20, perSourceByte = 64, perRound = 1024;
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
  std::optional<std::string> checkRepetition(const llvm::AsmToken &directive);
  uint64_t fillingOf(llvm::StringRef directive);
  /// `textToCome` is about to be made, and `times` in all by the repetitions around it.
  std::optional<std::string> verdict(uint64_t textToCome = 0, uint64_t times = 1);

  Session &session;
  const Options &options;
  uint64_t sourceBytes;
  llvm::StringSet<> filesRead;
  unsigned buffersCounted = 1;
  unsigned includes = 0;
  uint64_t included = 0; ///< The text of each included file, once.
  uint64_t expanded = 0;
  uint64_t foreseen = 0; ///< The part of that which repetitions account for.
  /// How often each expansion of a .rept holds its body, with the rounds of those around it.
  llvm::DenseMap<const llvm::MemoryBuffer *, uint64_t> roundsIn;
  std::optional<uint64_t> roundsInNext;
  uint64_t filled = 0;
  uint64_t highestOrigin = 0;
  uint64_t announced = 0; ///< The work that options.onWork has last been told of.
};

} // namespace kloupe::assemble
