#include "clsource/includes.h"

#include "clsource/directives.h"
#include "clsource/macros.h"
#include "clsource/option_words.h"
#include "support/error.h"
#include "support/files.h"

#include <algorithm>
#include <filesystem>
#include <set>

#include <unistd.h>

namespace kloupe::clsource {
namespace {

namespace fs = std::filesystem;

/// Compilers stop here too.
constexpr unsigned deepestInclude = 200;
/// Through links to folders, one file has any number of names.
constexpr size_t mostHeaders = 4096;
constexpr uint64_t mostHeaderBytes = uint64_t{256} << 20;

struct Include {
  std::string text;   ///< What follows the directive's name.
  std::string folder; ///< Of the file that it is in.
  unsigned depth = 0;
  bool isNext = false; ///< #include_next.

  /// Requests that are equivalent find the same file.
  bool operator<(const Include &other) const { return key() < other.key(); }
  std::tuple<std::string_view, std::string_view, bool, bool> key() const {
    return {text, folder, depth == 0, isNext};
  }
};

bool isReadable(const fs::path &path) { return ::access(path.c_str(), R_OK) == 0; }

class Scanner {
public:
  Scanner(launch::Unit &subject, SourceFolder order) : unit(subject), sourceFolder(order) {
    for (const launch::SourceFile &header : unit.headers)
      given.emplace(resolvePath(unit.directory, header.name), header.text);
  }

  Mentions run() {
    const std::vector<BuildOption> options = splitBuildOptions(unit.options);
    for (const BuildOption &option : options)
      applyOption(option);
    searchPath.insert(sourceFolder == SourceFolder::LastAndWorkingFolderFirst ? searchPath.begin()
                                                                              : searchPath.end(),
                      unit.directory);
    for (const BuildOption &option : options)
      if (option.flag == "-include")
        include({'"' + option.value + '"', unit.directory});
    for (const launch::SourceFile &source : unit.sources)
      scan(source.text, (fs::path(unit.directory) / source.name).parent_path(), 0);
    // A directive may be met again with other macros, and each new file may define more of them.
    for (size_t known = SIZE_MAX; std::exchange(known, seen.size()) != seen.size();)
      for (const Include &request : std::set(computed))
        includeComputed(request);
    if (workingFolderHides)
      unit.options.insert(0, "-I . ");
    return mentions();
  }

private:
  Mentions mentions() {
    macros.addNamesBehind(tested);
    Mentions result;
    for (const std::string &name : tested)
      if (!fromOptions.contains(name))
        result.tested.push_back(name);
    for (const std::string &name : reserved)
      if (!tested.contains(name) && !macros.defines(name))
        result.others.push_back(name);
    return result;
  }

  void noteReservedNames(std::string_view text) {
    for (size_t at = 0; at < text.size(); ++at) {
      const std::string_view word = text.substr(at, wordLength(text.substr(at)));
      for (const std::string_view start : {"__", "CL_", "POCL_", "FP_FAST_"})
        if (word.starts_with(start))
          reserved.emplace(word);
      at += word.size();
    }
  }

  void applyOption(const BuildOption &option) {
    if (option.flag == "-I")
      searchPath.push_back(fs::path(unit.directory) / option.value);
    if (option.flag.starts_with("-U"))
      fromOptions.insert(option.flag.substr(2));
    if (option.flag != "-D")
      return;
    fromOptions.emplace(option.value.substr(0, wordLength(option.value)));
    noteReservedNames(option.value);
    // Drivers differ on whether the quotes of -DNAME="x.h" reach the macro.
    for (std::string definition : {option.value, option.spelling.substr(2)}) {
      if (const size_t equals = definition.find('='); equals != std::string::npos)
        definition[equals] = ' ';
      macros.define(definition);
    }
  }

