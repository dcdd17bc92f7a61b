// Links a program with the compiler's function and with the edited one, and compares the two.
#include "formats/demangle.h"
#include "formats/host/image.h"
#include "hostcode/tune/split.h"
#include "support/process.h"
#include "support/text.h"

#include <algorithm>
#include <charconv>
#include <chrono>
#include <cmath>
#include <limits>

namespace kloupe::hostcode {
namespace {

std::vector<std::string> recordedOptions(std::string_view assembly) {
  std::vector<std::string> options;
  for (std::string_view line : splitLines(assembly))
    if (size_t at = line.find(optionMark); at <= 3)
      options.emplace_back(trim(line.substr(at + optionMark.size())));
  return options;
}

/// The functions of the program that the object defines too.
std::vector<std::string> replacedBy(const std::string &object, const Trial &trial,
                                    const std::vector<std::string> &defined) {
  auto image = readImage(readFile(object), formats::host::Depth::Symbols);
  std::vector<std::string> names, others;
  for (const formats::host::Symbol &symbol : image->symbols)
    if (symbol.global && image->sections[symbol.place.section].code)
      (std::ranges::count(defined, symbol.name) ? names : others).emplace_back(symbol.name);
  if (names.empty())
    fail("{} replaces no function of {}: its global functions are {}. Start from the output of "
         "'kloupe build --function', which has the mangled name and its .globl",
         trial.assembly, trial.source, others.empty() ? "none" : join(others, ", "));
  return names;
}

std::optional<double> decimalIn(std::string_view word) {
  double value = 0;
  auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), value);
  return error == std::errc() && end == word.data() + word.size() ? std::optional(value)
                                                                  : std::nullopt;
}

/// Whole numbers must be equal. Others may differ, as they do when a sum is reordered.
bool wordsAgree(std::string_view a, std::string_view b, uint64_t ulps) {
  std::optional<double> x = decimalIn(a), y = decimalIn(b);
  auto isWhole = [](std::string_view word) {
    return word.find_first_of(".eE") == std::string_view::npos;
  };
  if (a == b || !x || !y || (isWhole(a) && isWhole(b)))
    return a == b;
  return std::abs(*x - *y) <=
         static_cast<double>(ulps) * std::numeric_limits<float>::epsilon() * std::abs(*x);
}

/// Removes and returns a run of the characters that numbers are made of, or one other character.
std::string_view takeToken(std::string_view &text) {
  std::string_view token =
      text.substr(0, std::max<size_t>(text.find_first_not_of("0123456789.eE+-"), 1));
  text.remove_prefix(token.size());
  return token;
}

std::string differenceOf(const ProcessResult &expected, const ProcessResult &found, uint64_t ulps) {
  if (expected.status.code != found.status.code)
    return fmt::format("the original {}, but the edited program {}", expected.status.describe(),
                       found.status.describe());
  std::vector<std::string_view> left = splitLines(expected.output),
                                right = splitLines(found.output);
  for (size_t line = 0; line < std::min(left.size(), right.size()); ++line)
    for (std::string_view a = left[line], b = right[line]; !a.empty() || !b.empty();)
      if (!wordsAgree(takeToken(a), takeToken(b), ulps))
        return fmt::format("line {} of the output is '{}', but was '{}'", line + 1,
                           right[line].substr(0, 200), left[line].substr(0, 200));
  if (left.size() != right.size())
    return fmt::format("the output has {}, but had {}", counted(right.size(), "line"), left.size());
  return {};
}

} // namespace

TrialResult runTrial(const Trial &trial) {
  TemporaryFolder folder;
  Bytes file = readFile(trial.assembly);
  std::string_view text = withContext(trial.assembly, [&] { return plainText(file.text()); });
  Clang clang(trial.source, trial.options.empty() ? recordedOptions(text) : trial.options);
  // The line marker keeps the user's own file name in the assembler's messages.
  writeFile(folder.file("edited.s"), fmt::format("# 1 {:?}\n{}\n", trial.assembly, text));
  std::string edited = folder.file("edited.o"), rest = folder.file("rest.o");
  clang.run({"-c", "-masm=att", "-Wa,--noexecstack", folder.file("edited.s"), "-o", edited});
  Split split = splitProgram(
      clang, trial.source, [&](const auto &defined) { return replacedBy(edited, trial, defined); },
      folder);
  clang.run({"-c", split.rest, "-o", rest});
  auto link = [&](const std::string &function, std::string_view name) {
    std::vector<std::string> command{folder.file(name)};
    clang.link({rest, function, "-o", command.front()});
    command.insert(command.end(), trial.arguments.begin(), trial.arguments.end());
    return command;
  };

  TrialResult result;
  for (const std::string &name : split.names)
    result.functions.push_back(formats::demangle(name));
  std::vector<std::string> baseline = link(split.functions, "a"), variant = link(edited, "b");
  ProcessResult expected = runProcess(baseline);
  if (expected.status.signal != 0)
    fail("{}: the program {} with the compiler's own function", trial.source,
         expected.status.describe());
  result.called = runProcess(link(split.traps, "c")).status.code == trapStatus;
  if (!result.called)
    return result;
  ProcessResult found = runProcess(variant);
  result.identical = found.output == expected.output;
  result.difference = differenceOf(expected, found, trial.ulps);
  if (!result.difference.empty()) {
    if (!differenceOf(expected, runProcess(baseline), trial.ulps).empty())
      fail("{}: the program's output changes from run to run, so nothing can be compared; print "
           "times and the like to standard error",
           trial.source);
    return result;
  }

  auto time = [&](const std::vector<std::string> &command) {
    auto start = std::chrono::steady_clock::now();
    ExitStatus status = runProcess(command).status;
    if (status.code != expected.status.code)
      fail("the program {} in a later run", status.describe());
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  };
  result.timing = driver::timeInterleaved([&] { return time(baseline); },
                                          [&] { return time(variant); }, trial.budget);
  return result;
}

} // namespace kloupe::hostcode
