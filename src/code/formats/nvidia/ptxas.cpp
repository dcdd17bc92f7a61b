#include "formats/nvidia/ptxas.h"

#include "formats/arch.h"
#include "formats/clean_text.h"
#include "formats/nvidia/ptx_lexer.h"
#include "formats/reading.h"
#include "support/files.h"
#include "support/process.h"
#include "support/text.h"

namespace kloupe::formats::nvidia {
namespace {

std::string targetOf(std::string_view ptx) {
  for (PtxLexer lexer(ptx); !lexer.atEnd();) {
    if (lexer.take().text != ".target")
      continue;
    do {
      if (Token word = lexer.take(); word.text.starts_with("sm_"))
        return std::string(word.text);
    } while (lexer.accept(','));
  }
  fail("the PTX has no .target; name the GPU with --arch");
}

/// ptxas takes only ASCII. Other bytes can stand only in comments and strings, where octal escapes
/// do no harm.
std::string asciiOnly(std::string_view ptx) {
  std::string text;
  for (char c : ptx) {
    if (static_cast<uint8_t>(c) < 0x80)
      text += c;
    else
      text += fmt::format("\\{:o}", static_cast<uint8_t>(c));
  }
  return text;
}

std::string replaced(std::string text, const std::string &from, const std::string &to) {
  for (size_t at = 0; (at = text.find(from, at)) != std::string::npos; at += to.size())
    text.replace(at, from.size(), to);
  return text;
}

} // namespace

bool havePtxas() { return findCudaTool("ptxas").has_value(); }

Bytes assemblePtx(std::string_view contents, const PtxasOptions &options) {
  std::optional<std::string> ptxas = findCudaTool("ptxas");
  if (!ptxas)
    fail("making a cubin needs NVIDIA's ptxas, which is not on PATH or under CUDA_PATH; it comes "
         "with the CUDA toolkit, or with 'pip install nvidia-cuda-nvcc'");
  Bytes clean = cleanText(Bytes::own(std::string(beforeNul(plainText(contents)))));
  std::string_view ptx = clean.text();

  TemporaryFolder folder;
  std::string input = folder.file("input.ptx");
  std::string output = folder.file("output.cubin");
  writeFile(input, asciiOnly(ptx));
  std::string arch = options.arch.empty() ? targetOf(ptx) : canonicalArch(options.arch);
  std::vector<std::string> command{*ptxas, "-arch=" + arch, input, "-o", output};
  command.insert(command.end(), options.extra.begin(), options.extra.end());

  ProcessResult result = runProcess(command);
  std::string messages = replaced(result.errors + result.output, input, options.name);
  if (!result.status.ok())
    fail("ptxas {} for {}:\n{}", result.status.describe(), arch, trim(messages));
  for (std::string_view line : splitLines(messages))
    options.diagnostics.warn("{}", line);
  return Bytes::own(std::string(readFile(output).text()));
}

} // namespace kloupe::formats::nvidia
