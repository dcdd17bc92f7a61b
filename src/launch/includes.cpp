#include "launch/includes.h"

#include "launch/directives.h"
#include "launch/macros.h"
#include "launch/option_words.h"
#include "support/files.h"

#include <algorithm>
#include <filesystem>
#include <set>

#include <unistd.h>

namespace kloupe::launch {
namespace {

namespace fs = std::filesystem;

constexpr unsigned deepestInclude = 200;

class Scanner {
public:
  explicit Scanner(Unit &subject) : unit(subject), given(subject.headers) {}

  std::vector<std::string> run() {
    const std::vector<BuildOption> options = splitBuildOptions(unit.options);
    for (const BuildOption &option : options)
      applyOption(option);
    searchPath.emplace_back(unit.directory);
    for (const BuildOption &option : options)
      if (option.flag == "-include")
        include(option.value, unit.directory, 0);
    for (const SourceFile &source : unit.sources)
      scan(source.text, (fs::path(unit.directory) / source.name).parent_path(), 0);
    // A header that is included twice may name other files the second time.
    for (size_t index = 0; index < computed.size(); ++index)
      includeComputed(Computed(computed[index]));
    std::erase_if(tested, [&](const std::string &name) { return macros.defines(name); });
    return {tested.begin(), tested.end()};
  }

private:
  struct Computed {
    std::string text;
    fs::path folder;
    unsigned depth = 0;
  };

  void applyOption(const BuildOption &option) {
    if (option.flag == "-I")
      searchPath.push_back(fs::path(unit.directory) / option.value);
    if (option.flag != "-D")
      return;
    // Drivers differ on whether the quotes of -DNAME="x.h" reach the macro.
    for (std::string definition : {option.value, option.spelling.substr(2)}) {
      if (const size_t equals = definition.find('='); equals != std::string::npos)
        definition[equals] = ' ';
      macros.define(definition);
    }
  }

  void scan(std::string_view text, const fs::path &folder, unsigned depth) {
    for (const Directive &directive : findDirectives(text)) {
      if (directive.name == "define") {
        macros.define(directive.rest);
      } else if (directive.name == "include" || directive.name == "include_next") {
        if (!includeQuoted(directive.rest, folder, depth)) {
          computed.push_back({directive.rest, folder, depth});
          includeComputed({directive.rest, folder, depth});
        }
      } else if (directive.name.starts_with("if") || directive.name.starts_with("elif")) {
        std::ranges::copy_if(splitTokens(directive.rest), std::inserter(tested, tested.end()),
                             isIdentifier);
      }
    }
  }

  void includeComputed(const Computed &directive) {
    for (const std::string &expansion : macros.expansions(directive.text))
      includeQuoted(expansion, directive.folder, directive.depth);
  }

  bool includeQuoted(const std::string &text, const fs::path &folder, unsigned depth) {
    const size_t close = text.find(text.starts_with('<') ? '>' : '"', 1);
    if (!(text.starts_with('<') || text.starts_with('"')) || close == std::string::npos)
      return false;
    include(text.substr(1, close - 1), folder, depth);
    return true;
  }

  void include(const std::string &name, const fs::path &folder, unsigned depth) {
    if (depth >= deepestInclude)
      return;
    for (const SourceFile &header : given)
      for (const fs::path &base : {folder, fs::path(unit.directory)})
        if (const fs::path path = resolvePath(base, name);
            path == resolvePath(unit.directory, header.name)) {
          if (seen.insert(path).second)
            scan(header.text, path.parent_path(), depth + 1);
          return;
        }
    // The driver knows no folder for the source itself, so there that folder comes last.
    std::vector<fs::path> folders = searchPath;
    folders.insert(depth == 0 ? folders.end() : folders.begin(), folder);
    for (const fs::path &candidate : folders)
      if (includeFromDisk(candidate / name, depth))
        return;
  }

  bool includeFromDisk(const fs::path &path, unsigned depth) {
    std::error_code ignored;
    if (!fs::is_regular_file(path, ignored) || ::access(path.c_str(), R_OK) != 0)
      return false;
    if (seen.insert(path.lexically_normal()).second) {
      const Bytes contents = readFile(path);
      unit.headers.push_back({path.lexically_normal(), std::string(contents.text())});
      scan(contents.text(), path.parent_path(), depth + 1);
    }
    return true;
  }

  Unit &unit;
  const std::vector<SourceFile> given; ///< The headers that were in memory from the start.
  std::vector<fs::path> searchPath;
  Macros macros;
  std::vector<Computed> computed;
  std::set<std::string> seen;
  std::set<std::string> tested;
};

} // namespace

std::vector<std::string> sealUnit(Unit &unit) {
  unit.sealed = true;
  return Scanner(unit).run();
}

std::string resolvePath(const std::string &folder, const std::string &name) {
  return (fs::path(folder) / name).lexically_normal();
}

} // namespace kloupe::launch
