#include "hostcode/link/masm.h"

#include "hostcode/scan.h"
#include "support/text.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringRef.h>

namespace kloupe::hostcode {
namespace {

/// The words of a line up to its comment, in lower case.
std::vector<std::string> wordsOf(std::string_view line) {
  std::vector<std::string> words;
  line = line.substr(0, line.find(';'));
  for (std::string_view word; !(word = takeWord(line)).empty();)
    words.push_back(llvm::StringRef(word).lower());
  return words;
}

} // namespace

MasmOutline::MasmOutline(std::string_view text) {
  bool hasCode = false;
  std::optional<char> commentEnd;
  for (std::string_view line : splitLines(text)) {
    std::vector<std::string> words = wordsOf(line);
    words.resize(2);
    if (!commentEnd && words[0] == "comment" && !words[1].empty()) {
      takeWord(line);
      line = trim(line);
      commentEnd = line.front();
      line.remove_prefix(1);
    }
    if (commentEnd) {
      if (line.find(*commentEnd) != std::string_view::npos)
        commentEnd.reset();
      continue;
    }
    hasCode |= words[0] == ".code" || words[1] == "segment";
    is32Bit |= words[0] == ".model";
    if (words[0] == "includelib") {
      llvm::StringRef name = llvm::StringRef(words[1]).trim("<>\"");
      name.consume_back(".lib");
      libraries.emplace_back(name.substr(name.find_last_of("/\\") + 1));
    } else if (words[0] == "end") {
      isMasm = hasCode;
      line = line.substr(0, line.find(';'));
      length = takeWord(line).end() - text.begin();
      entry = takeWord(line);
      break;
    }
  }
}

std::string_view masmAdvice(std::string_view line) {
  constexpr std::pair<std::string_view, std::string_view> lacking[] = {
      {"invoke", "LLVM's MASM parser has no INVOKE; pass the arguments yourself, and use CALL"},
      {"proto", "LLVM's MASM parser has no PROTO; write EXTERN NAME:PROC"},
      {"local uses", "LLVM's MASM parser takes no parameters, LOCAL or USES in a PROC; save "
                     "registers and address the stack yourself"},
      {".if .elseif .else .endif .while .endw .repeat .until .break .continue",
       "LLVM's MASM parser has no .IF, .WHILE or .REPEAT; write CMP and a jump"},
      {"option", "LLVM's MASM parser knows few OPTIONs; remove the line"},
      {"assume", "LLVM's MASM parser has no ASSUME; remove the line"},
      {"record typedef", "LLVM's MASM parser has no RECORD or TYPEDEF; use EQU or a STRUCT"},
      {"include", "the include files of MASM32 and the Windows SDK do not come with kloupe; "
                  "declare each function as EXTERN NAME:PROC"}};
  std::vector<std::string> words = wordsOf(line);
  if (words.size() > 2 && words[1] == "proc" && line.find(':') != std::string_view::npos)
    words[1] = "local";
  for (const auto &[names, advice] : lacking)
    for (std::string_view name : split(names, ' '))
      if (llvm::is_contained(words, name))
        return advice;
  if (llvm::any_of(words, [](llvm::StringRef word) { return word == "$" || word.contains("$-"); }))
    return "LLVM's MASM parser has no $; jump to a label, and for a length write SIZEOF NAME in "
           "the instruction";
  return {};
}

} // namespace kloupe::hostcode
