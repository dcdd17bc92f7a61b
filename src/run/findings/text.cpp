// Findings in the manner of a compiler's errors, which editors know how to follow.
#include "findings/findings.h"

#include "support/terminal.h"
#include "support/text.h"

#include <algorithm>

namespace kloupe::findings {
namespace {

/// Generated sources can have very long lines. This much is shown on each side of the caret.
constexpr size_t excerptReach = 100;

bool startsCharacter(char byte) { return (static_cast<unsigned char>(byte) & 0xc0) != 0x80; }

std::string placeOf(const Frame &frame) {
  if (frame.line == 0 && frame.address)
    return printable(fmt::format("{}:{:#x}", frame.file, *frame.address));
  return printable(frame.column == 0
                       ? fmt::format("{}:{}", frame.file, frame.line)
                       : fmt::format("{}:{}:{}", frame.file, frame.line, frame.column));
}

std::string excerpt(const Frame &frame, bool colour) {
  const std::string_view line = frame.sourceLine.text();
  if (line.empty())
    return {};
  const size_t caret = std::min<size_t>(frame.column == 0 ? 0 : frame.column - 1, line.size());
  size_t begin = caret > excerptReach ? caret - excerptReach : 0;
  size_t end = std::min(line.size(), caret + excerptReach);
  while (begin > 0 && !startsCharacter(line[begin]))
    --begin;
  while (end < line.size() && !startsCharacter(line[end]))
    ++end;
  const std::string before =
      (begin > 0 ? "..." : "") + printable(line.substr(begin, caret - begin));
  std::string text =
      fmt::format("{:>5} | {}{}{}\n", frame.line != 0 ? std::to_string(frame.line) : "", before,
                  printable(line.substr(caret, end - caret)), end < line.size() ? "..." : "");
  if (frame.column == 0)
    return text;
  std::string indent;
  for (const char byte : before)
    if (startsCharacter(byte))
      indent += byte == '\t' ? '\t' : ' ';
  return text + fmt::format("{:>5} | {}{}\n", "", indent, styled("^", Style::Green, colour));
}

std::string passage(const CallStack &stack, std::string_view label, Style style,
                    std::string_view message, bool colour) {
  std::string text =
      fmt::format("{} {} {}\n", styled(placeOf(stack.front()) + ":", Style::Bold, colour),
                  styled(fmt::format("{}:", label), style, colour), printable(message));
  text += excerpt(stack.front(), colour);
  for (size_t index = 1; index < stack.size(); ++index)
    text +=
        stack[index - 1].function.empty() || stack[index].function.empty()
            ? fmt::format("  called from {}\n", placeOf(stack[index]))
            : fmt::format("  in {}, called from {} at {}\n", printable(stack[index - 1].function),
                          printable(stack[index].function), placeOf(stack[index]));
  return text;
}

std::string describe(const WorkItem &item) {
  if (item.terms == Terms::Cuda)
    return item.name();
  const auto spell = [&](const std::array<uint64_t, 3> &ids) {
    return WorkItem{.global = ids, .dimensions = item.dimensions}.describe();
  };
  return fmt::format("work-item {} (group {}, local id {})", item.describe(), spell(item.group),
                     spell(item.local));
}

/// The outermost frame of a stack in a kernel has its name as the source spells it.
std::string kernelOf(const Finding &finding) {
  const std::string &spelled = finding.stack.back().function;
  return printable(finding.kernel.starts_with("_Z") && !spelled.empty() ? spelled : finding.kernel);
}

/// The line that says who went wrong, and how often.
std::string describeActor(const Finding &finding) {
  std::string text = fmt::format("  kernel {}, {}", kernelOf(finding), describe(finding.workItem));
  if (const Frame &at = finding.stack.front(); at.codeLine != 0)
    text += fmt::format(", line {} of its {}", at.codeLine,
                        finding.workItem.terms == Terms::Cuda ? "PTX" : "assembly");
  else if (at.address && at.line != 0 && finding.workItem.terms != Terms::Cuda)
    text += fmt::format(", address {:#x}", *at.address);
  if (finding.count > 1)
    text += fmt::format("; {} times in all", finding.count);
  return text + "\n";
}

std::string describeCall(const Finding &finding) {
  std::vector<std::string> facts;
  if (!finding.kernel.empty())
    facts.push_back("kernel " + kernelOf(finding));
  if (finding.launch != 0)
    facts.push_back(fmt::format("launch {}", finding.launch));
  if (finding.count > 1)
    facts.push_back(fmt::format("{} times in all", finding.count));
  return facts.empty() ? "" : fmt::format("  {}\n", join(facts, ", "));
}

} // namespace

std::string asText(const Finding &finding, bool colour) {
  std::string text = passage(finding.stack, "error", Style::Red,
                             fmt::format("{} [{}]", finding.message, nameOf(finding.kind)), colour);
  text += finding.onHost ? describeCall(finding) : describeActor(finding);
  if (finding.related)
    text += passage(finding.related->stack, "note", Style::Cyan, finding.related->message, colour);
  for (const std::string &hint : finding.hints)
    text += fmt::format("  {} {}\n", styled("hint:", Style::Cyan, colour), printable(hint));
  if (finding.onHost)
    return text;
  if (finding.launch != 0)
    text += fmt::format("  launch {}{}\n", finding.launch,
                        finding.hostStack.empty() ? "" : ", enqueued from");
  for (const std::string &frame : finding.hostStack)
    text += fmt::format("    {}\n", printable(frame));
  return text;
}

std::string asText(std::span<const Position> positions, bool colour) {
  std::string text;
  for (const Position &position : positions) {
    const std::string others =
        position.count > 1 ? fmt::format(" and {} more were", position.count - 1) : " was";
    text += passage(position.stack, "note", Style::Cyan,
                    fmt::format("{}{} {}", describe(position.first), others,
                                position.waiting ? "waiting here" : "in this loop"),
                    colour);
  }
  return text;
}

bool merge(std::vector<Finding> &list, Finding finding) {
  const auto same =
      std::ranges::find_if(list, [&](const Finding &known) { return known.sameSite(finding); });
  if (same != list.end()) {
    same->count += finding.count;
    return false;
  }
  list.push_back(std::move(finding));
  return true;
}

} // namespace kloupe::findings