  void scan(std::string_view text, const fs::path &folder, unsigned depth) {
    noteReservedNames(text);
    for (const Directive &directive : findDirectives(text)) {
      if (directive.name == "define") {
        macros.define(directive.rest);
      } else if (directive.name == "include" || directive.name == "include_next") {
        const Include request{directive.rest, folder, depth, directive.name == "include_next"};
        if (!include(request) && computed.insert(request).second)
          includeComputed(request);
      } else if (directive.name.starts_with("if") || directive.name.starts_with("elif")) {
        std::ranges::copy_if(splitTokens(directive.rest), std::inserter(tested, tested.end()),
                             isIdentifier);
      }
    }
  }

  void includeComputed(Include request) {
    for (std::string &expansion : macros.expansions(request.text)) {
      request.text = std::move(expansion);
      include(request);
    }
  }

  /// False unless the text is a name in quotes or angle brackets.
  bool include(const Include &request) {
    const bool angled = request.text.starts_with('<');
    const size_t close = request.text.find(angled ? '>' : '"', 1);
    if (!(angled || request.text.starts_with('"')) || close == std::string::npos)
      return false;
    if (request.depth >= deepestInclude || !followed.insert(request).second)
      return true;
    const std::string name = request.text.substr(1, close - 1);
    if (includeGiven(resolvePath(request.folder, name), request.depth) ||
        includeGiven(resolvePath(unit.directory, name), request.depth))
      return true;
    const bool ownFolderFirst =
        !angled && (request.depth > 0 || sourceFolder == SourceFolder::First);
    std::vector<fs::path> folders = searchPath;
    folders.insert(ownFolderFirst ? folders.begin() : folders.end(), request.folder);
    if (sourceFolder == SourceFolder::LastAndWorkingFolderFirst &&
        isReadable(searchPath.front() / name))
      workingFolderHides |=
          std::ranges::any_of(std::span(searchPath).subspan(1),
                              [&](const fs::path &other) { return isReadable(other / name); });
    for (const fs::path &candidate : folders)
      if (includeFromDisk(candidate / name, request.depth) && !request.isNext)
        break;
    return true;
  }

  bool includeGiven(const std::string &path, unsigned depth) {
    const auto header = given.find(path);
    if (header != given.end() && seen.insert(path).second)
      scan(header->second, fs::path(path).parent_path(), depth + 1);
    return header != given.end();
  }

  bool includeFromDisk(const fs::path &path, unsigned depth) {
    std::error_code error;
    const uint64_t size = fs::file_size(path, error);
    if (error || !isReadable(path))
      return false;
    if (!seen.insert(path.lexically_normal()).second)
      return true;
    headerBytes += size;
    if (seen.size() > mostHeaders || headerBytes > mostHeaderBytes)
      fail("{}: the source includes more than {} files or {} MiB", path.string(), mostHeaders,
           mostHeaderBytes >> 20);
    // The files of /proc claim to be empty, and some of them never end.
    const Bytes contents = size == 0 ? Bytes() : readFile(path);
    unit.headers.push_back({path.lexically_normal(), std::string(contents.text())});
    scan(contents.text(), path.parent_path(), depth + 1);
    return true;
  }

  launch::Unit &unit;
  SourceFolder sourceFolder;
  std::map<std::string, std::string> given; ///< The headers that were in memory from the start.
  std::vector<fs::path> searchPath;
  Macros macros;
  std::set<Include> computed;
  std::set<Include> followed;
  std::set<std::string> seen;
  uint64_t headerBytes = 0;
  std::set<std::string> tested;
  std::set<std::string> reserved;
  std::set<std::string> fromOptions;
  bool workingFolderHides = false; ///< A file there has the name of one in an -I folder.
};

} // namespace

Mentions sealUnit(launch::Unit &unit, SourceFolder sourceFolder) {
  unit.sealed = true;
  return Scanner(unit, sourceFolder).run();
}

std::string resolvePath(const std::string &folder, const std::string &name) {
  return (fs::path(folder) / name).lexically_normal();
}

} // namespace kloupe::clsource
