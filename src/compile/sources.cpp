#include "compile/sources.h"

#include "compile/cuda.h"
#include "formats/walk.h"
#include "support/error.h"
#include "support/text.h"

namespace kloupe::compile {

bool isSourceText(const model::Part &file) {
  if (const formats::Format *format = formats::identify(file))
    return format->name == "text" || format->name == "utf-16";
  return file.size == 0 || file.load().text().find('\0') >= file.size - 1;
}

SourceFile sourceOf(const model::Part &file) {
  const Bytes bytes = file.load();
  std::string_view text = withContext(file.name, [&] { return plainText(bytes.text()); });
  // Applications that save their program often save the string's terminator too.
  if (text.ends_with('\0'))
    text.remove_suffix(1);
  if (const size_t at = text.find('\0'); at != text.npos)
    fail("{}: not source text: byte {} is zero", file.name, at);
  return {file.name == "-" ? "stdin" : file.name, std::string(text)};
}

Request makeProgram(std::span<const model::Part> files, Options options) {
  if (files.size() == 1 && files.front().size == 0)
    fail("{}: the file is empty", files.front().name);
  Request program{.options = std::move(options)};
  for (const model::Part &file : files)
    program.sources.push_back(sourceOf(file));
  program.options.cuda |= isCudaSource(program.sources.front());
  if (const std::optional<std::string> &path = program.options.sourcePath) {
    if (files.size() == 1) {
      // The source goes by the name that -s gives, and still finds the headers beside it.
      std::string &name = program.sources.front().name;
      program.clangArguments = {"-iquote", name.substr(0, name.rfind('/') + 1) + "."};
      name = *path;
    } else {
      program.options.diagnostics.push_back(Diagnostic::plain(
          Severity::Note, "option '-s' has no effect: each source keeps its own name"));
    }
  }
  return program;
}

} // namespace kloupe::compile
