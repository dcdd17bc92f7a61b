// The lines of an AMD listing, as the driver, kloupe and llvm-objdump write them.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace kloupe::formats::listing {

/// The comment "// OFFSET: WORD WORD" that ends an instruction's line.
struct PrintedWords {
  uint64_t offset = 0;
  unsigned offsetDigits = 0;
  std::vector<uint8_t> bytes;
  bool isCut = false; ///< The last word, or all of them, are missing or incomplete.
};

std::optional<PrintedWords> printedWords(std::string_view line);

/// Whether `line`, already trimmed, is "shader main", however it is spaced.
bool opensShader(std::string_view line);
/// The GPU that a trimmed line such as "asic(CI)" stands for.
std::optional<std::string> archOfAsic(std::string_view line);
/// The name that the vendor gives a generation, such as "CI" for 7.
std::string asicName(unsigned generation);

/// A line that names the function which follows it.
struct Heading {
  std::string name;
  std::string arch; ///< Empty if the line has none.
  bool kernel = true;
};

std::optional<Heading> heading(std::string_view line);

/// The number in a trimmed line "`name` = 12 ...;" of the CS Data part, even if commented out.
std::optional<uint64_t> statedValue(std::string_view line, std::string_view name);

} // namespace kloupe::formats::listing
