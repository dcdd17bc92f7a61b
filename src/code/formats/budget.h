// What a file may ask of its readers, however its pieces are packed, shared or laid over each
// other. Each budget is in proportion to the file's size, and fails when it is spent.
#pragma once

#include "support/bytes.h"

namespace kloupe::formats {

/// For one walk through a file's parts. A small file may unpack to more than its share, as long as
/// that is zeros and no code: an initialized array compresses to almost nothing.
class ReadingBudget {
public:
  explicit ReadingBudget(uint64_t fileSize) : whole(fileSize), share(shareOf(fileSize)) {}

  /// How much a file may unpack to, whatever it holds.
  static uint64_t shareOf(uint64_t fileSize);

  /// Before a part is unpacked.
  void spendOnPart(uint64_t size);
  /// After that, and before it is read.
  void spendOnContents(const Bytes &bytes);
  void spendOnCode(uint64_t size);
  bool exhausted() const { return refused; }

private:
  void require(bool condition, std::string_view what);

  uint64_t whole;
  uint64_t share;
  uint64_t partBytes = 0;
  uint64_t contentBytes = 0;
  uint64_t codeBytes = 0;
  bool refused = false;
};

/// Any number of records may point to one long name, which is then searched and copied for each.
class NameBudget {
public:
  explicit NameBudget(const Bytes &file) : left(timesTheFile * file.size()) {}

  /// Gives `name` back.
  std::string_view spend(std::string_view name);

private:
  static constexpr uint64_t timesTheFile = 64;
  uint64_t left;
};

/// Any number of sections may cover the same bytes, which are then read once for each.
class SectionBudget {
public:
  explicit SectionBudget(const Bytes &file) : whole(file.size()) {}

  /// A size that runs past the file counts as the whole file.
  void spend(uint64_t size);

private:
  uint64_t whole;
  uint64_t spent = 0;
};

} // namespace kloupe::formats
