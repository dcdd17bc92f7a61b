#include "debug/terminal/script.h"

#include "support/error.h"
#include "support/files.h"
#include "support/text.h"

namespace kloupe::debug {
namespace {

constexpr uint64_t longestScript = uint64_t{1} << 20;
constexpr unsigned deepestSource = 32;

} // namespace

std::vector<ScriptLine> readScript(const std::string &path) {
  Bytes contents = readFile(path);
  if (contents.size() > longestScript)
    fail("{}: a file of commands has at most {} bytes", path, longestScript);
  std::vector<ScriptLine> lines;
  size_t number = 0;
  for (std::string_view line :
       splitLines(withContext(path, [&] { return plainText(contents.text()); })))
    if (++number; !trim(line).empty())
      lines.push_back({std::string(line), fmt::format("{}:{}", path, number)});
  return lines;
}

void Script::source(const std::string &path) {
  if (depth == deepestSource) {
    waiting.clear();
    fail("'source' is nested more than {} deep", deepestSource);
  }
  std::vector<ScriptLine> lines = readScript(path);
  for (ScriptLine &line : lines)
    line.depth = depth + 1;
  waiting.insert(waiting.begin(), lines.begin(), lines.end());
}

std::optional<ScriptLine> Script::next() {
  depth = waiting.empty() ? 0 : waiting.front().depth;
  if (waiting.empty())
    return std::nullopt;
  ScriptLine line = std::move(waiting.front());
  waiting.pop_front();
  return line;
}

void Script::record(std::vector<int> breakpoints) {
  recorded = std::move(breakpoints);
  for (int id : recorded)
    commands.erase(id);
  nesting = 1;
}

bool Script::take(const ScriptLine &line) {
  if (!isRecording())
    return false;
  const std::string_view text = trim(line.text);
  nesting += (text == "commands" || text.starts_with("commands ")) - (text == "end");
  if (isRecording() && !text.empty())
    for (int id : recorded)
      commands[id].push_back({std::string(text), line.place, 0, true});
  return true;
}

std::span<const ScriptLine> Script::commandsOf(int breakpoint) const {
  auto found = commands.find(breakpoint);
  return found == commands.end() ? std::span<const ScriptLine>() : found->second;
}

bool Script::stoppedAt(std::span<const int> breakpoints) {
  std::erase_if(waiting, [](const ScriptLine &line) { return line.isOfBreakpoint; });
  bool isSilent = !breakpoints.empty();
  for (size_t index = breakpoints.size(); index-- > 0;) {
    const std::span<const ScriptLine> lines = commandsOf(breakpoints[index]);
    const bool asksForSilence = !lines.empty() && lines.front().text == "silent";
    waiting.insert(waiting.begin(), lines.begin() + asksForSilence, lines.end());
    isSilent &= asksForSilence;
  }
  return isSilent;
}

} // namespace kloupe::debug
