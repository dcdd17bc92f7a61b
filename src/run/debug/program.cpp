#include "debug/program.h"

#include "debug/code/listing.h"
#include "debug/macro_reader.h"
#include "engine/debug_target.h"
#include "support/files.h"
#include "support/text.h"

#include <algorithm>
#include <filesystem>

namespace kloupe::debug {
namespace {

namespace fs = std::filesystem;

bool isCalled(const SourceFile &file, const std::string &name) {
  std::error_code missing;
  return file.name == name || file.path == name ||
         file.path.ends_with("/" + fs::path(name).lexically_normal().string()) ||
         fs::equivalent(file.path, name, missing);
}

} // namespace

Program::Program(const std::shared_ptr<const launch::Program> &source)
    : origin(source), compiled(source, /*describeMacros=*/true) {
  if (const engine::Debuggee *debuggee = engine::debuggeeOf(compiled)) {
    table = readCode(*debuggee);
    return;
  }
  table = readSymbols(compiled.module(), hookOptions());
  readMacros(compiled.module(), *table);
}

HookOptions Program::hookOptions() const {
  return {.sourceText = [this](std::string_view name) { return compiled.sourceText(name); }};
}

std::vector<uint32_t> Program::findFiles(const std::string &name) {
  std::vector<uint32_t> found;
  for (uint32_t index = 0; index < table->files.size(); ++index)
    if (isCalled(table->files[index], name))
      found.push_back(index);
  std::error_code missing;
  return found.empty() && fs::is_regular_file(name, missing) ? adopt(name) : found;
}

std::vector<uint32_t> Program::adopt(const std::string &path) {
  Bytes contents;
  std::string_view text;
  try {
    contents = readFile(path);
    text = plainText(contents.text());
  } catch (const Error &) {
    return {}; // The application did not compile such a file either.
  }
  std::vector<std::string_view> wanted = splitLines(text);
  for (uint32_t index = 0; index < table->files.size() && !wanted.empty(); ++index) {
    const SourceFile &file = table->files[index];
    std::vector<std::string_view> lines = splitLines(file.text ? plainText(*file.text) : "");
    auto match = std::ranges::search(lines, wanted);
    if (match.empty())
      continue;
    auto alias = static_cast<uint32_t>(table->files.size());
    table->aliases.push_back({alias,
                              {index, static_cast<uint32_t>(match.begin() - lines.begin() + 1)},
                              static_cast<uint32_t>(wanted.size())});
    table->files.push_back({path, fs::absolute(path).lexically_normal(), std::string(text)});
    return {alias};
  }
  return {};
}

} // namespace kloupe::debug
