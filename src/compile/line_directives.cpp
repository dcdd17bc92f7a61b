#include "compile/line_directives.h"

#include "compile/session.h"
#include "support/text.h"

#include <clang/Basic/SourceManager.h>

#include <map>

namespace kloupe::compile {
namespace {

/// A directive can name any number, and each line before it costs a byte.
constexpr uint64_t mostLines = 4'000'000;

/// No text where two lines claim the number.
using Lines = std::map<unsigned, std::optional<std::string_view>>;

bool isLineDirective(llvm::StringRef line) {
  line = line.ltrim();
  if (!line.consume_front("#"))
    return false;
  line = line.ltrim();
  return line.starts_with("line") || (!line.empty() && std::isdigit(line.bytes_begin()[0]) != 0);
}

void collect(const clang::SourceManager &sources, clang::SourceLocation start,
             std::string_view text, std::map<std::string, Lines> &files) {
  for (const std::string_view line :
       splitLines(text.substr(text.starts_with("\xEF\xBB\xBF") ? 3 : 0))) {
    const clang::PresumedLoc place =
        sources.getPresumedLoc(start.getLocWithOffset(static_cast<int>(line.data() - text.data())));
    if (place.isInvalid() || place.getLine() == 0 || trim(line).empty() || isLineDirective(line))
      continue;
    auto &known =
        files[tidyPath(place.getFilename())].try_emplace(place.getLine(), line).first->second;
    if (known != line)
      known.reset();
  }
}

} // namespace

std::vector<SourceFile> renumberedFiles(const clang::SourceManager &sources) {
  std::map<std::string, Lines> found;
  for (unsigned index = 0; index < sources.local_sloc_entry_size(); ++index) {
    const clang::SrcMgr::SLocEntry &entry = sources.getLocalSLocEntry(index);
    if (!entry.isFile() || !entry.getFile().hasLineDirectives() ||
        !entry.getFile().getContentCache().OrigEntry)
      continue;
    if (const auto text = entry.getFile().getContentCache().getBufferDataIfLoaded())
      collect(sources, clang::SourceLocation::getFromRawEncoding(entry.getOffset()), *text, found);
  }

  std::vector<SourceFile> files;
  uint64_t room = mostLines;
  for (const auto &[name, lines] : found) {
    SourceFile &file = files.emplace_back(SourceFile{name});
    unsigned written = 0;
    for (const auto &[number, line] : lines) {
      if (number - written > room)
        break;
      room -= number - written;
      file.text.append(number - written - 1, '\n').append(line.value_or("")).push_back('\n');
      written = number;
    }
  }
  return files;
}

} // namespace kloupe::compile
